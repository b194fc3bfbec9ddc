// Powers and logarithms of e, from which most other functions are made. The forms for doubles are
// good to about 40 bits, so that a float32 that is made from a few of them is almost always the
// nearest.

#if defined(TW_SIMD_POWERS) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_POWERS
#undef TW_SIMD_POWERS
#else
#define TW_SIMD_POWERS
#endif

#include "tensix/data/numerics/functions/Definition-inl.h"

#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {

using std::numbers::ln2, std::numbers::log2e;
using DoubleBitsTag = hn::RebindToUnsigned<DoubleTag>;

/// Within about one unit in the last place, if the power is a normal number.
HWY_INLINE Floats normalExponential(Floats x) {
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  constexpr float kShift = 0x1.8p23F;
  constexpr float kUpperLn2 = 0x1.62Ep-1F; // Its product with n is exact.
  const Floats shifted = x * log2e + kShift;
  const Floats n = shifted - kShift;
  const Floats r = x - n * kUpperLn2 - n * (ln2 - kUpperLn2);
  // These terms have the least relative error, of 3e-9.
  const Floats rest =
      polynomial(r, std::array{0.49999994F, 0.16666521F, 0.04166839F, 0.008368738F, 0.001381457F});
  return floatsOf(bitsOf(r * r * rest + r + 1) + hn::ShiftLeft<23>(bitsOf(shifted)));
}

HWY_INLINE Floats exponential(Floats x) {
  return where(x < -87.33654F, 0, where(x <= 88.72283F, normalExponential(x), x + kInfinity));
}

/// The shortcut of a function that is made from e^a or e^-a, and that the chip rounds away. In most
/// tiles all those powers are normal, and then no result needs a second look.
template <typename Formula>
HWY_INLINE bool ifPowersAreNormal(const Command& command, Formula formula) {
  Ints largest = all<Ints>(0);
  forEachVector([&](size_t i) HWY_ATTR {
    largest = hn::Max(largest, intsOf(bitsOf(Abs(Float32Tile{command.a}(i)))));
  });
  if (!hn::AllTrue(FloatTag(), floatsOf(wordsOf(largest)) < 80))
    return false;
  // The power is one long chain of steps already, so the rounding is a pass of its own.
  fillSlot(command, boundToFloats(command, formula));
  if (command.wideDst)
    return true;
  const Float32Tile result = {command.out};
  if (isChips(command.arithmetic))
    fillSlot(command, [&](size_t i) HWY_ATTR {
      return floatsOf((bitsOf(result(i)) + 0x8000) & kBFloat16Bits);
    });
  else
    fillSlot(command, [&](size_t i) HWY_ATTR { return roundedEven(result(i)); });
  return true;
}

/// e^x as `scale * (1 + rest)`, where `scale` is a power of two. It stays finite and above zero.
struct SplitPower {
  Doubles scale;
  Doubles rest;
};

HWY_INLINE SplitPower splitPower(Doubles x) {
  constexpr double kShift = 0x1.8p52 + 1023; // It leaves a biased exponent in the low bits.
  constexpr auto kTerms = series<10>([](int n) consteval { return 1 / factorial(n + 1); });
  x = atMost(atLeast(x, -700), 700);
  const Doubles shifted = x * log2e + kShift;
  const Doubles r = x - (shifted - kShift) * ln2;
  return {hn::BitCast(DoubleTag(), hn::ShiftLeft<52>(hn::BitCast(DoubleBitsTag(), shifted))),
          r * polynomial(r, kTerms)};
}

HWY_INLINE Doubles exponential(Doubles x) {
  const auto [scale, rest] = splitPower(x);
  return scale * (1 + rest);
}

HWY_INLINE Doubles exponentialMinusOne(Doubles x) {
  const auto [scale, rest] = splitPower(x);
  return CopySign(scale * rest + (scale - 1), x);
}

HWY_INLINE Doubles logarithm(Doubles x) {
  // x = 2^n m, with m within a factor of sqrt(2) of 1, and log(m) = 2 atanh((m - 1) / (m + 1)).
  constexpr auto kOne = std::bit_cast<uint64_t>(1.0);
  constexpr auto kLeast = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
  constexpr auto kTerms = series<8>([](int n) consteval { return 2.0 / (2 * n + 1); });
  const auto bits = hn::BitCast(DoubleBitsTag(), x);
  const auto biased = hn::ShiftRight<52>(bits + (kOne - kLeast));
  const Doubles m = hn::BitCast(DoubleTag(), bits + kOne - hn::ShiftLeft<52>(biased));
  const Doubles n =
      hn::BitCast(DoubleTag(), biased | std::bit_cast<uint64_t>(0x1p52)) - (0x1p52 + 1023);
  const Doubles s = (m - 1) / (m + 1);
  const Doubles finite = where(x < kInfinity, n * ln2 + s * polynomial(s * s, kTerms), x);
  return where(x == 0, -kInfinity, where(x < 0, kNan, finite));
}

/// log(1 + x).
HWY_INLINE Doubles logarithmOfOnePlus(Doubles x) {
  // Below the limit the sum would lose too much of x, and three terms are enough.
  return where(Abs(x) < 0x1p-14, x * (1 - x * (0.5 - x * (1.0 / 3))), logarithm(1 + x));
}

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define IF_POWERS_ARE_NORMAL(...)                                                                  \
  [](const Command& command)                                                                       \
      HWY_ATTR { return ifPowersAreNormal(command, TW_FORMULA(Floats, __VA_ARGS__)); }

#endif
