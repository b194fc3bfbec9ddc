// Functions on the fields of a float, on bits, and across lanes.
#pragma once

#include "tilewright/sfpi/conditions.h"

namespace sfpi {

enum class ExponentMode : uint8_t { Unbiased, Biased };
enum class MantissaMode : uint8_t { WithUnitBit, ImplicitOne = WithUnitBit, FractionOnly };
enum class LdexpMode : uint8_t { Correct, Fast };
enum class LZMode : uint8_t { All, IgnoreSign };
enum class ShiftMode : uint8_t {
  Logical,
#ifdef ARCH_BLACKHOLE
  Arithmetic
#endif
};
enum class FractionalHalf : uint8_t { Low, High };
enum class RecipMode : uint8_t { All };

namespace impl_ {

template <typename Mode>
ALWI constexpr Operation inMode(Op op, Mode mode) {
  return {op, static_cast<uint32_t>(mode)};
}

/// The types that the chip orders, by sign and magnitude.
template <typename T>
concept Ordered = Is<T, vFloat, vMag, vSMag>;

/// The instruction takes two cycles, and gives both vectors.
ALWI std::pair<sfpu_t, sfpu_t> sort(Op op, sfpu_t a, sfpu_t b, uint32_t mode, uint32_t otherMode) {
  compute({Op::Idle, 2});
  return {compute({op, mode, kTakesNoTime}, a, b), compute({op, otherMode, kTakesNoTime}, a, b)};
}

} // namespace impl_

ALWI vInt exexp(vFloat x, ExponentMode mode = ExponentMode::Unbiased) {
  return compute(impl_::inMode(impl_::Op::Exponent, mode), x.get());
}
ALWI vMag exman(vFloat x, MantissaMode mode = MantissaMode::FractionOnly) {
  return vMag(compute(impl_::inMode(impl_::Op::Mantissa, mode), x.get()));
}
ALWI vUInt exsgn(impl_::Is<vFloat, vInt, vSMag> auto x) { return as<vUInt>(x) >> 31; }

ALWI vFloat setexp(vFloat x, impl_::Whole auto exponent) {
  return compute(impl_::Op::SetExponent, x.get(), impl_::immediate(exponent));
}
ALWI vFloat setexp(vFloat x, vInt exponent) {
  return compute(impl_::Op::SetExponent, x.get(), exponent.get());
}
ALWI vFloat copyexp(vFloat x, vFloat from) {
  return compute({impl_::Op::SetExponent, 1}, x.get(), from.get());
}
ALWI vFloat addexp(vFloat x, int amount) {
  return compute(impl_::Op::AddExponent, x.get(), impl_::immediate(amount));
}

/// A literal of up to 12 bits goes into the instruction, which puts it at the mantissa's top.
ALWI vFloat setman(vFloat x, impl_::Whole auto mantissa) {
  const auto bits = static_cast<uint32_t>(mantissa);
  const bool fits = __builtin_constant_p(bits) && bits < 1U << 12;
  return compute(impl_::Op::SetMantissa, x.get(),
                 fits ? impl_::immediate(bits << 11) : impl_::spread(bits));
}
ALWI vFloat setman(vFloat x, impl_::Is<vUInt, vSMag> auto mantissa) {
  return compute(impl_::Op::SetMantissa, x.get(), mantissa.get());
}
ALWI vFloat copyman(vFloat x, vFloat from) {
  return compute(impl_::Op::SetMantissa, x.get(), from.get());
}

/// An unsigned vector that is given a sign becomes a vSMag.
template <impl_::Is<vFloat, vSMag, vUInt> T>
ALWI auto copysgn(T x, impl_::Is<vFloat, vInt, vSMag> auto from) {
  using Result = std::conditional_t<impl_::Is<T, vUInt>, vSMag, T>;
  return Result(compute(impl_::Op::SetSign, x.get(), from.get()));
}
ALWI auto setsgn(impl_::Is<vFloat, vSMag, vUInt> auto x, impl_::Whole auto sign) {
  return copysgn(x, vInt(impl_::immediate(static_cast<uint32_t>(sign) << 31)));
}
ALWI auto setsgn2(impl_::Is<vFloat, vSMag> auto x, impl_::Is<vInt, vUInt, vSMag> auto sign) {
  return copysgn(x, as<vInt>(sign) << 31);
}

/// The fast form only adds to the exponent, which may wrap round.
ALWI vFloat ldexp(vFloat x, vInt power, LdexpMode mode = LdexpMode::Correct) {
  return mode == LdexpMode::Correct ? x * setexp(0.0F, power + 127)
                                    : setexp(x, exexp(x, ExponentMode::Biased) + power);
}
ALWI vFloat ldexp(vFloat x, impl_::Whole auto power, LdexpMode mode = LdexpMode::Correct) {
  return mode == LdexpMode::Correct ? ldexp(x, vInt(power)) : addexp(x, power);
}

ALWI vFloat abs(vFloat x) { return compute(impl_::Op::FloatAbs, x.get()); }
ALWI vMag abs(impl_::Integers auto x) {
  if constexpr (impl_::Is<decltype(x), vSMag>)
    return as<vMag>(setsgn(x, 0));
  else
    return vMag(compute(impl_::Op::IntAbs, impl_::lanesOf<vInt>(x)));
}

ALWI vMag lz(impl_::Is<vInt, vUInt, vSMag> auto x, LZMode mode = LZMode::All) {
  return vMag(compute(impl_::inMode(impl_::Op::LeadingZeros, mode), x.get()));
}

/// Left, or right if the amount is negative.
template <impl_::Integers T>
ALWI impl_::BitsOf<T, T> shft(T x, impl_::FitsIntegers auto amount, ShiftMode mode) {
  return shifted(impl_::lanesOf<vInt>(x), amount, false, mode != ShiftMode::Logical);
}
template <impl_::Integers T>
ALWI auto shft(T x, impl_::FitsIntegers auto amount) {
  static_assert(impl_::kBlackhole || !impl_::Signed<T>,
                "Wormhole cannot repeat the sign of a vInt; pass ShiftMode::Logical");
  return shft(x, amount, static_cast<ShiftMode>(impl_::Signed<T>));
}

ALWI vBool is_finite(vFloat x) { return exexp(x, ExponentMode::Biased) < 255; }
ALWI vBool is_nan(vFloat x) { return !is_finite(x) && exman(x); }
ALWI vBool is_inf(vFloat x) { return !is_finite(x) && !vBool(exman(x)); }
ALWI vBool is_normal(vFloat x) { return is_finite(x) && exexp(x, ExponentMode::Biased); }
ALWI vBool is_subnormal(vFloat x) { return !vBool(exexp(x, ExponentMode::Biased)) && exman(x); }
ALWI vBool is_zero(vFloat x) { return !vBool(as<vUInt>(x) << 1); }
ALWI vBool is_neg(vFloat x) { return as<vInt>(x) < 0; }
ALWI vBool is_pos(vFloat x) { return !is_neg(x); }

/// The smaller and the larger, but the other way round in the rows of lanes that `reversed` names,
/// by a bit or by a byte for each.
template <impl_::Ordered T>
ALWI std::pair<T, T> min_max(T a, T b, uint32_t reversed = 0) {
  const uint32_t rows = reversed < 16 ? reversed : (reversed & 0x08040201) * 0x01010101 >> 24;
  const auto [first, second] = sort(impl_::Op::Extreme, a.get(), b.get(), rows, rows ^ 15);
  return {T(first), T(second)};
}
template <impl_::Ordered T>
ALWI T min(T a, T b) {
  return min_max(a, b).first;
}
template <impl_::Ordered T>
ALWI T max(T a, T b) {
  return min_max(a, b).second;
}
template <impl_::Ordered T>
ALWI T clamp(T x, T low, T high) {
  return min(max(x, low), high);
}
ALWI vFloat min(vFloat a, float b) { return min(a, vFloat(b)); }
ALWI vFloat max(vFloat a, float b) { return max(a, vFloat(b)); }
ALWI vFloat clamp(vFloat x, float low, float high) { return clamp(x, vFloat(low), vFloat(high)); }
ALWI vFloat symmetric_clamp(vFloat x, float bound) { return copysgn(min(abs(x), bound), x); }

ALWI vUInt min(impl_::Is<vUInt> auto a, unsigned b) {
  return sort(impl_::Op::UnsignedExtreme, a.get(), impl_::spread(b), 0, 1).first;
}
ALWI vUInt max(impl_::Is<vUInt> auto a, unsigned b) {
  return sort(impl_::Op::UnsignedExtreme, a.get(), impl_::spread(b), 0, 1).second;
}
ALWI vUInt clamp(impl_::Is<vUInt> auto x, unsigned low, unsigned high) {
  return min(max(x, low), high);
}

template <impl_::Is<impl_::vVal> T>
ALWI void swap(T& a, T& b) noexcept {
  impl_::compute({impl_::Op::Idle, 2});
  const T first = a;
  a = b;
  b = first;
}

/// With the coefficients from that of x^0 upward.
ALWI vFloat polynomial(vFloat) { return 0.0F; }
ALWI vFloat polynomial(vFloat x, auto first, auto... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    const vFloat higher = x * polynomial(x, rest...);
    return vFloat(first) + higher;
  }
}

/// The 32 lanes are four rows of eight. Row i of the j-th vector goes to row j of the i-th.
template <impl_::Is<vFloat, vInt, vUInt> T>
ALWI void subvec_transp(T& a, T& b, T& c, T& d) {
  using namespace impl_;
  const sfpu_t rows[] = {a.get(), b.get(), c.get(), d.get()};
  const auto gather = [&](uint32_t i) __attribute__((always_inline)) {
    constexpr uint32_t kPart = kTakesNoTime | kTakesNoRegister;
    sfpu_t lanes = compute({Op::MoveRow, i, kPart}, rows[0], rows[0]);
    lanes = compute({Op::MoveRow, 4 + i, kPart}, lanes, rows[1]);
    lanes = compute({Op::MoveRow, 8 + i, kPart}, lanes, rows[2]);
    return compute({Op::MoveRow, 12 + i, kPart}, lanes, rows[3]);
  };
  const sfpu_t gathered[] = {gather(0), gather(1), gather(2), gather(3)};
  a = compute(Op::Copy, gathered[0]);
  b = compute({Op::Copy, 0, kTakesNoTime}, gathered[1]);
  c = compute({Op::Copy, 0, kTakesNoTime}, gathered[2]);
  d = compute({Op::Copy, 0, kTakesNoTime}, gathered[3]);
}

/// Each lane takes the one before it in its row. The first takes the last, or in the next one zero.
ALWI impl_::sfpu_t subvec_shflror1(const impl_::vVal& x) {
  impl_::compute({impl_::Op::Idle, 1});
  return compute(impl_::inMode(impl_::Op::Shuffle, tw::abi::Shuffling::Rotate), x.get());
}
template <typename T>
ALWI impl_::sfpu_t subvec_shflshr1(const T& x) {
  static_assert(impl_::kOnBlackhole<T>,
                "subvec_shflshr1 is not supported on Wormhole, where it leaves stale values");
  impl_::compute({impl_::Op::Idle, 1});
  return compute(impl_::inMode(impl_::Op::Shuffle, tw::abi::Shuffling::Shift), x.get());
}

template <impl_::Is<vFloat, vUInt, vSMag> T>
ALWI vMag fractional_mul(T a, impl_::Is<vFloat, vUInt, vSMag> auto b,
                         FractionalHalf half = FractionalHalf::Low) {
  static_assert(impl_::kOnBlackhole<T>, "only Blackhole has fractional_mul");
  return vMag(compute(impl_::inMode(impl_::Op::Multiply23, half), a.get(), b.get()));
}

template <typename Chip = void>
ALWI vFloat approx_recip(vFloat x, RecipMode = RecipMode::All) {
  static_assert(impl_::kOnBlackhole<Chip>, "only Blackhole has approx_recip");
  return compute(impl_::Op::EstimateReciprocal, x.get());
}

template <typename Chip = void>
ALWI vFloat approx_exp(vFloat x) {
  static_assert(false, "Tilewright does not implement SFPI's approx_exp");
  return x;
}

#ifdef ARCH_BLACKHOLE
ALWI vInt rand() { return impl_::compute(impl_::Op::Noise); }
ALWI vFloat rectified_linear_unit(vFloat x) { return max(x, 0.0F); }
#endif

} // namespace sfpi
