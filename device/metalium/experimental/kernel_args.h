// Arguments by name. An argument is a small constant that says where its value lies, so a kernel
// reads all three kinds in one way.
#pragma once

#ifdef COMPILE_FOR_TRISC
#include "api/compute/common.h"
#else
#include "api/dataflow/dataflow_api.h"
#endif

#define TT_KERNEL static FORCE_INLINE

namespace experimental {

/// A runtime argument of this node.
template <typename T>
struct RtaArg {
  uint32_t byte_offset;
};

/// A common runtime argument.
template <typename T>
struct CrtaArg {
  uint32_t byte_offset;
};

/// A compile-time argument.
template <typename T>
struct CtaVal {
  T value;
};

template <typename T>
ALWI T get_arg(RtaArg<T> where) {
  return get_arg_val<T>(where.byte_offset / sizeof(uint32_t));
}

template <typename T>
ALWI T get_arg(CrtaArg<T> where) {
  return get_common_arg_val<T>(where.byte_offset / sizeof(uint32_t));
}

template <typename T>
ALWI constexpr T get_arg(CtaVal<T> constant) {
  return constant.value;
}

} // namespace experimental
