// The types of a lane, and how a value is rounded or clamped into one.
//
// Float arithmetic relies on the thread's control register, which `Core` keeps at the kernel's
// rounding mode with subnormals flushed. Every NaN that it makes is replaced by one pattern, so
// nothing depends on the host's choice between two NaN operands.
#pragma once

#include "tpc/isa/Instruction.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

namespace tw::tpc::sim {

enum class Bf16 : uint16_t {}; // NOLINT(performance-enum-size): it holds the bits of a value.

template <typename T>
concept Float = std::same_as<T, float> || std::same_as<T, Bf16>;

template <typename T>
using Bits = std::conditional_t<sizeof(T) == 1, uint8_t,
                                std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>;
template <typename T>
inline constexpr unsigned kWidth = 8 * sizeof(T);
template <typename T>
inline constexpr auto kSignBit = static_cast<Bits<T>>(1U << (kWidth<T> - 1));
template <Float T>
inline constexpr unsigned kMantissaBits = kWidth<T> - 9;
template <Float T>
inline constexpr auto kInfinityBits = static_cast<Bits<T>>(0xFFU << kMantissaBits<T>);
template <Float T>
inline constexpr auto kNanBits = static_cast<Bits<T>>(kSignBit<T> - 1);
inline constexpr int kExponentBias = 127;

template <typename T>
constexpr Bits<T> bitsOf(T value) {
  return std::bit_cast<Bits<T>>(value);
}

/// Takes the low bits.
template <typename T>
constexpr T fromBits(uint32_t bits) {
  return std::bit_cast<T>(static_cast<Bits<T>>(bits));
}

/// As a scalar register holds it.
template <typename T>
constexpr uint32_t wordOf(T value) {
  if constexpr (Float<T>)
    return bitsOf(value);
  else
    return static_cast<uint32_t>(int64_t{value});
}

/// Something that C++ can compare and compute with.
template <typename T>
constexpr auto valueOf(T lane) {
  if constexpr (std::same_as<T, Bf16>)
    return std::bit_cast<float>(uint32_t{bitsOf(lane)} << 16);
  else
    return lane;
}

template <Float T>
constexpr uint32_t exponentField(T value) {
  return (bitsOf(value) >> kMantissaBits<T>)&0xFFU;
}

template <Float T>
constexpr bool isNan(T value) {
  return (bitsOf(value) & kNanBits<T>) > kInfinityBits<T>;
}

/// Rounding as an addition: what a magnitude gains, in 2^-64 of the last place kept, before the
/// rest is cut off. It has no branches, so the mode need not be a template's argument.
struct Rounder {
  static constexpr uint64_t kHalf = uint64_t{1} << 63;
  uint64_t positive = kHalf - 1;
  uint64_t negative = kHalf - 1;
  uint32_t tiesToEven = 1;

  static constexpr Rounder of(Rounding mode) {
    switch (mode) {
    case Rounding::Zero:
      return {0, 0, 0};
    case Rounding::Up:
      return {UINT64_MAX, 0, 0};
    case Rounding::Down:
      return {0, UINT64_MAX, 0};
    case Rounding::NearestAway:
      return {kHalf, kHalf, 0};
    default:
      return {};
    }
  }

  /// Clears the low `Dropped` bits of a float or a double.
  template <unsigned Dropped, typename Word>
  constexpr Word cut(Word bits) const {
    const Word gain = bits >> (kWidth<Word> - 1) ? static_cast<Word>(negative >> (64 - Dropped))
                                                 : static_cast<Word>(positive >> (64 - Dropped));
    return (bits + gain + ((bits >> Dropped) & tiesToEven)) >> Dropped << Dropped;
  }

  /// To the precision of T, though not to its range.
  template <Float T>
  constexpr double shorten(double value) const {
    return std::bit_cast<double>(cut<52 - kMantissaBits<T>>(std::bit_cast<uint64_t>(value)));
  }
};

/// The lane that holds the result of float arithmetic.
template <Float T>
constexpr T rounded(float value, const Rounder& rounder) {
  uint32_t bits = bitsOf(value);
  if constexpr (std::same_as<T, Bf16>)
    bits = rounder.cut<16>(bits) >> 16;
  return fromBits<T>(std::isnan(value) ? kNanBits<T> : bits);
}

/// Holds the sum or difference of two lanes.
template <typename T>
using Wider = std::conditional_t<sizeof(T) == 4, int64_t, int32_t>;

template <std::integral T, typename From>
constexpr T saturated(From value) {
  constexpr auto kLeast = From{std::numeric_limits<T>::min()};
  constexpr auto kMost = From{std::numeric_limits<T>::max()};
  return static_cast<T>(value < kLeast ? kLeast : (value > kMost ? kMost : value));
}

/// Calls `visit` with a value of the C++ type of these lanes. Untyped data is `uint32_t`, and half
/// and the 8-bit floats are their bits.
template <typename Visitor>
auto withType(Type type, Visitor visit) {
  switch (type) {
  case Type::F32:
    return visit(float{});
  case Type::BF16:
    return visit(Bf16{});
  case Type::I32:
    return visit(int32_t{});
  case Type::I16:
    return visit(int16_t{});
  case Type::U16:
  case Type::F16:
    return visit(uint16_t{});
  case Type::I8:
  case Type::I4:
    return visit(int8_t{});
  case Type::U8:
  case Type::U4:
  case Type::F8_152:
  case Type::F8_143:
    return visit(uint8_t{});
  default:
    return visit(uint32_t{});
  }
}

} // namespace tw::tpc::sim
