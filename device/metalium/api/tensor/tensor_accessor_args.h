// Decodes the compile-time words that describe where a tensor's pages are.
#pragma once

#include "api/compile_time_args.h"

template <uint32_t CompileTimeOffset, uint32_t CommonRuntimeOffset = 0>
struct TensorAccessorArgs {
  static constexpr uint32_t flags = get_compile_time_arg_val(CompileTimeOffset);
  static_assert((flags & ~(tw::abi::kAccessorDram | tw::abi::kAccessorSharded)) == 0,
                "accessors with runtime shapes are not supported");
  static constexpr bool is_sharded = (flags & tw::abi::kAccessorSharded) != 0;
  static constexpr bool is_dram = (flags & tw::abi::kAccessorDram) != 0;

  static constexpr uint32_t shard_word(uint32_t index) {
    return tw::kCompileTimeArgs[1 + CompileTimeOffset + tw::abi::kAccessorWords + index];
  }

  static constexpr uint32_t get_aligned_page_size() {
    return get_compile_time_arg_val(CompileTimeOffset + 1);
  }
  static constexpr uint32_t next_compile_time_args_offset() {
    constexpr uint32_t end = CompileTimeOffset + tw::abi::kAccessorWords;
    return is_sharded ? end + tw::abi::kShardWords + (shard_word(1) + 1) / 2 : end;
  }
  static constexpr uint32_t next_common_runtime_args_offset() { return CommonRuntimeOffset; }
};
