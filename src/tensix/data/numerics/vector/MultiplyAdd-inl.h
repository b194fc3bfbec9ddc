// The vector unit's multiply-add, by which it does all addition and multiplication.
//
// It is partly fused. Each of the two terms, the product and the addend, is cut to a multiple of
// one unit: 2^-26 of the larger of their powers of two, where the product's is that of its factors.
// A term that loses bits is made odd, unless nothing is left of it. The terms are then added
// exactly, and rounded once, to nearest even. So they fit 32-bit integers, and the host's
// conversion to float does the rounding.
//
// The calling thread must hold a `host::FlushDenormals`.

#if defined(TW_SIMD_MULTIPLY_ADD) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_MULTIPLY_ADD
#undef TW_SIMD_MULTIPLY_ADD
#else
#define TW_SIMD_MULTIPLY_ADD
#endif

#include "tensix/data/numerics/Lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::HWY_NAMESPACE {
namespace partly_fused {

using Ints = hn::Vec<IntTag>;

inline constexpr int32_t kSign = INT32_MIN;
inline constexpr int32_t kInfinity = 0x7F800000;
inline constexpr int32_t kFraction = 0x007FFFFF;
inline constexpr int32_t kLeastNormal = 0x00800000;
inline constexpr int32_t kBias = 127;
inline constexpr int32_t kUnitBits = 26;

HWY_INLINE Ints all(int32_t value) { return hn::Set(IntTag(), value); }
HWY_INLINE Ints intsOf(Floats value) { return hn::BitCast(IntTag(), value); }
HWY_INLINE Ints magnitudeOf(Ints x) { return hn::And(x, all(INT32_MAX)); }
HWY_INLINE Ints exponentOf(Ints x) { return hn::ShiftRight<23>(magnitudeOf(x)); }
HWY_INLINE Ints significandOf(Ints x) {
  return hn::Or(hn::And(x, all(kFraction)), all(kLeastNormal));
}

/// The product of two significands in its own units. The host's float product gives the upper bits
/// but for a small error, and its integer product gives the lower bits, which settle that.
HWY_INLINE Ints productOf(Ints a, Ints b) {
  const auto scaled = [](Ints x) HWY_ATTR {
    const Ints power = all((kBias + kUnitBits / 2) << 23);
    return hn::BitCast(FloatTag(), hn::Or(hn::And(x, all(kFraction)), power));
  };
  const Ints near = hn::ConvertTo(IntTag(), hn::Mul(scaled(a), scaled(b)));
  const Ints low = hn::Mul(significandOf(a), significandOf(b));
  const Ints error = hn::ShiftRight<20>(hn::Sub(low, hn::ShiftLeft<20>(near)));
  return hn::Or(hn::Add(near, error), hn::Min(hn::And(low, all(0xFFFFF)), all(1)));
}

/// A term in units that are 2^`steps` times its own, negated if `sign` is negative.
HWY_INLINE Ints inLargerUnits(Ints term, Ints steps, Ints sign) {
  steps = hn::Min(steps, all(31));
  const Ints kept = hn::Shr(term, steps);
  const Ints lost = hn::Sub(term, hn::Shl(kept, steps));
  const Ints odd = hn::Or(kept, hn::Min(hn::Min(lost, kept), all(1)));
  const Ints negative = hn::BroadcastSignBit(sign);
  return hn::Sub(hn::Xor(odd, negative), negative);
}

/// Blackhole rounds a sum that is too small as if it lay just below the least normal number, with
/// one bit fewer. So it rises to that number if its first 24 bits are ones.
HWY_INLINE Ints tooSmallOnBlackhole(Ints size) {
  const Ints rounded = intsOf(hn::ConvertTo(FloatTag(), size));
  const auto carried = hn::Lt(size, hn::ConvertTo(IntTag(), hn::BitCast(FloatTag(), rounded)));
  const Ints cut = hn::IfThenElse(carried, hn::Sub(rounded, all(1)), rounded);
  return hn::IfThenElseZero(hn::Eq(hn::And(cut, all(kFraction)), all(kFraction)),
                            all(kLeastNormal));
}

/// Puts infinities and NaNs into a `result` that has taken 255 for an ordinary exponent. A product
/// is infinite as soon as the exponents of its factors say so, whatever the addend.
template <Arithmetic Chip>
HWY_INLINE Ints withSpecialValues(Ints a, Ints b, Ints c, Ints result) {
  const Ints infinity = all(kInfinity);
  const Ints larger = hn::Max(magnitudeOf(a), magnitudeOf(b));
  const auto hasZero = hn::Lt(hn::Min(magnitudeOf(a), magnitudeOf(b)), all(kLeastNormal));
  const auto hasInfinity = hn::Gt(larger, all(kInfinity - 1));
  const auto overflows =
      hn::Or(hasInfinity, hn::Gt(hn::Add(exponentOf(a), exponentOf(b)), all(254 + kBias)));
  const Ints sign = hn::And(hn::Xor(a, b), all(kSign));
  const auto opposed = hn::Eq(c, hn::Xor(sign, all(kSign | kInfinity)));
  const auto invalid =
      hn::Or(hn::Or(hn::Gt(larger, infinity), hn::And(hasInfinity, hasZero)),
             hn::And(opposed, Chip == Arithmetic::Wormhole ? overflows : hasInfinity));

  Ints special = hn::IfThenElse(overflows, hn::Or(sign, infinity), result);
  special = hn::IfThenElse(hn::Eq(magnitudeOf(c), infinity), c, special);
  Ints nan = all(0x7FC00000);
  if constexpr (Chip == Arithmetic::Wormhole) // The sum's own bits show through.
    nan = hn::Or3(hn::IfThenElse(invalid, sign, hn::And(c, all(kSign))), magnitudeOf(result),
                  all(kInfinity | 1));
  return hn::IfThenElse(hn::Or(invalid, hn::Gt(magnitudeOf(c), infinity)), nan, special);
}

/// Whether the host's rounding of a lone sum or product is surely the chip's.
HWY_INLINE bool isOrdinary(Floats result) {
  const Words above = hn::Sub(bitsOf(hn::Abs(result)), word(2 * kLeastNormal));
  return hn::AllTrue(WordTag(), hn::Lt(above, word(kInfinity - 2 * kLeastNormal)));
}

} // namespace partly_fused

/// `x * y + z` with the bits of `Chip`, which is Wormhole or Blackhole.
template <Arithmetic Chip>
HWY_INLINE Floats multiplyAdd(Floats x, Floats y, Floats z) {
  using namespace partly_fused;
  static_assert(isChips(Chip));
  const Ints a = intsOf(x);
  const Ints b = intsOf(y);
  const Ints c = intsOf(z);
  const Ints zero = all(0);

  const Ints powers = hn::Sub(hn::Add(exponentOf(a), exponentOf(b)), all(kBias));
  const auto vanishes =
      hn::Or(hn::Eq(hn::Min(exponentOf(a), exponentOf(b)), zero), hn::Lt(powers, zero));
  const Ints ofProduct = hn::IfThenZeroElse(vanishes, hn::Min(powers, all(255)));
  const Ints ofAddend = exponentOf(c);
  const Ints larger = hn::Max(ofProduct, ofAddend);
  const Ints product = hn::IfThenZeroElse(vanishes, productOf(a, b));
  const Ints addend =
      hn::IfThenZeroElse(hn::Eq(ofAddend, zero), hn::ShiftLeft<kUnitBits - 23>(significandOf(c)));
  const Ints sum = hn::Add(inLargerUnits(product, hn::Sub(larger, ofProduct), hn::Xor(a, b)),
                           inLargerUnits(addend, hn::Sub(larger, ofAddend), c));

  Ints size = hn::Abs(sum);
  if constexpr (Chip == Arithmetic::Wormhole) // A sum that has grown by two bits loses its bit 1.
    size = hn::AndNot(hn::ShiftLeft<1>(hn::ShiftRight<kUnitBits + 2>(size)), size);
  const Ints rounded = intsOf(hn::ConvertTo(FloatTag(), size));
  const Ints exponent =
      hn::Add(hn::ShiftRight<23>(rounded), hn::Sub(larger, all(kBias + kUnitBits)));
  const Ints normal = hn::Or(hn::ShiftLeft<23>(exponent), hn::And(rounded, all(kFraction)));
  const auto cancels = hn::Eq(sum, zero);
  const Ints sign = hn::And(sum, all(kSign));
  const Ints signOfZero =
      Chip == Arithmetic::Wormhole ? zero : hn::And(hn::And(hn::Xor(a, b), c), all(kSign));
  Ints result = hn::IfThenElse(cancels, signOfZero, hn::Or(sign, normal));

  const auto underflows = hn::AndNot(cancels, hn::Lt(exponent, all(1)));
  const Ints highest = hn::Max(hn::Max(exponent, larger), hn::Max(exponentOf(a), exponentOf(b)));
  if (hn::AllFalse(IntTag(), hn::Or(underflows, hn::Gt(highest, all(254))))) [[likely]]
    return hn::BitCast(FloatTag(), result);

  const Ints small = Chip == Arithmetic::Wormhole ? zero : hn::Or(sign, tooSmallOnBlackhole(size));
  result = hn::IfThenElse(underflows, small, result);
  result = hn::IfThenElse(hn::Gt(exponent, all(254)), hn::Or(sign, all(kInfinity)), result);
  return hn::BitCast(FloatTag(), withSpecialValues<Chip>(a, b, c, result));
}

/// `x * 1 + y`. Where both are NaNs, or opposite infinities, Wormhole gives the sign of `x`.
template <Arithmetic Chip>
HWY_INLINE Floats vectorAdd(Floats x, Floats y) {
  const Floats sum = hn::Add(x, y);
  return partly_fused::isOrdinary(sum) ? sum : multiplyAdd<Chip>(x, splat(1), y);
}

/// `x * y + 0`.
template <Arithmetic Chip>
HWY_INLINE Floats vectorMultiply(Floats x, Floats y) {
  const Floats product = hn::Mul(x, y);
  return partly_fused::isOrdinary(product) ? product : multiplyAdd<Chip>(x, y, splat(0));
}

} // namespace tw::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
