// Decodes the compile-time words that describe where an interleaved tensor's pages are.
#pragma once

#include "api/compile_time_args.h"

template <uint32_t CompileTimeOffset, uint32_t CommonRuntimeOffset = 0>
struct TensorAccessorArgs {
  static constexpr uint32_t flags = get_compile_time_arg_val(CompileTimeOffset);
  static_assert((flags & ~tw::abi::kAccessorDram) == 0, "only interleaved tensors are supported");
  static constexpr bool is_dram = (flags & tw::abi::kAccessorDram) != 0;

  static constexpr uint32_t get_aligned_page_size() {
    return get_compile_time_arg_val(CompileTimeOffset + 1);
  }
  static constexpr uint32_t next_compile_time_args_offset() {
    return CompileTimeOffset + tw::abi::kAccessorWords;
  }
  static constexpr uint32_t next_common_runtime_args_offset() { return CommonRuntimeOffset; }
};
