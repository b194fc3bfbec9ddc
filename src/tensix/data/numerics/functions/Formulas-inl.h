// What lets SIMD code read as a formula: operators that mix vectors with numbers, and the few
// operations whose bits would otherwise depend on the instruction set.
//
// Those are the fused multiply-add, which is never used, and the minimum, maximum, rounding and
// `!=` of floats, which treat NaNs or zeros in several ways.

#if defined(TW_SIMD_FORMULAS) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_FORMULAS
#undef TW_SIMD_FORMULAS
#else
#define TW_SIMD_FORMULAS
#endif

#include "tensix/data/numerics/Lanes-inl.h"

#include <array>
#include <concepts>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {

using namespace tensix::HWY_NAMESPACE;

using DoubleTag = hn::CappedTag<double, kFaceSide / 2>;
using Doubles = hn::Vec<DoubleTag>;
using Ints = hn::Vec<IntTag>;
using Condition = hn::Mask<FloatTag>;

template <typename V>
concept Vector = requires { typename hn::DFromV<V>; };
template <Vector V>
using Number = hn::TFromV<V>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr uint32_t kSignBit = 0x80000000;
inline constexpr uint32_t kExponentBits = 0x7F800000;
inline constexpr uint32_t kFractionBits = 0x007FFFFF;
inline constexpr uint32_t kBFloat16Bits = 0xFFFF0000;

/// A number in every lane; a vector stays as it is.
template <Vector V, typename T>
HWY_INLINE V all(T value) {
  if constexpr (std::same_as<T, V>)
    return value;
  else
    return hn::Set(hn::DFromV<V>(), static_cast<Number<V>>(value));
}

// NOLINTBEGIN(bugprone-macro-parentheses): `op` is an operator.
#define TW_WITH_NUMBERS(op)                                                                        \
  template <Vector V>                                                                              \
  HWY_INLINE auto operator op(V a, Number<V> b) {                                                  \
    return a op all<V>(b);                                                                         \
  }                                                                                                \
  template <Vector V>                                                                              \
  HWY_INLINE auto operator op(Number<V> a, V b) {                                                  \
    return all<V>(a) op b;                                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
TW_WITH_NUMBERS(+) TW_WITH_NUMBERS(-) TW_WITH_NUMBERS(*) TW_WITH_NUMBERS(/)
TW_WITH_NUMBERS(&) TW_WITH_NUMBERS(|) TW_WITH_NUMBERS(^)
TW_WITH_NUMBERS(<) TW_WITH_NUMBERS(>) TW_WITH_NUMBERS(<=) TW_WITH_NUMBERS(>=) TW_WITH_NUMBERS(==)
#undef TW_WITH_NUMBERS

using hn::Abs, hn::And, hn::CopySign, hn::IsNaN, hn::Neg, hn::Not, hn::Or, hn::Sqrt;
// clang-format on

/// One of the two choices may be a number. The condition may come from any lanes of their width.
template <typename Mask, typename A, typename B>
HWY_INLINE auto where(Mask condition, A ifTrue, B ifFalse) {
  using V = std::conditional_t<Vector<A>, A, B>;
  return hn::IfThenElse(hn::RebindMask(hn::DFromV<V>(), condition), all<V>(ifTrue),
                        all<V>(ifFalse));
}

/// These keep a NaN in `x`.
template <Vector V, typename Limit>
HWY_INLINE V atLeast(V x, Limit limit) {
  return where(x < all<V>(limit), limit, x);
}
template <Vector V, typename Limit>
HWY_INLINE V atMost(V x, Limit limit) {
  return where(x > all<V>(limit), limit, x);
}

HWY_INLINE Ints intsOf(Words bits) { return hn::BitCast(IntTag(), bits); }
HWY_INLINE Words wordsOf(Ints value) { return hn::BitCast(WordTag(), value); }

template <typename Mask>
HWY_INLINE Condition conditionOf(Mask mask) {
  return hn::RebindMask(FloatTag(), mask);
}
HWY_INLINE Condition everywhereIf(bool holds) { return splat(holds ? 1 : 0) > 0; }

// These look at bits, so they tell -0 and denormals from 0, and see the sign of a NaN.
HWY_INLINE Condition hasSign(Floats x) { return conditionOf(intsOf(bitsOf(x)) < 0); }
HWY_INLINE Condition hasNoBits(Floats x, uint32_t among = kAllBits) {
  return conditionOf((bitsOf(x) & among) == 0);
}
HWY_INLINE Condition isZero(Floats x) { return hasNoBits(x, ~kSignBit); }
HWY_INLINE Condition isZeroOrDenormal(Floats x) { return hasNoBits(x, kExponentBits); }

/// From 1 up to 2, whatever the exponent.
HWY_INLINE Floats significandOf(Floats x) {
  return floatsOf((bitsOf(x) & kFractionBits) | bitsOf(splat(1)));
}

/// The nearest whole number, and the even one of two.
template <Vector V>
HWY_INLINE V nearest(V x) {
  constexpr Number<V> kWhole = 1 / std::numeric_limits<Number<V>>::epsilon();
  return where(Abs(x) < kWhole, CopySign(Abs(x) + kWhole - kWhole, x), x);
}

template <Vector V>
HWY_INLINE V truncated(V x) {
  const V near = nearest(x);
  return where(Abs(near) > Abs(x), CopySign(Abs(near) - 1, x), near);
}

/// The constant term is first. The even and odd terms are two chains, which run abreast.
template <Vector V, size_t Count>
HWY_INLINE V polynomial(V x, const std::array<Number<V>, Count>& terms) {
  const V square = x * x;
  const auto chain = [&](size_t last) HWY_ATTR {
    V sum = all<V>(terms[last]);
#pragma unroll
    for (; last >= 2; last -= 2)
      sum = sum * square + terms[last - 2];
    return sum;
  };
  return chain(Count - 1 - (Count - 1) % 2) + x * chain(Count - 1 - Count % 2);
}

/// The first terms of a power series, from the formula for the n-th.
template <size_t Count, typename Term>
consteval std::array<double, Count> series(Term term) {
  std::array<double, Count> terms = {};
  for (size_t n = 0; n < Count; ++n)
    terms[n] = term(static_cast<int>(n));
  return terms;
}
consteval double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
consteval double alternating(int n) { return n % 2 == 0 ? 1 : -1; }

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
