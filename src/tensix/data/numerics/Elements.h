// From bytes in memory to the elements that they hold, for the debugging modes.
#pragma once

#include "support/BlockFloat.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace tw::tensix {

using FloatTile = std::array<float, kTileElements>;

/// Block floats come only as whole tiles.
inline size_t bytesOf(DataFormat format, size_t elements) {
  return isBlockFloat(format) ? blockFloatBytes(format, elements)
                              : elements * info(format).elementBytes;
}

/// `format` is one of floats.
inline void decodeElements(const std::byte* bytes, DataFormat format, std::span<float> elements) {
  if (isBlockFloat(format))
    decodeBlockFloat(bytes, format, elements.data(), elements.size());
  else if (format == DataFormat::Float32)
    std::memcpy(elements.data(), bytes, elements.size_bytes());
  else
    std::transform(reinterpret_cast<const uint16_t*>(bytes),
                   reinterpret_cast<const uint16_t*>(bytes) + elements.size(), elements.begin(),
                   fromBFloat16);
}

/// Rounds as the host does.
inline void encodeElements(std::span<const float> elements, DataFormat format, std::byte* tile) {
  if (isBlockFloat(format))
    encodeBlockFloat(elements.data(), format, BlockFloatRounding::Host, tile, elements.size());
  else if (format == DataFormat::Float32)
    std::memcpy(tile, elements.data(), elements.size_bytes());
  else
    std::ranges::transform(elements, reinterpret_cast<uint16_t*>(tile), toBFloat16);
}

/// `size` bytes at `position` in a tile of `count` elements are a copy of those at `offset` in
/// another. Calls `visit(index here, index there)` for each element that they hold whole.
template <typename Visit>
void forEachCopiedElement(DataFormat format, size_t count, size_t position, size_t offset,
                          size_t size, Visit visit) {
  if (isBlockFloat(format)) {
    if (position == 0 && offset == 0 && size == bytesOf(format, count))
      for (size_t i = 0; i < count; ++i)
        visit(i, i);
    return;
  }
  const size_t each = info(format).elementBytes;
  if (position % each != offset % each)
    return;
  for (size_t at = (each - position % each) % each; at + each <= size; at += each)
    visit((position + at) / each, (offset + at) / each);
}

} // namespace tw::tensix
