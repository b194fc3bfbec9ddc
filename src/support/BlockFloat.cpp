#include "support/BlockFloat.h"

#include <algorithm>
#include <cmath>

namespace tw {
namespace {

constexpr int kBias = 127;

int magnitudeBits(DataFormat format) { return format == DataFormat::BFloat8 ? 7 : 3; }

size_t exponentBytes(size_t count) { return std::max<size_t>(count / kFaceSide, 16); }

uint32_t exponentOf(float value) { return std::bit_cast<uint32_t>(value) >> 23 & 0xFF; }

/// The value in units of the group's last place, where `bits` of magnitude are kept.
uint32_t quantise(float value, uint32_t shared, int bits, bool tiesAway) {
  const uint32_t exponent = exponentOf(value);
  const uint32_t shift = 24 - bits + shared - exponent;
  if (exponent == 0 || shift > 24)
    return 0;
  const uint32_t significand = (std::bit_cast<uint32_t>(value) & 0x7FFFFF) | 0x800000;
  const uint32_t half = 1U << (shift - 1);
  const uint32_t bias = tiesAway ? half : half - 1 + (significand >> shift & 1);
  return std::min((significand + bias) >> shift, (1U << bits) - 1); // A carry saturates.
}

} // namespace

size_t blockFloatBytes(DataFormat format, size_t count) {
  return exponentBytes(count) + count * (magnitudeBits(format) + 1) / 8;
}

void decodeBlockFloat(const std::byte* tile, DataFormat format, float* elements, size_t count) {
  const int bits = magnitudeBits(format);
  const auto* bytes = reinterpret_cast<const uint8_t*>(tile);
  const uint8_t* codes = bytes + exponentBytes(count);
  for (uint32_t group = 0; group < count / kFaceSide; ++group) {
    const double unit = std::ldexp(1.0, bytes[group] - kBias - (bits - 1));
    for (uint32_t i = group * kFaceSide; i < (group + 1) * kFaceSide; ++i) {
      const uint32_t code = bits == 7 ? codes[i] : codes[i / 2] >> (i % 2 * 4) & 0xF;
      const auto magnitude = static_cast<float>(unit * (code & ((1U << bits) - 1)));
      elements[i] = (code >> bits) != 0 ? -magnitude : magnitude;
    }
  }
}

void encodeBlockFloat(const float* elements, DataFormat format, BlockFloatRounding rounding,
                      std::byte* tile, size_t count) {
  const int bits = magnitudeBits(format);
  auto* bytes = reinterpret_cast<uint8_t*>(tile);
  uint8_t* codes = bytes + exponentBytes(count);
  std::fill(bytes + count / kFaceSide, codes, 0);
  for (uint32_t group = 0; group < count / kFaceSide; ++group) {
    uint32_t shared = 0;
    for (uint32_t i = group * kFaceSide; i < (group + 1) * kFaceSide; ++i)
      shared = std::max(shared, exponentOf(elements[i]));
    bytes[group] = shared;
    for (uint32_t i = group * kFaceSide; i < (group + 1) * kFaceSide; ++i) {
      uint32_t code = rounding == BlockFloatRounding::Host
                          ? quantise(elements[i], shared, bits, false)
                          : quantise(elements[i], shared, 7, true) >> (7 - bits);
      if (code != 0 && std::signbit(elements[i]))
        code |= 1U << bits;
      if (bits == 7)
        codes[i] = code;
      else
        codes[i / 2] = i % 2 == 0 ? code : codes[i / 2] | code << 4;
    }
  }
}

} // namespace tw
