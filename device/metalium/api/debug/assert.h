// ASSERT is always on here. When its condition is a comparison of integers, the fault also gives
// the left-hand value.
#pragma once

#include "tilewright/base.h"

namespace tw {

struct Comparison {
  bool holds;
  uint32_t value;

  ALWI constexpr operator bool() const { return holds; }
};

template <typename T>
struct Operand {
  T value;

  ALWI constexpr operator T() const { return value; }

#define TW_COMPARISON(op)                                                                          \
  template <typename U>                                                                            \
  ALWI constexpr Comparison operator op(U other) const {                                           \
    return {value op other, static_cast<uint32_t>(value)};                                         \
  }
  TW_COMPARISON(<)
  TW_COMPARISON(<=)
  TW_COMPARISON(>)
  TW_COMPARISON(>=)
  TW_COMPARISON(==)
  TW_COMPARISON(!=)
#undef TW_COMPARISON
};

/// `Capture{} <= a + b < c` groups as `(Capture{} <= a + b) < c`.
struct Capture {
  template <typename T>
  ALWI constexpr auto operator<=(T value) const {
    if constexpr (__is_integral(T) && sizeof(T) <= sizeof(uint32_t))
      return Operand<T>{value};
    else
      return value;
  }
};

ALWI constexpr void check(bool holds) {
  if (!holds)
    host::assertionFailed(false, 0);
}

ALWI constexpr void check(Comparison comparison) {
  if (!comparison.holds)
    host::assertionFailed(true, comparison.value);
}

} // namespace tw

// The condition must stay open to be taken apart.
// NOLINTNEXTLINE(bugprone-macro-parentheses,bugprone-chained-comparison)
#define ASSERT(condition, ...) ::tw::check(::tw::Capture{} <= condition)
