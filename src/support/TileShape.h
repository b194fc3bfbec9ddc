// The twelve sizes of a tile, and the order of the elements in each.
#pragma once

#include "support/DataFormat.h"

#include <algorithm>
#include <string>

namespace tw {

/// A tile is row-major faces in row-major order. A face has 16 columns, and the tile's rows up to
/// 16. Any tile but that of 32 x 32 is called small.
struct TileShape {
  uint8_t height = kTileSide;
  uint8_t width = kTileSide;

  /// Nothing unless the height is a power of two up to 32, and the width is 16 or 32.
  static constexpr std::optional<TileShape> of(int64_t height, int64_t width) {
    if (height < 1 || height > kTileSide || (height & (height - 1)) != 0 ||
        (width != kFaceSide && width != kTileSide))
      return std::nullopt;
    return TileShape{static_cast<uint8_t>(height), static_cast<uint8_t>(width)};
  }

  constexpr bool operator==(const TileShape&) const = default;
  constexpr bool isFull() const { return *this == TileShape(); }
  constexpr uint32_t elements() const { return uint32_t{height} * width; }
  constexpr uint32_t faceRows() const { return std::min<uint32_t>(height, kFaceSide); }
  constexpr uint32_t facesDown() const { return height > kFaceSide ? 2 : 1; }
  constexpr uint32_t facesAcross() const { return width / kFaceSide; }
  constexpr uint32_t faces() const { return facesDown() * facesAcross(); }

  constexpr uint32_t offsetOf(uint32_t row, uint32_t column) const {
    const uint32_t face = row / kFaceSide * facesAcross() + column / kFaceSide;
    return (face * faceRows() + row % kFaceSide) * kFaceSide + column % kFaceSide;
  }
  constexpr uint32_t rowOf(uint32_t offset) const {
    return offset / (faceRows() * width) * kFaceSide + offset / kFaceSide % faceRows();
  }
  constexpr uint32_t columnOf(uint32_t offset) const {
    return offset / (faceRows() * kFaceSide) % facesAcross() * kFaceSide + offset % kFaceSide;
  }

  /// A block float begins with an exponent for each row of each face, padded to 16 bytes.
  constexpr uint32_t exponentBytes() const { return std::max(elements() / kFaceSide, 16U); }
  constexpr uint32_t bytes(DataFormat format) const {
    if (isFull()) [[likely]]
      return info(format).tileBytes;
    if (!isBlockFloat(format))
      return elements() * info(format).elementBytes;
    return exponentBytes() + elements() / (format == DataFormat::BFloat4 ? 2 : 1);
  }

  /// "16 x 32".
  std::string describe() const { return std::to_string(height) + " x " + std::to_string(width); }
};

} // namespace tw
