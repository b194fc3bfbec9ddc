// The types of vectors, and their arithmetic. A vector is only a number here; see vector_abi.h.
#pragma once

#include "tilewright/host.h"

#include <type_traits>
#include <utility>

#define sfpi_inline ALWI
// Tenstorrent's compiler defines these, and SFPI code asks for them.
#ifdef ARCH_BLACKHOLE
#define __riscv_xtttensixbh 1 // NOLINT(bugprone-reserved-identifier)
#else
#define __riscv_xtttensixwh 1 // NOLINT(bugprone-reserved-identifier)
#endif

namespace sfpi {

class vFloat;
class vInt;
class vUInt;

/// The base of what can be read as a vector, such as `dst_reg[0]`. It leads to the operators.
struct vPlace {};

namespace impl_ {

using Op = tw::abi::VectorOp;
using tw::abi::kTakesNoRegister, tw::abi::kTakesNoTime, tw::abi::ScalarForm;

#ifdef ARCH_BLACKHOLE
inline constexpr bool kBlackhole = true;
#else
inline constexpr bool kBlackhole = false;
#endif
/// For the assertion of a template, which then fails only if that is used.
template <typename>
inline constexpr bool kOnBlackhole = kBlackhole;

/// A vector of no type.
struct sfpu_t {
  uint32_t number = 0;
};

/// An operation with its mode and flags.
struct Operation {
  ALWI constexpr Operation(Op op, uint32_t mode = 0, uint32_t flags = 0)
      : word(tw::abi::vectorOperation(op, mode, flags)) {}
  uint32_t word;
};

ALWI sfpu_t compute(Operation operation, sfpu_t a = {}, sfpu_t b = {}, sfpu_t c = {}) {
  return {tw::host::vectorCompute(operation.word, a.number, b.number, c.number)};
}

ALWI sfpu_t spread(uint32_t bits, ScalarForm otherwise = ScalarForm::Variable) {
  const ScalarForm form = __builtin_constant_p(bits) ? ScalarForm::Literal : otherwise;
  return {tw::host::vectorOfScalar(bits, static_cast<uint32_t>(form))};
}

ALWI sfpu_t immediate(uint32_t bits) {
  return {tw::host::vectorOfScalar(bits, static_cast<uint32_t>(ScalarForm::Immediate))};
}

ALWI constexpr uint32_t float_as_uint(float value) { return __builtin_bit_cast(uint32_t, value); }

/// The base of all vectors. An assignment changes only the lanes that are enabled.
class vVal {
public:
  ALWI vVal(sfpu_t value = {tw::abi::kUnsetVector}) : value(value) {}
  vVal(const vVal&) = default;
  ALWI vVal& operator=(const vVal& other) { // NOLINT(bugprone-unhandled-self-assignment)
    value.number = tw::host::vectorAssign(value.number, other.value.number);
    return *this;
  }

  ALWI sfpu_t get() const { return value; }

private:
  sfpu_t value;
};

template <typename T, typename... Bases>
concept Is = (__is_base_of(Bases, T) || ...);
template <typename T>
concept Whole = __is_integral(T) || __is_enum(T);

/// A vector whose values are known to fit a narrower type.
template <typename Wider, int Bits>
class vNarrow : public Wider {
public:
  vNarrow() = default;
  ALWI explicit vNarrow(sfpu_t value) : Wider(value) {}
  /// From a scalar or a wider vector, on trust.
  template <typename Other>
    requires(!Is<Other, vNarrow, vPlace>)
  ALWI explicit vNarrow(Other value) : Wider(value) {}
};

} // namespace impl_

/// Scalars of 16 bits. An integer gives its bits, and a float is cut short.
class sFloat16a {
public:
  ALWI explicit sFloat16a(impl_::Whole auto bits) : bits(bits) {}
  ALWI uint32_t get() const { return bits; }

private:
  uint16_t bits;
};

class sFloat16b {
public:
  ALWI explicit sFloat16b(impl_::Whole auto bits) : bits(bits) {}
  ALWI explicit sFloat16b(float value) : bits(impl_::float_as_uint(value) >> 16) {}
  ALWI uint32_t get() const { return bits; }

private:
  uint16_t bits;
};

class vFloat : public impl_::vVal {
public:
  vFloat() = default;
  ALWI vFloat(impl_::sfpu_t value) : vVal(value) {}
  ALWI vFloat(float value) : vVal(impl_::spread(impl_::float_as_uint(value))) {}
  ALWI vFloat(sFloat16b value) : vVal(impl_::spread(value.get() << 16, impl_::ScalarForm::Half)) {}
  ALWI vFloat(sFloat16a value) : vVal(impl_::spread(widened(value.get()))) {}

private:
  /// The chip takes every exponent for an ordinary one, but the compiler knows a literal zero.
  ALWI static uint32_t widened(uint32_t half) {
    if (__builtin_constant_p(half) && half == 0)
      return 0;
    return (half & 0x8000) << 16 | (((half & 0x7FFF) << 13) + (112 << 23));
  }
};

class vUInt : public impl_::vVal {
public:
  vUInt() = default;
  ALWI vUInt(impl_::sfpu_t value) : vVal(value) {}
  ALWI vUInt(impl_::Whole auto value) : vVal(impl_::spread(static_cast<uint32_t>(value))) {}
  ALWI vUInt(const impl_::Is<vInt> auto& value) : vVal(value) {}
};

class vInt : public impl_::vVal {
public:
  vInt() = default;
  ALWI vInt(impl_::sfpu_t value) : vVal(value) {}
  ALWI vInt(impl_::Whole auto value) : vVal(impl_::spread(static_cast<uint32_t>(value))) {}
  ALWI vInt(const impl_::Is<vUInt> auto& value) : vVal(value) {}
};

using vFloat16a = impl_::vNarrow<vFloat, 11>;
using vFloat16b = impl_::vNarrow<vFloat, 8>;
using vMag = impl_::vNarrow<vUInt, 31>;
using vUInt16 = impl_::vNarrow<vMag, 16>;
using vUInt8 = impl_::vNarrow<vUInt16, 8>;

/// Integers as sign and magnitude.
class vSMag : public impl_::vVal {
public:
  vSMag() = default;
  ALWI explicit vSMag(impl_::sfpu_t value) : vVal(value) {}
  ALWI vSMag(const impl_::Is<vMag> auto& value) : vVal(value) {}
  ALWI explicit vSMag(impl_::Whole auto value)
      : vVal(impl_::spread(value < 0 ? -(value & uint32_t{INT32_MAX}) : value)) {}
};

using vSMag16 = impl_::vNarrow<vSMag, 16>;
using vSMag8 = impl_::vNarrow<vSMag16, 8>;

/// The same bits as another type.
template <impl_::Is<impl_::vVal> To>
ALWI To as(impl_::vVal value) {
  return To(value.get());
}

ALWI vFloat operator+(vFloat a) { return a; }
ALWI vFloat operator-(vFloat a) { return compute(impl_::Op::Negate, a.get()); }
ALWI vFloat operator+(vFloat a, vFloat b) { return compute(impl_::Op::Add, a.get(), b.get()); }
ALWI vFloat operator-(vFloat a, vFloat b) { return a + -b; }
ALWI vFloat operator*(vFloat a, vFloat b) { return compute(impl_::Op::Multiply, a.get(), b.get()); }
/// The scalar is the second term, wherever it is written. That shows in the sign of a NaN.
template <typename Scalar>
  requires(__is_arithmetic(Scalar))
ALWI vFloat operator+(Scalar a, vFloat b) {
  return b + vFloat(a);
}

ALWI vFloat& operator+=(vFloat& a, vFloat b) { return a = a + b; }
ALWI vFloat& operator*=(vFloat& a, vFloat b) { return a = a * b; }
/// On Wormhole this is a multiply-add of its own, so no product is fused with it.
ALWI vFloat& operator-=(vFloat& a, vFloat b) {
  if constexpr (impl_::kBlackhole)
    return a = a - b;
  else
    return a = compute(impl_::Op::MultiplyAdd, vFloat(-1.0F).get(), b.get(), a.get());
}

namespace impl_ {

/// An operator on integers needs one such operand. The other may be a scalar or a part of DST.
template <typename T>
concept Signed = Is<T, vInt> || __is_same(typename T::Holds, vInt);
template <typename T>
concept Integers = Signed<T> || Is<T, vUInt, vSMag>;
template <typename T>
concept FitsIntegers =
    Integers<T> || Whole<T> || __is_same(T, sfpu_t) || requires { T::kHoldsAnyType; };
template <typename A, typename B>
concept IntegerPair = (Integers<A> && FitsIntegers<B>) || (FitsIntegers<A> && Integers<B>);
template <typename T>
concept Unsigned = Is<T, vUInt> && !Is<T, vMag>;

template <typename A, typename B>
using SumOf = std::conditional_t<Signed<A> || (Signed<B> && !Unsigned<A>), vInt, vUInt>;
template <typename A, typename B>
using BitsOf = std::conditional_t<Is<A, vUInt, vSMag> || Is<B, vUInt, vSMag>, vUInt, vInt>;
template <typename A, typename B>
using CommonBitsOf =
    std::conditional_t<Is<A, vMag> && (Is<B, vMag> || Whole<B>), vMag, BitsOf<A, B>>;

/// `As` is the type by which a part of DST is loaded.
template <typename As, typename T>
ALWI sfpu_t lanesOf(const T& operand) {
  if constexpr (Is<T, vVal>)
    return operand.get();
  else if constexpr (Signed<T>)
    return vInt(operand).get();
  else
    return As(operand).get();
}

template <typename Result>
ALWI Result onIntegers(Op op, const auto& a, const auto& b) {
  return Result(compute(op, lanesOf<Result>(a), lanesOf<Result>(b)));
}

/// Left by the amount, or right if that is negative, or the reverse.
template <typename Amount>
ALWI sfpu_t shifted(sfpu_t value, const Amount& amount, bool reversed, bool repeatsSign) {
  sfpu_t by;
  if constexpr (Whole<Amount>)
    by = immediate(reversed ? -static_cast<uint32_t>(amount) : amount);
  else
    by = reversed ? compute(Op::IntSubtract, spread(0), lanesOf<vInt>(amount))
                  : lanesOf<vInt>(amount);
  return compute({Op::Shift, repeatsSign}, value, by);
}

} // namespace impl_

// NOLINTBEGIN(bugprone-macro-parentheses): they are operators and templates.
#define TW_INTEGER_OPERATOR(symbol, op, Result)                                                    \
  template <typename A, typename B>                                                                \
    requires impl_::IntegerPair<A, B>                                                              \
  ALWI auto operator symbol(A a, B b) {                                                            \
    return impl_::onIntegers<impl_::Result<A, B>>(impl_::Op::op, a, b);                            \
  }
TW_INTEGER_OPERATOR(+, IntAdd, SumOf)
TW_INTEGER_OPERATOR(-, IntSubtract, SumOf)
TW_INTEGER_OPERATOR(&, And, CommonBitsOf)
TW_INTEGER_OPERATOR(|, Or, BitsOf)
TW_INTEGER_OPERATOR(^, Xor, BitsOf)
#undef TW_INTEGER_OPERATOR

template <impl_::Integers A>
ALWI impl_::BitsOf<A, A> operator<<(A a, impl_::FitsIntegers auto amount) {
  return shifted(impl_::lanesOf<vInt>(a), amount, false, false);
}

template <impl_::Integers A>
ALWI auto operator>>(A a, impl_::FitsIntegers auto amount) {
  static_assert(impl_::kBlackhole || !impl_::Signed<A>,
                "Wormhole cannot shift a vInt right; shift a vUInt");
  using Result = impl_::CommonBitsOf<A, int>;
  return Result(shifted(impl_::lanesOf<vInt>(a), amount, true, impl_::Signed<A>));
}

#define TW_INTEGER_ASSIGNMENT(symbol)                                                              \
  template <impl_::Is<vInt, vUInt> A>                                                              \
  ALWI A& operator symbol## = (A & a, impl_::FitsIntegers auto b) {                                \
    return a = as<A>(a symbol b);                                                                  \
  }
TW_INTEGER_ASSIGNMENT(+)
TW_INTEGER_ASSIGNMENT(-)
TW_INTEGER_ASSIGNMENT(&)
TW_INTEGER_ASSIGNMENT(|)
TW_INTEGER_ASSIGNMENT(^)
TW_INTEGER_ASSIGNMENT(<<)
TW_INTEGER_ASSIGNMENT(>>)
#undef TW_INTEGER_ASSIGNMENT
// NOLINTEND(bugprone-macro-parentheses)

template <impl_::Integers A>
ALWI impl_::BitsOf<A, A> operator+(A a) {
  return impl_::lanesOf<vInt>(a);
}
template <impl_::Integers A>
ALWI auto operator-(A a) {
  return 0 - a;
}
template <impl_::Integers A>
ALWI impl_::BitsOf<A, A> operator~(A a) {
  return compute(impl_::Op::Not, impl_::lanesOf<vInt>(a));
}

template <impl_::Is<vFloat, vInt, vUInt> A>
ALWI A operator++(A& a) {
  a += 1;
  return a;
}
template <impl_::Is<vFloat, vInt, vUInt> A>
ALWI A operator--(A& a) {
  a -= 1;
  return a;
}
template <impl_::Is<vFloat, vInt, vUInt> A>
ALWI A operator++(A& a, int) {
  const A before = a;
  ++a;
  return before;
}
template <impl_::Is<vFloat, vInt, vUInt> A>
ALWI A operator--(A& a, int) {
  const A before = a;
  --a;
  return before;
}

} // namespace sfpi

/// A multiply-add that the compiler leaves as it is written.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
#define __builtin_rvtt_sfpmad(a, b, c, mode)                                                       \
  ::sfpi::impl_::compute({::sfpi::impl_::Op::MultiplyAdd, (mode) & 3U}, a, b, c)
