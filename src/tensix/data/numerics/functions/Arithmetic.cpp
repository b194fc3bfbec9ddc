// Sums, products, quotients, roots, and rounding to whole numbers.

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/functions/Arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/functions/Definition-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {
namespace {

/// `words[0]` of a sum or difference of two slots says whether the call asks for this.
void roundEitherWay(const Command& command, Kernel truncating, Kernel toEven) {
  (command.words[0] != 0 ? toEven : truncating)(command);
}
#define EITHER_ROUNDING(expression)                                                                \
  [](const Command& command) {                                                                     \
    roundEitherWay(command, ON_CHIP(Truncate, expression), ON_CHIP(Even, expression));             \
  }

/// In a 16-bit DST a factor of +0 wins over infinities and NaNs.
HWY_INLINE Floats productOfSlots(const Chip& chip, Floats a, Floats b) {
  if (hn::AllTrue(FloatTag(), Abs(a * b) > 0)) [[likely]]
    return a * b;
  const Floats product = chip.product(a, b);
  return chip.wideDst ? product : where(Or(hasNoBits(a), hasNoBits(b)), 0, product);
}

HWY_INLINE Floats quotient(const Chip& chip, Floats a, Floats b) {
  if (chip.wideDst)
    return chip.withNanLike(a / b + 0, where(IsNaN(b), b, a ^ b));
  const Floats byZero = where(hasNoBits(a), kNan, CopySign(splat(kInfinity), a));
  return where(hasNoBits(b), byZero, chip.product(a, Chip::reciprocal(b)));
}

/// C's remainder, which takes the sign of the dividend. It is exact.
HWY_INLINE Doubles truncatedRemainder(Doubles a, Doubles b) {
  const auto powerOf = [](Doubles x) HWY_ATTR { return x & all<Doubles>(kInfinity); };
  const Doubles divisor = Abs(b);
  Doubles rest = where(And(Abs(a) < kInfinity, divisor > 0), Abs(a), kNan);
  // Each turn takes 26 bits of the quotient, so that their product with the divisor is exact.
  while (!hn::AllFalse(DoubleTag(), rest >= divisor)) {
    const Doubles step = divisor * atLeast(powerOf(rest) * 0x1p-26 / powerOf(divisor), 1);
    rest = where(rest >= divisor, rest - truncated(rest / step) * step, rest);
  }
  return CopySign(rest, a);
}

/// Python's, which takes the sign of the divisor.
HWY_INLINE Doubles remainder(Doubles a, Doubles b) {
  const Doubles rest = truncatedRemainder(a, b);
  return where(rest * b < 0, rest + b, rest);
}

/// Within 9e-4 of 1 / sqrt(x): halving the bits halves the exponent, and one step of Newton's
/// method follows. The two constants are the chip's.
HWY_INLINE Floats roughInverseRoot(Floats x) {
  const Floats guess = floatsOf(0x5F0B3892 - hn::ShiftRight<1>(bitsOf(x)));
  return guess * (1.89099014875F - x * guess * guess);
}

/// The chip takes a negative denormal for negative.
HWY_INLINE Floats root(const Chip& chip, Floats x, Floats y) {
  const Floats ofPositive = where(x < kInfinity, chip.withNanLike(y, splat(0)), x);
  return where(isZero(x), x, where(hasSign(x), kNan, ofPositive));
}

/// A positive denormal has a finite result.
HWY_INLINE Floats inverseRoot(const Chip& chip, Floats x, Floats y) {
  const Floats ofFinite = where(isZeroOrDenormal(x), roughInverseRoot(x), y);
  const Floats ofPositive = where(x < kInfinity, ofFinite, where(IsNaN(x), chip.nan(Neg(x)), 0));
  return where(isZero(x), CopySign(splat(kInfinity), x), where(hasSign(x), kNan, ofPositive));
}

/// The chip compares bits here, so a denormal is not a whole number.
HWY_INLINE Floats roundedOutward(Floats x, Condition onItsSide) {
  const Floats whole = truncated(x);
  const Condition hasFraction = Not(conditionOf(bitsOf(whole) == bitsOf(x)));
  return where(And(onItsSide, hasFraction), CopySign(Abs(whole) + 1, x), whole);
}

/// 10^n, by the same steps on every host. No float has a digit 100 places from the point.
double powerOfTen(int64_t n) {
  double power = 1;
  for (int64_t i = 0; i < std::min<int64_t>(n < 0 ? -n : n, 100); ++i)
    power *= 10;
  return n < 0 ? 1 / power : power;
}

int64_t decimalsOf(const Command& command) { return static_cast<int32_t>(command.words[0]); }

void roundToDecimals(const Command& command) {
  const double scale = powerOfTen(decimalsOf(command));
  inDoubles(command, TW_FORMULA(Doubles, nearest(a * scale) / scale));
}

/// It multiplies by two powers of ten, each a float32. Blackhole leaves out those that are 1.
void roundToDecimalsOnChip(const Command& command) {
  const Chip chip(command);
  const int64_t decimals = decimalsOf(command);
  const Floats scale = splat(static_cast<float>(powerOfTen(decimals)));
  const Floats inverse = splat(static_cast<float>(powerOfTen(-decimals)));
  const bool scales = chip.isWormhole || decimals != 0;
  onChip(command, Rounding::Truncate,
         TW_FORMULA(Floats,
                    scales ? chip.product(inverse, nearest(chip.product(a, scale))) : nearest(a)));
}

constexpr Kernel kTimesScalar = IN_FLOATS(a * p);
constexpr Kernel kTimesScalarOnChip = ON_CHIP(Truncate, chip.product(a, p));

constexpr Definition kDefinitions[] = {
    {"add", IN_FLOATS(a + b), EITHER_ROUNDING(chip.sum(a, b))},
    {"sub", IN_FLOATS(a - b), EITHER_ROUNDING(chip.difference(a, b))},
    {"rsub", IN_FLOATS(b - a), EITHER_ROUNDING(chip.difference(b, a))},
    {"mul", IN_FLOATS(a * b), ON_CHIP(Even, productOfSlots(chip, a, b))},
    {"div", IN_FLOATS(a / b), ON_CHIP(Even, quotient(chip, a, b))},
    {"remainder", IN_DOUBLES(remainder(a, b)), AMENDED(Away, where(y == 0, 0, y))},
    {"fmod", IN_DOUBLES(truncatedRemainder(a, b)), AMENDED(Away, where(y == 0, 0, y))},
    {"square", IN_FLOATS(a * a), ON_CHIP(Even, chip.product(a, a))},

    {"add_scalar", IN_FLOATS(a + p), ON_CHIP(Truncate, chip.sum(a, p))},
    {"sub_scalar", IN_FLOATS(a - p), ON_CHIP(Truncate, chip.difference(a, p))},
    {"rsub_scalar", IN_FLOATS(p - a), ON_CHIP(Even, chip.difference(p, a))},
    {"mul_scalar", kTimesScalar, kTimesScalarOnChip},
    {"div_scalar", kTimesScalar, kTimesScalarOnChip}, // The caller passes the reciprocal.

    {"recip", IN_FLOATS(1 / a), ON_CHIP(Away, Chip::reciprocal(a)),
     ON_CHIP(Truncate, chip.roughReciprocal(a))},
    {"sqrt", IN_FLOATS(Sqrt(a)), ON_CHIP(Away, root(chip, a, Sqrt(a))),
     ON_CHIP(Away, root(chip, a, a* roughInverseRoot(a)))},
    {"rsqrt", IN_FLOATS(1 / Sqrt(a)), ON_CHIP(Away, inverseRoot(chip, a, 1 / Sqrt(a))),
     ON_CHIP(Away, inverseRoot(chip, a, roughInverseRoot(a)))},

    {"floor", IN_FLOATS(where(truncated(a) > a, truncated(a) - 1, truncated(a))),
     ON_CHIP(Truncate, roundedOutward(a, hasSign(a)))},
    {"ceil", IN_FLOATS(where(truncated(a) < a, truncated(a) + 1, truncated(a))),
     ON_CHIP(Truncate, roundedOutward(a, Not(hasSign(a))))},
    {"trunc", IN_FLOATS(truncated(a)), ON_CHIP(Truncate, truncated(a))},
    {"frac", IN_FLOATS(a - truncated(a)), ON_CHIP(Truncate, chip.difference(a, truncated(a)))},
    {"round", roundToDecimals, roundToDecimalsOnChip},
};

#undef EITHER_ROUNDING

} // namespace

Definitions arithmetic() { return kDefinitions; }

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
