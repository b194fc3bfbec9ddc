// The formats of the floats, and exact conversions between their bits and doubles. Half and the
// 8-bit floats have subnormal numbers, and all keep their top exponent for infinity and NaN.
#pragma once

#include "tpc/isa/Instruction.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tw::tpc {

inline constexpr int kResetFloatBias = 7; ///< Of the 1-4-3 float, which has it in a register.

struct FloatFormat {
  int exponentBits, mantissaBits, bias;

  static constexpr FloatFormat of(Type type, int floatBias = kResetFloatBias) {
    switch (type) {
    case Type::F16:
      return {5, 10, 15};
    case Type::F8_152:
      return {5, 2, 15};
    case Type::F8_143:
      return {4, 3, floatBias};
    default:
      return {8, type == Type::BF16 ? 7 : 23, 127};
    }
  }

  constexpr uint32_t signBit() const { return 1U << (exponentBits + mantissaBits); }
  constexpr uint32_t nan() const { return signBit() - 1; }
  constexpr uint32_t infinity() const { return signBit() - (1U << mantissaBits); }
  constexpr uint32_t exponentField(uint32_t bits) const { return (bits & nan()) >> mantissaBits; }

  /// Takes the low bits.
  double decode(uint32_t bits) const {
    const uint32_t magnitude = bits & nan();
    const int field = std::max(static_cast<int>(magnitude >> mantissaBits), 1);
    double value = static_cast<int>(magnitude - ((field - 1) << mantissaBits)) *
                   power(field - bias - mantissaBits);
    if (magnitude >= infinity())
      value = magnitude == infinity() ? HUGE_VAL : NAN;
    return bits & signBit() ? -value : value;
  }

  /// Whatever the host's rounding mode is. `random` serves the stochastic modes.
  uint32_t encode(double value, Rounding mode, uint32_t random = 0) const {
    if (std::isnan(value))
      return nan();
    const bool isNegative = std::signbit(value);
    const uint32_t sign = isNegative ? signBit() : 0;
    if (std::isinf(value))
      return sign | infinity();
    const int own = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023;
    const int exponent = std::max(own, 1 - bias);
    if (mode == Rounding::StochasticNearest && own < exponent)
      mode = Rounding::NearestEven;
    const double units = std::abs(value) * power(mantissaBits - exponent);
    const auto whole = static_cast<int32_t>(units);
    const double rest = units - whole;
    const bool towardZero =
        mode == Rounding::Zero || mode == (isNegative ? Rounding::Up : Rounding::Down);
    bool goesUp = rest > 0.5 || (rest == 0.5 && (mode == Rounding::NearestAway || whole % 2 != 0));
    if (towardZero || mode == Rounding::Up || mode == Rounding::Down)
      goesUp = !towardZero && rest > 0;
    else if (isRandom(mode))
      goesUp = rest > random * 0x1p-32;
    // The leading one of a normal number carries into the exponent field, as does a rounding up.
    const uint64_t bits =
        (static_cast<uint64_t>(exponent + bias - 1) << mantissaBits) + whole + goesUp;
    return sign | static_cast<uint32_t>(std::min<uint64_t>(bits, infinity() - towardZero));
  }

private:
  static double power(int exponent) {
    return std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent) << 52);
  }
};

} // namespace tw::tpc
