// The arguments that the host fixed when the kernel was compiled.
#pragma once

#include "tilewright/base.h"

namespace tw {

// The leading word lets the list be empty.
inline constexpr uint32_t kCompileTimeArgs[] = {0, KERNEL_COMPILE_TIME_ARGS};

template <uint32_t Index>
constexpr uint32_t compileTimeArg() {
  static_assert(Index + 1 < sizeof(kCompileTimeArgs) / sizeof(uint32_t),
                "the host gave no compile-time argument with this index");
  return kCompileTimeArgs[Index + 1];
}

} // namespace tw

#define get_compile_time_arg_val(index) (::tw::compileTimeArg<(index)>())
