// The size of each circular buffer's tiles, which is known when a kernel is compiled.
#pragma once

#include "tilewright/host.h"
#include "tilewright/tile_settings.h"

namespace tw {

#ifdef TW_TILE_HEIGHTS
inline constexpr bool kHasSmallTiles = true;
inline constexpr uint8_t kTileHeights[] = {TW_TILE_HEIGHTS};
inline constexpr uint8_t kTileWidths[] = {TW_TILE_WIDTHS};
inline constexpr uint16_t kTileBytes[] = {TW_BUFFER_TILE_BYTES};

constexpr uint32_t tileHeight(uint32_t cb) {
  return cb < sizeof(kTileHeights) ? kTileHeights[cb] : 32;
}
constexpr uint32_t tileWidth(uint32_t cb) {
  return cb < sizeof(kTileWidths) ? kTileWidths[cb] : 32;
}
#else
inline constexpr bool kHasSmallTiles = false;
inline constexpr uint16_t kTileBytes[] = {0};

constexpr uint32_t tileHeight(uint32_t) { return 32; }
constexpr uint32_t tileWidth(uint32_t) { return 32; }
#endif

constexpr uint32_t tileFaces(uint32_t cb) {
  return (tileHeight(cb) + 15) / 16 * tileWidth(cb) / 16;
}
constexpr bool isSmallTile(uint32_t cb) { return tileHeight(cb) != 32 || tileWidth(cb) != 32; }

/// As the unpacker tells tiles apart: by their faces, and not by how those are arranged.
constexpr bool facesDiffer(uint32_t a, uint32_t b) {
  return tileFaces(a) != tileFaces(b) ||
         tileHeight(a) * tileWidth(a) != tileHeight(b) * tileWidth(b);
}

ALWI void setTiles(abi::TileSetting setting, uint32_t a, uint32_t b = abi::kNoBuffer) {
  if constexpr (kHasSmallTiles)
    host::setTileShapes(setting, a, b);
}

} // namespace tw
