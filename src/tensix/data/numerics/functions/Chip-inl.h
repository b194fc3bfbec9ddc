// What the chip's vector unit does otherwise than IEEE 754: its sums, products and reciprocals, its
// order of numbers, and the ways in which a result reaches DST.

#if defined(TW_SIMD_FUNCTIONS_CHIP) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_FUNCTIONS_CHIP
#undef TW_SIMD_FUNCTIONS_CHIP
#else
#define TW_SIMD_FUNCTIONS_CHIP
#endif

#include "tensix/data/numerics/functions/Formulas-inl.h"
#include "tensix/data/numerics/vector/MultiplyAdd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {

/// How a call makes a bfloat16 for a 16-bit DST.
enum class Rounding : uint8_t {
  Truncate, ///< It leaves that to the store.
  Even,     ///< By integer arithmetic, which does not know of NaNs.
  Away,     ///< By the chip's own instruction.
};

/// Every store of a float does this, and keeps the sign.
HWY_INLINE Floats flushed(Floats x) { return where(isZeroOrDenormal(x), keepBits(x, kSignBit), x); }

HWY_INLINE Floats roundedEven(Floats x) {
  const Words odd = hn::ShiftRight<16>(bitsOf(x)) & 1;
  return floatsOf((bitsOf(x) + 0x7FFF + odd) & kBFloat16Bits);
}

/// A NaN becomes an infinity, and -0 becomes +0.
HWY_INLINE Floats roundedAway(Floats x) {
  const Words size = wordsOf(hn::Min(intsOf(bitsOf(Abs(x))), all<Ints>(kExponentBits)));
  const Words rounded = ((size + 0x8000) & kBFloat16Bits) | (bitsOf(x) & kSignBit);
  return where(isZeroOrDenormal(x), 0, floatsOf(rounded));
}

HWY_INLINE Floats narrowed(Floats x, Rounding rounding) {
  if (rounding == Rounding::Away)
    return roundedAway(x);
  return flushed(rounding == Rounding::Even ? roundedEven(x) : keepBits(x, kBFloat16Bits));
}

/// By sign and magnitude: -0 is below +0, and the NaNs lie at the two ends.
HWY_INLINE Condition precedes(Floats a, Floats b) {
  const auto rank = [](Floats x) HWY_ATTR {
    const Ints bits = intsOf(bitsOf(x));
    return bits ^ (hn::BroadcastSignBit(bits) & INT32_MAX);
  };
  return conditionOf(rank(a) < rank(b));
}
HWY_INLINE Floats later(Floats a, Floats b) { return where(precedes(a, b), b, a); }
HWY_INLINE Floats earlier(Floats a, Floats b) { return where(precedes(b, a), b, a); }

/// A piece of the chip's tables, which holds for magnitudes below `end`.
struct Line {
  float end;
  float slope;
  float offset;
};

/// Of |x|. The last line is also applied to an infinity, so a slope of zero gives a NaN there.
template <size_t Count>
HWY_INLINE Floats piecewise(Floats x, const Line (&lines)[Count]) {
  Floats slope = splat(lines[Count - 1].slope);
  Floats offset = splat(lines[Count - 1].offset);
#pragma unroll
  for (size_t i = Count - 1; i-- > 0;) {
    slope = where(Abs(x) < lines[i].end, lines[i].slope, slope);
    offset = where(Abs(x) < lines[i].end, lines[i].offset, offset);
  }
  return slope * Abs(x) + offset;
}

class Chip {
public:
  explicit Chip(const Command& command)
      : isWormhole(command.arithmetic == Arithmetic::Wormhole), wideDst(command.wideDst) {}

  HWY_NOINLINE static Floats multiplyAdd(bool isWormhole, Floats a, Floats b, Floats c) {
    using tensix::HWY_NAMESPACE::multiplyAdd;
    return isWormhole ? multiplyAdd<Arithmetic::Wormhole>(a, b, c)
                      : multiplyAdd<Arithmetic::Blackhole>(a, b, c);
  }

  // A lone sum or product is the host's, but for NaNs, underflow and the sign of a zero.
  HWY_INLINE Floats sum(Floats a, Floats b) const {
    const Floats result = a + b;
    if (hn::AllFalse(FloatTag(), IsNaN(result))) [[likely]]
      return withZeroSign(result);
    return multiplyAdd(isWormhole, a, splat(1), b);
  }
  HWY_INLINE Floats difference(Floats a, Floats b) const { return sum(Neg(b), a); }
  HWY_INLINE Floats product(Floats a, Floats b) const {
    const Floats result = a * b;
    if (hn::AllTrue(FloatTag(), Abs(result) > 0)) [[likely]]
      return result;
    if (hn::AllTrue(FloatTag(), Or(Abs(result) > 0, And(result == 0, Or(a == 0, b == 0)))))
      return result + 0;
    return multiplyAdd(isWormhole, a, b, splat(0));
  }

  /// Wormhole's arithmetic never gives -0.
  HWY_INLINE Floats withZeroSign(Floats x) const { return x + (isWormhole ? 0.0F : -0.0F); }

  /// What arithmetic gives for a NaN. Only Wormhole's has a sign, which is that of `like`.
  HWY_INLINE Floats nan(Floats like) const {
    return floatsOf((bitsOf(like) & (isWormhole ? kSignBit : 0)) |
                    (kExponentBits | (isWormhole ? 1 : 0x400000)));
  }
  HWY_INLINE Floats withNanLike(Floats x, Floats like) const {
    return where(IsNaN(x), nan(like), x);
  }
  /// The NaNs that count as very negative once arithmetic has touched them.
  HWY_INLINE Condition staysNegativeNan(Floats x) const { return And(IsNaN(x), hasSign(nan(x))); }

  /// There is no divider. The software takes everything from 2^126 up for infinite, also a NaN.
  HWY_INLINE static Floats reciprocal(Floats x) {
    return where(Abs(x) < 0x1p126F, 1 / x, keepBits(x, kSignBit));
  }

  /// The fast approximation of 1 / x, for x from 1 up to 2. Blackhole has a table of 7 bits.
  /// Wormhole's error is that of the best parabola, squared by a step of Newton's method.
  HWY_INLINE Floats roughReciprocalOfSignificand(Floats x) const {
    if (!isWormhole)
      return roundedEven(1 / floatsOf((bitsOf(x) & kBFloat16Bits) | 0x8000));
    const Floats t = 2 * x - 3;
    const Floats error = (4 * t * t - 3) * t * (1.0F / 99);
    return (1 - error * error) / x;
  }
  HWY_INLINE Floats roughReciprocal(Floats x) const {
    const Floats scale = reciprocal(keepBits(x, ~kFractionBits));
    return roughReciprocalOfSignificand(significandOf(x)) * scale;
  }
  /// The ratio of that to the true reciprocal.
  HWY_INLINE Floats roughness(Floats x) const {
    return roughReciprocalOfSignificand(significandOf(x)) * significandOf(x);
  }

  HWY_INLINE Floats stored(Floats x, Rounding rounding) const {
    return wideDst ? flushed(x) : narrowed(x, rounding);
  }

  const bool isWormhole;
  const bool wideDst;
};

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
