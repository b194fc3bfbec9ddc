// Comparisons, and the statements that enable lanes by them.
#pragma once

#include "tilewright/sfpi/vectors.h"

namespace sfpi {

/// The lanes in which something holds.
class vBool {
public:
  ALWI explicit vBool(impl_::sfpu_t mask) : mask(mask) {}
  /// Those that are not zero.
  ALWI vBool(impl_::Integers auto value);

  ALWI impl_::sfpu_t get() const { return mask; }

private:
  impl_::sfpu_t mask;
};

namespace impl_ {

using tw::abi::Comparison, tw::abi::ConditionStep;

ALWI vBool compare(Comparison comparison, sfpu_t a, sfpu_t b) {
  return vBool(
      sfpu_t{tw::host::vectorCompare(static_cast<uint32_t>(comparison), a.number, b.number)});
}

/// Metalium's compiler no longer compares a signed operand with an unsigned one.
template <typename A, typename B>
concept MixesSigns = Signed<A> && (Unsigned<B> || (__is_unsigned(B) && sizeof(B) == 4));

/// The conditions of one statement, from its `v_if` or `v_block` to its end.
class Conditions {
public:
  ALWI void push() {
    ++depth;
    take(ConditionStep::Push);
  }
  ALWI static void narrow(vBool lanes) { take(ConditionStep::Narrow, lanes.get().number); }
  ALWI static void invert() { take(ConditionStep::Invert); }
  ALWI void end() const { take(ConditionStep::Pop, depth); }

private:
  ALWI static void take(ConditionStep step, uint32_t operand = 0) {
    tw::host::vectorCondition(static_cast<uint32_t>(step), operand);
  }

  uint32_t depth = 0;
};

} // namespace impl_

ALWI vBool operator!(vBool a) {
  using namespace impl_;
  return vBool(compute({Op::Not, 0, kTakesNoTime | kTakesNoRegister}, a.get()));
}
ALWI vBool operator&&(vBool a, vBool b) {
  using namespace impl_;
  return vBool(compute({Op::And, 0, kTakesNoTime | kTakesNoRegister}, a.get(), b.get()));
}
ALWI vBool operator||(vBool a, vBool b) {
  using namespace impl_;
  return vBool(compute({Op::Or, 0, kTakesNoRegister}, a.get(), b.get()));
}

/// A promise that the integers compared differ by less than 2^31, which every comparison assumes.
ALWI vBool nearby(vBool lanes) { return lanes; }

// Each is "equal" or "less" of the operands in some order, or the opposite of that.
// NOLINTBEGIN(bugprone-macro-parentheses): they are operators.
#define TW_COMPARISON(symbol, onFloats, onIntegers, first, second, opposite)                       \
  ALWI vBool operator symbol(vFloat a, vFloat b) {                                                 \
    return opposite impl_::compare(impl_::Comparison::onFloats, first.get(), second.get());        \
  }                                                                                                \
  template <typename A, typename B>                                                                \
    requires(impl_::IntegerPair<A, B> && !impl_::MixesSigns<A, B>)                                 \
  ALWI vBool operator symbol(A left, B right) {                                                    \
    const impl_::sfpu_t a = impl_::lanesOf<impl_::BitsOf<A, B>>(left);                             \
    const impl_::sfpu_t b = impl_::lanesOf<impl_::BitsOf<A, B>>(right);                            \
    return opposite impl_::compare(impl_::Comparison::onIntegers, first, second);                  \
  }                                                                                                \
  template <typename A, typename B>                                                                \
    requires impl_::MixesSigns<A, B>                                                               \
  TW_REMOVED("a comparison of two signed or two unsigned operands")                                \
  ALWI vBool operator symbol(A left, B right) {                                                    \
    return left symbol vInt(right);                                                                \
  }
TW_COMPARISON(==, Equal, Equal, a, b, )
TW_COMPARISON(!=, Equal, Equal, a, b, !)
TW_COMPARISON(<, FloatLess, IntLess, a, b, )
TW_COMPARISON(>=, FloatLess, IntLess, a, b, !)
TW_COMPARISON(>, FloatLess, IntLess, b, a, )
TW_COMPARISON(<=, FloatLess, IntLess, b, a, !)
#undef TW_COMPARISON
// NOLINTEND(bugprone-macro-parentheses)

/// A scalar is first put into sign and magnitude.
template <impl_::Whole Scalar>
ALWI vBool operator==(vSMag a, Scalar b) {
  return a == vSMag(b);
}
template <impl_::Whole Scalar>
ALWI vBool operator!=(vSMag a, Scalar b) {
  return a != vSMag(b);
}

ALWI vBool::vBool(impl_::Integers auto value) : vBool(value != 0) {}

} // namespace sfpi

#ifdef ARCH_BLACKHOLE
/// All ones where `a` is greater than `b`. The other modes set flags, which `v_if` does here.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
#define __builtin_rvtt_sfpgt(a, b, mode)                                                           \
  ({                                                                                               \
    static_assert((mode) == 8, "Tilewright implements only mode 8 of __builtin_rvtt_sfpgt");       \
    ::sfpi::impl_::compare(::sfpi::impl_::Comparison::FloatLess, b, a).get();                      \
  })
#endif

// clang-format off
#define v_block { ::sfpi::impl_::Conditions tw_conditions; tw_conditions.push();
#define v_and(...) tw_conditions.narrow(__VA_ARGS__);
#define v_endblock tw_conditions.end(); }
#define v_if(...) v_block v_and(__VA_ARGS__) {
#define v_else } tw_conditions.invert(); {
#define v_elseif(...) } tw_conditions.invert(); tw_conditions.push(); v_and(__VA_ARGS__) {
#define v_endif } v_endblock
// clang-format on
