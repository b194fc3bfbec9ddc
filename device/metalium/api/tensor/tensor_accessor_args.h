// Decodes the words that describe where a tensor's pages are. A word of flags comes first. Each
// field after it is either among the compile-time arguments or, if its flag says so, among the
// common runtime arguments; in both lists the fields keep their order.
#pragma once

#include "tilewright/base.h"

namespace tensor_accessor {

inline constexpr size_t UNKNOWN = -1;
inline constexpr uint32_t MAX_RANK = 8;

/// An interleaved tensor has only the first. The banks are coordinates, two to a word.
enum Field : uint8_t { PageSize, Rank, BankCount, TensorShape, ShardShape, Banks, End };

inline constexpr uint32_t kAtRunTime[] = {128, 4, 8, 16, 32, 64};
/// In the bank count: each bank takes a run of shards, not every n-th.
inline constexpr uint32_t kContiguousShards = 1U << 31;

} // namespace tensor_accessor

template <size_t CompileTimeOffset, size_t CommonOffset = tensor_accessor::UNKNOWN>
class TensorAccessorArgs {
  using enum tensor_accessor::Field;
  using Field = tensor_accessor::Field;

  static constexpr uint32_t flags = get_compile_time_arg_val(CompileTimeOffset);
  static_assert(flags < 256, "the compile-time argument at this offset is not an accessor's flags");

  static constexpr bool atRunTime(uint32_t field) {
    return (flags & tensor_accessor::kAtRunTime[field]) != 0;
  }

  template <Field Which>
  ALWI constexpr uint32_t words() const {
    if constexpr (Which != PageSize && !is_sharded)
      return 0;
    else if constexpr (Which == TensorShape || Which == ShardShape)
      return get_rank();
    else if constexpr (Which == Banks)
      return (get_num_banks() + 1) / 2;
    else
      return 1;
  }

  /// The words that the fields before this one take in one of the two lists.
  template <Field Which, bool RunTime>
  ALWI constexpr uint32_t before() const {
    if constexpr (Which == PageSize) {
      return 0;
    } else {
      constexpr auto previous = static_cast<Field>(Which - 1);
      return before<previous, RunTime>() + (atRunTime(previous) == RunTime ? words<previous>() : 0);
    }
  }

public:
  static constexpr bool is_sharded = (flags & tw::abi::kAccessorSharded) != 0;
  static constexpr bool is_dram = (flags & tw::abi::kAccessorDram) != 0;
  static_assert(!is_sharded || !atRunTime(PageSize),
                "a sharded accessor cannot take its page size from the runtime arguments");

  TensorAccessorArgs() = default;
  constexpr explicit TensorAccessorArgs(uint32_t common_offset) : commonOffset(common_offset) {}

  template <Field Which>
  ALWI constexpr uint32_t word(uint32_t index = 0) const {
    if constexpr (atRunTime(Which))
      return get_common_arg_val<uint32_t>(commonOffset + before<Which, true>() + index);
    else
      return kernel_compile_time_args[CompileTimeOffset + 1 + before<Which, false>() + index];
  }

  ALWI constexpr uint32_t get_aligned_page_size() const { return word<PageSize>(); }
  ALWI constexpr uint32_t get_rank() const { return is_sharded ? word<Rank>() : 0; }
  ALWI constexpr uint32_t get_num_banks() const {
    return is_sharded ? word<BankCount>() & ~tensor_accessor::kContiguousShards : 0;
  }

  static constexpr uint32_t num_compile_time_args() {
    return 1 + TensorAccessorArgs().before<End, false>();
  }
  static constexpr uint32_t next_compile_time_args_offset() {
    return CompileTimeOffset + num_compile_time_args();
  }
  constexpr uint32_t crta_offset() const { return commonOffset; }
  ALWI constexpr uint32_t num_common_runtime_args() const { return before<End, true>(); }
  ALWI constexpr uint32_t next_common_runtime_args_offset() const {
    return commonOffset + num_common_runtime_args();
  }

private:
  uint32_t commonOffset = CommonOffset == tensor_accessor::UNKNOWN ? 0 : CommonOffset;
};
