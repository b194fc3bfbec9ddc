// Powers, logarithms and the hyperbolic functions.

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/functions/Exponentials.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/functions/Powers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {
namespace {

/// In a 16-bit DST the chip takes a NaN for a very large number of its sign.
HWY_INLINE Floats powerOnChip(const Chip& chip, Floats x, Floats y) {
  const Floats result = chip.withNanLike(y, x);
  return chip.wideDst ? result : where(chip.staysNegativeNan(x), 0, result);
}

/// Schraudolph's method: x / ln 2, in fixed point, is the exponent of a float and its first 8 bits.
/// That is a straight line between powers of two, and the chip's offset centres it within 3%.
HWY_INLINE Floats roughExponent(Floats x, Floats scale) {
  return x * (scale * (256 * log2e)) + 32500.818F;
}
HWY_INLINE Floats fromRoughExponent(Floats exponent, float most) {
  const Floats size = where(Abs(exponent) < most, Abs(exponent), most);
  return floatsOf(hn::ShiftLeft<15>(wordsOf(hn::ConvertTo(IntTag(), size + 0.5F))));
}

/// Beyond 89 the exponent runs on into the NaNs.
HWY_INLINE Floats roughExponential(Floats x, Floats scale) {
  return fromRoughExponent(roughExponent(later(x, -88.5F / scale), scale), UINT16_MAX);
}

/// The form that does not clamp counts in an int16: it stops just below 2, and is negative below
/// -88.
HWY_INLINE Floats unclampedExponential(const Chip& chip, Floats x, Floats scale) {
  const Floats exponent = chip.withNanLike(roughExponent(x, scale), x);
  return CopySign(fromRoughExponent(exponent, INT16_MAX), exponent);
}

template <Vector V>
HWY_INLINE auto isOdd(V x) {
  return Abs(x - 2 * nearest(x * 0.5F)) == 1;
}

/// With C's special cases.
HWY_INLINE Doubles power(Doubles base, Doubles exponent) {
  const auto isOne = Or(Or(exponent == 0, base == 1), And(base == -1, Abs(exponent) == kInfinity));
  const Doubles size = exponential(exponent * logarithm(Abs(base)));
  const auto isComplex = And(And(base<0, base> - kInfinity), Not(nearest(exponent) == exponent));
  return where(isOne, 1,
               where(isComplex, kNan, where(isOdd(exponent), CopySign(size, base), size)));
}

/// What the chip's powers in a 16-bit DST use: the best cubic, within 0.003. To them, as to those
/// in a 32-bit DST, an infinity or a NaN is a number of at least 2^128, and a denormal one near
/// 2^-127.
HWY_INLINE Floats roughLog2(Floats x) {
  const Floats whole = hn::ConvertTo(FloatTag(), intsOf(hn::ShiftRight<23>(bitsOf(Abs(x)))) - 127);
  const Floats rest = significandOf(x) - 1;
  return whole + rest * polynomial(rest, std::array{1.4386165F, -0.6402247F, 0.2044297F});
}

/// |base| ^ exponent for a base other than zero. `y` is the accurate power. Exponents near the top
/// of the range overflow within the chip's software, and so have strange results.
HWY_INLINE Floats sizeOfPower(const Chip& chip, Floats base, Floats exponent, Floats y) {
  const Floats log = roughLog2(base);
  const Floats product = chip.product(exponent, log);
  const Floats unbounded = where(hasSign(product), 0, splat(kInfinity));
  const Floats rough = exponential(product * ln2);
  if (!chip.wideDst)
    return where(Abs(product) < 0x1p105F, rough,
                 where(And(product > 0, product < kInfinity), 1, unbounded));

  const Condition isOrdinary = And(Abs(base) < kInfinity, Not(isZeroOrDenormal(base)));
  const Floats size = where(isOrdinary, Abs(y), rough);
  const Condition vanishes = hn::Xor(hasSign(log ^ exponent), Abs(exponent) < kInfinity);
  const Floats derailed = where(And(vanishes, everywhereIf(chip.isWormhole)), 0, splat(kInfinity));
  return where(Abs(exponent) < 0x1p116F, size, derailed);
}

/// A negative base needs an exponent that fits an int16. Zero to a negative power is a NaN, except
/// for two slots of a 32-bit DST.
HWY_INLINE Floats powerOnChip(const Chip& chip, Floats base, Floats exponent, Floats y,
                              bool ofSlots) {
  const Floats size = sizeOfPower(chip, base, exponent, y);
  const Floats whole = chip.wideDst ? nearest(exponent) : nearest(exponent) + 0; // So -0 is not.
  const Condition isWhole =
      And(conditionOf(bitsOf(whole) == bitsOf(exponent)), Abs(exponent) <= INT16_MAX);
  const Floats ofNegative = where(isWhole, where(isOdd(exponent), Neg(size), size), kNan);
  Floats ofZero = where(hasSign(exponent), kNan, where(isZero(exponent), splat(1), 0));
  if (ofSlots && chip.wideDst)
    ofZero = where(Or(isZero(exponent), IsNaN(exponent)), y,
                   CopySign(where(hasSign(exponent), splat(kInfinity), 0), y));
  return where(isZero(base), ofZero, where(hasSign(base), ofNegative, size));
}

/// Releases pass the exponent as an int32 or as float32 bits. A small int32 would be a denormal or
/// a NaN, so the two cannot be confused.
float exponentOf(const Command& command) {
  const auto whole = static_cast<int32_t>(command.words[0]);
  return whole > -(1 << 23) && whole < 1 << 23 ? static_cast<float>(whole)
                                               : std::bit_cast<float>(whole);
}

HWY_INLINE Doubles hyperbolicSine(Doubles x) {
  const Doubles e = exponentialMinusOne(Abs(x));
  return CopySign((e + e / (e + 1)) * 0.5, x);
}

HWY_INLINE Doubles hyperbolicCosine(Doubles x) {
  const Doubles e = exponential(Abs(x));
  return (e + 1 / e) * 0.5;
}

HWY_INLINE Doubles hyperbolicTangent(Doubles x) {
  const Doubles e = exponentialMinusOne(2 * Abs(x));
  return CopySign(e / (e + 2), x);
}

HWY_INLINE Doubles areaSine(Doubles x) {
  const Doubles size = logarithmOfOnePlus(Abs(x) + x * x / (1 + Sqrt(1 + x * x)));
  return where(Abs(x) < kInfinity, CopySign(size, x), x);
}

HWY_INLINE Doubles areaTangent(Doubles x) {
  return CopySign(0.5 * logarithmOfOnePlus(2 * Abs(x) / (1 - Abs(x))), x);
}

/// The chip's table.
constexpr Line kTanhLines[] = {{0.5F, 0.96191406F, 0},           {1, 0.57617188F, 0.19287109F},
                               {1.5F, 0.28710938F, 0.48193359F}, {2, 0.096435547F, 0.76806641F},
                               {3, 0.0390625F, 0.8828125F},      {kInfinity, 0, 1}};

constexpr Kernel kScaled = IN_FLOATS(exponential(a * p));
constexpr Kernel kScaledOnChip = ON_CHIP(Away, powerOnChip(chip, a, exponential(a* p)));
/// The chip's logarithms lose the sign of a NaN and of a zero.
constexpr ChipKernel kUnsigned = AMENDED(Away, chip.withNanLike(y + 0, splat(0)));

constexpr Definition kDefinitions[] = {
    {"exp", IN_FLOATS(exponential(a)), ON_CHIP(Away, powerOnChip(chip, a, exponential(a))),
     ON_CHIP(Truncate, roughExponential(a, splat(1))), IF_POWERS_ARE_NORMAL(normalExponential(a))},
    {"exp_scaled", kScaled, kScaledOnChip, ON_CHIP(Truncate, roughExponential(a, p))},
    {"exp_unclamped", kScaled, kScaledOnChip, ON_CHIP(Truncate, unclampedExponential(chip, a, p))},
    {"exp2", IN_DOUBLES(exponential(a * ln2)), AMENDED(Away, powerOnChip(chip, a, y))},
    {"expm1", IN_DOUBLES(exponentialMinusOne(a)), kUnsigned},
    {"log", IN_DOUBLES(logarithm(a)), kUnsigned},
    {"log_with_base", IN_DOUBLES(logarithm(a) * p), kUnsigned},
    {"logp1", IN_DOUBLES(logarithmOfOnePlus(a)), kUnsigned},
    {"pow", IN_DOUBLES(power(a, b)), AMENDED(Away, powerOnChip(chip, a, b, y, true))},
    {"power", IN_DOUBLES(power(a, all<Doubles>(exponentOf(command)))),
     AMENDED(Away, powerOnChip(chip, a, splat(exponentOf(command)), y, false))},

    {"sinh", IN_DOUBLES(hyperbolicSine(a)), kRoundedAway},
    {"cosh", IN_DOUBLES(hyperbolicCosine(a)), kUnsigned},
    {"tanh", IN_DOUBLES(hyperbolicTangent(a)),
     AMENDED(Away, chip.wideDst ? y : where(IsNaN(a), CopySign(splat(1), a), y)),
     ON_CHIP(Truncate, CopySign(chip.withNanLike(piecewise(a, kTanhLines), a), a))},
    {"asinh", IN_DOUBLES(areaSine(a)), kRoundedAway},
    {"acosh", IN_DOUBLES(where(a < 1, kNan, logarithm(a + Sqrt(a * a - 1)))), kUnsigned},
    {"atanh", IN_DOUBLES(areaTangent(a)), kRoundedAway},
};

} // namespace

Definitions exponentials() { return kDefinitions; }

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
