// Python's arithmetic, where C++ differs.
#pragma once

#include "base.h"

namespace ttlang {

/// Rounds down, as Python's // does.
template <typename A, typename B>
FORCE_INLINE auto floor_div(A a, B b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

} // namespace ttlang
