// bfloat8_b and bfloat4_b. Each row of a face shares one exponent, its largest, and an element is a
// sign with 7 or 3 bits of magnitude and no hidden bit. A tile is its exponents, then its
// elements; of two in a byte, the even one is in the low half.
#pragma once

#include "support/DataFormat.h"

#include <cstddef>

namespace tw {

enum class BlockFloatRounding : uint8_t {
  Host,   ///< To nearest even.
  Packer, ///< To 7 bits with ties away from zero, and from there to 3 by truncation.
};

/// The bytes of a tile that has `count` elements. Its exponents are padded to 16 bytes.
size_t blockFloatBytes(DataFormat format, size_t count);

/// Both take all `count` elements of a tile, in the order of its faces. Decoding is exact.
void decodeBlockFloat(const std::byte* tile, DataFormat format, float* elements,
                      size_t count = kTileElements);
void encodeBlockFloat(const float* elements, DataFormat format, BlockFloatRounding rounding,
                      std::byte* tile, size_t count = kTileElements);

} // namespace tw
