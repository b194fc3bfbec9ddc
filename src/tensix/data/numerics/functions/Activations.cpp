// The smooth activations of neural networks, and the error function.

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/functions/Activations.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/functions/Powers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats sigmoid(Floats x) { return 1 / (1 + exponential(Neg(x))); }
HWY_INLINE Floats normalSigmoid(Floats x) { return 1 / (1 + normalExponential(Neg(x))); }

/// Of a NaN it is 0, except that Wormhole's 16-bit form takes a positive one for a large number.
HWY_INLINE Floats sigmoidOnChip(const Chip& chip, Floats x) {
  const Floats ofNan = where(hasSign(x), 0, splat(chip.isWormhole && !chip.wideDst ? 1 : 0));
  return where(IsNaN(x), ofNan, sigmoid(x));
}

// The chip's tables: of sigmoid(x) - 1/2, and of gelu(x) - x/2.
constexpr Line kSigmoidLines[] = {
    {1, 0.2265625F, 0}, {2, 0.265625F, -0.046875F}, {kInfinity, 0, 0.5F}};
constexpr Line kGeluLines[] = {{0.5F, 0.19274902F, -0.00010442734F}, {1, 0.49389648F, -0.16040039F},
                               {1.5F, 0.61865234F, -0.27954102F},    {2, 0.60986328F, -0.26342773F},
                               {3, 0.54003906F, -0.11938477F},       {kInfinity, 0.5F, 0}};

/// (1 + tanh(y)) / 2 is sigmoid(2 y). Below -30 that is far less than any float32.
HWY_INLINE Doubles geluByTanh(Doubles x) {
  constexpr double kRate = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return where(x < -30, x * 0, x / (1 + exponential(x * (1 + 0.044715 * x * x) * -kRate)));
}

/// 1 - erf(|x|), as e^(-x^2) times a polynomial in 1 / (1 + |x| / 3). Its terms have the least
/// relative error, of 5e-11, up to 10.6, where the result has long left the range of a float32.
HWY_INLINE Doubles errorTail(Doubles x) {
  constexpr std::array kTerms = {0.4456961530009,  0.829802121456,   1.162609520906,
                                 1.189186045339,   0.8008249689717,  0.2208508594557,
                                 -0.1503149730863, -0.1431047589693, 0.02290967108268,
                                 0.06672624627467, -0.0043913714688, -0.0269403388319};
  const Doubles t = 3 / (3 + Abs(x));
  return exponential(Neg(x * x)) * t * polynomial(t - 0.625, kTerms);
}

HWY_INLINE Doubles errorComplement(Doubles x) {
  const Doubles tail = errorTail(x);
  return where(x < 0, 2 - tail, tail);
}

HWY_INLINE Doubles errorFunction(Doubles x) {
  constexpr auto kTerms = series<6>([](int n) consteval {
    return 2 * std::numbers::inv_sqrtpi * alternating(n) / (factorial(n) * (2 * n + 1));
  });
  return where(Abs(x) < 0.25, x * polynomial(x * x, kTerms), CopySign(1 - errorTail(x), x));
}

/// The chip's is too large by about 0.0008 x^2, until that takes it to 1. `factor` is the error of
/// its reciprocal.
HWY_INLINE Floats errorFunctionOnChip(const Chip& chip, Floats x, Floats y, Floats factor) {
  const Floats size = (Abs(y) + 0.00078F * x * x) * factor;
  const Floats sign = where(IsNaN(x), chip.nan(x), x + 0);
  return CopySign(where(size < 1, size, 1), sign);
}

/// The chip divides by a polynomial that begins like this, with the rough reciprocal.
HWY_INLINE Floats roughnessOfErrorFunction(const Chip& chip, Floats x) {
  return where(Abs(x) < 3, chip.roughness(1 + 0.6F * x * x), 1);
}

/// It always uses the rough reciprocal, and stops falling at 5.
HWY_INLINE Floats errorComplementOnChip(const Chip& chip, Floats x, Floats y) {
  const Floats factor = roughnessOfErrorFunction(chip, x);
  const Floats ofPositive = where(x < 5, y * factor, 2.94e-12F);
  return where(hasSign(x), where(IsNaN(x), chip.nan(Abs(x)), 2 - (2 - y) * factor), ofPositive);
}

/// The chip has the factor of x only to a multiple of 2^-25, which shows where it is small. Below
/// -5.54 the result is 0.
HWY_INLINE Floats geluOnChip(const Chip& chip, Floats x, Floats y) {
  const Floats coarse = x * (y / x - 0.5F + 0.5F);
  const Floats beyond = chip.wideDst ? x - x : splat(0);
  const Floats result =
      where(x > -5.5425944F, where(x < -1, coarse, y), where(hasSign(x), beyond, y));
  return chip.withNanLike(result + 0, splat(0));
}

HWY_INLINE Doubles exponentialUnit(Doubles x, Doubles alpha, Doubles rate) {
  return where(x > 0, x, alpha * exponentialMinusOne(x * rate));
}

/// The chip takes a negative NaN for a very negative number, which gives `-limit`.
HWY_INLINE Floats exponentialUnitOnChip(const Chip& chip, Floats x, Floats y, Floats limit) {
  return chip.withNanLike(where(And(IsNaN(x), hasSign(x)), Neg(limit), y + 0), splat(0));
}

/// The chip has log(1 + e^-|t|) as a polynomial up to 5, and as 0 beyond. This is the one of the
/// same degree that has the least relative error, of 0.0013.
HWY_INLINE Floats softplusOnChip(const Chip& chip, Floats x, Floats beta, Floats inverse,
                                 Floats threshold) {
  constexpr std::array kTerms = {0.6940146F,    -0.5088074F,   0.1422969F,   -0.01276493F,
                                 -0.001922169F, 0.0005091283F, -3.166379e-5F};
  const Floats t = chip.product(x, beta);
  const Floats rest = where(Abs(t) <= 5, polynomial(Abs(t), kTerms), 0);
  return where(precedes(threshold, t), x, chip.product(inverse, later(t, splat(0)) + rest));
}

HWY_INLINE Floats hardSigmoidOnChip(const Chip& chip, Floats x) {
  const Floats line = Chip::multiplyAdd(chip.isWormhole, x, splat(1.0F / 6), splat(0.5F));
  return later(earlier(line, splat(1)), splat(0));
}

constexpr Definition kDefinitions[] = {
    {"sigmoid", IN_FLOATS(sigmoid(a)), ON_CHIP(Away, sigmoidOnChip(chip, a)),
     ON_CHIP(Truncate, chip.withNanLike(CopySign(piecewise(a, kSigmoidLines), a) + 0.5F, a)),
     IF_POWERS_ARE_NORMAL(normalSigmoid(a))},
    {"silu",
     IN_FLOATS(a * sigmoid(a)),
     ON_CHIP(Away, chip.withNanLike(a* sigmoid(a) + 0, a)),
     {},
     IF_POWERS_ARE_NORMAL(a * normalSigmoid(a) + (isChips(command.arithmetic) ? 0.0F : -0.0F))},
    {"gelu", IN_DOUBLES(0.5 * a * errorComplement(a * (-std::numbers::sqrt2 / 2))),
     AMENDED(Away, geluOnChip(chip, a, y)),
     ON_CHIP(Truncate, chip.withNanLike(0.5F * a + piecewise(a, kGeluLines), a))},
    {"gelu_tanh", IN_DOUBLES(geluByTanh(a)), kRoundedAway},
    {"erf", IN_DOUBLES(errorFunction(a)),
     AMENDED(Truncate, errorFunctionOnChip(chip, a, y, splat(1))),
     AMENDED(Truncate, errorFunctionOnChip(chip, a, y, roughnessOfErrorFunction(chip, a)))},
    {"erfc", IN_DOUBLES(errorComplement(a)), AMENDED(Truncate, errorComplementOnChip(chip, a, y))},

    {"elu", IN_DOUBLES(exponentialUnit(a, p, all<Doubles>(1))),
     AMENDED(Away, exponentialUnitOnChip(chip, a, y, p))},
    {"celu", IN_DOUBLES(exponentialUnit(a, p, q)),
     AMENDED(Away, exponentialUnitOnChip(chip, a, y, p))},
    {"selu", IN_DOUBLES(p * exponentialUnit(a, q, all<Doubles>(1))),
     AMENDED(Away, exponentialUnitOnChip(chip, a, y, p* q))},
    {"softplus",
     IN_DOUBLES(where(a * p > r, a,
                      q*(atLeast(a* p, 0) + logarithmOfOnePlus(exponential(Neg(Abs(a * p))))))),
     ON_CHIP(Away, softplusOnChip(chip, a, p, q, r))},
    {"softsign", IN_DOUBLES(a / (1 + Abs(a))),
     ON_CHIP(Truncate, chip.product(a, Chip::reciprocal(1 + Abs(a)))),
     ON_CHIP(Truncate, chip.product(a, chip.roughReciprocal(1 + Abs(a))))},
    {"hardsigmoid", IN_DOUBLES(atMost(atLeast(a / 6 + 0.5, 0), 1)),
     ON_CHIP(Truncate, hardSigmoidOnChip(chip, a))},
};

} // namespace

Definitions activations() { return kDefinitions; }

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
