// The circular functions and their inverses.

#include <numbers>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/functions/Trigonometry.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/functions/Definition-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {
namespace {

using std::numbers::pi;

/// An angle as a whole number of quarter turns, and what is left, of at most an eighth of a turn.
struct Angle {
  Doubles quarters;
  Doubles rest;
};

/// Exact for a float32 of any size, after Payne and Hanek: its product with 28 bits of 2 / pi fits
/// a double, so whole turns can be dropped from each such product before they are summed.
HWY_INLINE Angle reduced(Doubles x) {
  constexpr double kTwoOverPi[] = {0xA2F9836p-28,  0xE4E4415p-56,  0x29FC275p-84, 0x7D1F534p-112,
                                   0xDDC0DB6p-140, 0x295993Cp-168, 0x439041Fp-196};
  Doubles quarters = all<Doubles>(0);
  Doubles rest = quarters;
#pragma unroll
  for (const double bits : kTwoOverPi) {
    const Doubles product = x * bits;
    rest = rest + (product - 4 * hn::Round(product * 0.25));
    const Doubles whole = rest + 0x1.8p52 - 0x1.8p52;
    quarters = quarters + whole;
    rest = rest - whole;
  }
  return {quarters, rest * (pi / 2)};
}

/// Of the angle and so many further quarter turns.
HWY_INLINE Doubles sineOf(Angle angle, double further) {
  constexpr auto kSine =
      series<7>([](int n) consteval { return alternating(n) / factorial(2 * n + 1); });
  constexpr auto kCosine =
      series<7>([](int n) consteval { return alternating(n) / factorial(2 * n); });
  const Doubles square = angle.rest * angle.rest;
  const Doubles quarters = angle.quarters + further;
  const Doubles quadrant = quarters - 4 * nearest(quarters * 0.25); // From -2 to 2.
  return where(Abs(quadrant) == 1, quadrant * polynomial(square, kCosine),
               (1 - Abs(quadrant)) * angle.rest * polynomial(square, kSine));
}

HWY_INLINE Doubles sine(Doubles x) { return where(x == 0, x, sineOf(reduced(x), 0)); }

HWY_INLINE Doubles tangent(Doubles x) {
  const Angle angle = reduced(x);
  return where(x == 0, x, sineOf(angle, 0) / sineOf(angle, 1));
}

/// Of the point (x, y), from -pi to pi.
HWY_INLINE Doubles angleOf(Doubles y, Doubles x) {
  constexpr auto kTerms = series<14>([](int n) consteval { return alternating(n) / (2 * n + 1); });
  // Two infinities make a diagonal, and two zeros lie on the axis.
  const Doubles across = atMost(atLeast(Abs(x), 0x1p-600), 0x1p600);
  const Doubles up = atMost(Abs(y), 0x1p600);
  const auto isSteep = up > across;
  const Doubles less = where(isSteep, across, up);
  const Doubles more = where(isSteep, up, across);
  // The series starts from the axis or from the diagonal, whichever is nearer.
  const auto nearDiagonal = less > more * (std::numbers::sqrt2 - 1);
  const Doubles t = where(nearDiagonal, less - more, less) / where(nearDiagonal, less + more, more);
  Doubles angle = t * polynomial(t * t, kTerms) + where(nearDiagonal, all<Doubles>(pi / 4), 0);
  angle = where(isSteep, pi / 2 - angle, angle);
  return CopySign(where(CopySign(all<Doubles>(1), x) < 0, pi - angle, angle), y);
}

/// The other side of a right triangle whose hypotenuse is 1.
HWY_INLINE Doubles otherSide(Doubles x) { return Sqrt((1 - x) * (1 + x)); }

/// The chip reduces an angle in float32. From about 2^25 up, what is left is so large that its
/// polynomial runs away, to infinity from about 2^41. Only the size of that is followed here.
HWY_INLINE Floats runaway(Floats x) {
  const Floats rest = x * 0x1p-25F;
  const Floats cube = rest * rest * rest;
  return cube * static_cast<float>(-1 / factorial(9)) * cube * cube;
}

/// The sign of Wormhole's NaN depends on the width of DST.
HWY_INLINE Floats waveOnChip(const Chip& chip, Floats x, Floats y) {
  const Floats wave = chip.withZeroSign(where(Abs(x) < 0x1p20F, y, y + runaway(x)));
  return chip.withNanLike(wave, where(hn::Xor(everywhereIf(chip.wideDst), IsNaN(x)), Neg(x), x));
}

/// Of a NaN, Wormhole's 16-bit form gives 0.
HWY_INLINE Floats tangentOnChip(const Chip& chip, Floats x, Floats y) {
  const Floats ofFinite = where(Abs(runaway(x)) < kInfinity, waveOnChip(chip, x, y), chip.nan(x));
  const Condition vanishes = And(IsNaN(x), everywhereIf(chip.isWormhole && !chip.wideDst));
  return where(Abs(x) < kInfinity, ofFinite, where(vanishes, 0, chip.nan(Neg(x))));
}

/// The fast form takes the ratio of the sides with the rough reciprocal, which turns the angle.
HWY_INLINE Floats roughAngle(const Chip& chip, Floats y, Floats x, Floats angle) {
  const Floats more = later(Abs(y), Abs(x));
  const Floats ratio = earlier(Abs(y), Abs(x)) / more;
  const Floats turn = (chip.roughness(more) - 1) * ratio / (1 + ratio * ratio);
  const Floats size = Abs(angle) + where(hn::Xor(Abs(y) > Abs(x), hasSign(x)), Neg(turn), turn);
  return where(ratio < 1, CopySign(size, angle), angle);
}

constexpr ChipKernel kWave = AMENDED(Away, waveOnChip(chip, a, y));

constexpr Definition kDefinitions[] = {
    {"sin", IN_DOUBLES(sine(a)), kWave},
    {"cos", IN_DOUBLES(sineOf(reduced(a), 1)), kWave},
    {"tan", IN_DOUBLES(tangent(a)), AMENDED(Away, tangentOnChip(chip, a, y))},
    {"asin", IN_DOUBLES(angleOf(a, otherSide(a))), kRoundedAway},
    {"acos", IN_DOUBLES(angleOf(otherSide(a), a)), kRoundedAway},
    {"atan", IN_DOUBLES(angleOf(a, all<Doubles>(1))), kRoundedAway},
    {"atan2", IN_DOUBLES(angleOf(a, b)), kRoundedAway, AMENDED(Away, roughAngle(chip, a, b, y))},
};

} // namespace

Definitions trigonometry() { return kDefinitions; }

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
