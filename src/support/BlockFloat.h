// bfloat8_b and bfloat4_b. Each row of a face shares one exponent, its largest, and an element is a
// sign with 7 or 3 bits of magnitude and no hidden bit. A tile is its 64 exponents, then its
// elements; of two in a byte, the even one is in the low half.
#pragma once

#include "support/DataFormat.h"

#include <cstddef>

namespace tw {

enum class BlockFloatRounding : uint8_t {
  Host,   ///< To nearest even.
  Packer, ///< To 7 bits with ties away from zero, and from there to 3 by truncation.
};

/// Both take a tile's 1024 elements in the order of its faces. Decoding is exact.
void decodeBlockFloat(const std::byte* tile, DataFormat format, float* elements);
void encodeBlockFloat(const float* elements, DataFormat format, BlockFloatRounding rounding,
                      std::byte* tile);

} // namespace tw
