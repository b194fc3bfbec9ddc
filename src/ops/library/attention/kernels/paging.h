// Where the keys or values of a cache lie. The host and the kernels both include this file.
#pragma once

#include <cstdint>

namespace attention {

inline constexpr uint32_t kSide = 32; ///< Of a tile.
/// The int32 -1: the position of a user who sits a step out, or a block that is not mapped.
inline constexpr uint32_t kNone = 0xFFFFFFFF;

constexpr uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }
constexpr uint32_t most(uint32_t a, uint32_t b) { return a < b ? b : a; }
constexpr uint32_t tilesFor(uint32_t elements) { return (elements + kSide - 1) / kSide; }
/// How many of `extent` elements lie in tile `tile`.
constexpr uint32_t elementsIn(uint32_t tile, uint32_t extent) {
  return least(kSide, extent - least(extent, tile * kSide));
}

/// A cache is [blocks, heads, tokens of a block, width]. A page table lists each user's blocks.
/// Without one, a user has a single block.
struct Paging {
  uint32_t blocks;
  uint32_t heads;
  uint32_t blockTiles;
  uint32_t entries;       ///< Of a user's row of the page table, or 1.
  uint32_t narrowEntries; ///< Whether those are uint16.
  uint32_t ringTiles;     ///< If not 0, positions wrap after so many tiles.

  constexpr uint32_t entryOf(uint32_t tile) const {
    return (ringTiles != 0 ? tile % ringTiles : tile) / blockTiles;
  }
  /// Among all the cache's rows of tiles.
  constexpr uint32_t rowOf(uint32_t block, uint32_t head, uint32_t tile) const {
    return (block * heads + head) * blockTiles + tile % blockTiles;
  }
};

} // namespace attention
