// What `tensor::name` is in a kernel of a ProgramSpec.
#pragma once

#include "api/tensor/tensor_accessor_args.h"

namespace binding_details {
struct LLKMetadata {};
} // namespace binding_details

namespace tensor_accessor {

/// The accessor's words begin at that compile-time argument, and the address lies so many bytes
/// into the common runtime arguments.
template <uint32_t FirstWord, uint32_t AddressOffset>
struct TensorBindingToken {
  using args_t = TensorAccessorArgs<FirstWord>;
  static constexpr args_t args{};
  static constexpr uint32_t addr_crta_offset = AddressOffset;

  constexpr explicit TensorBindingToken(binding_details::LLKMetadata) {}

  ALWI static uint32_t address() {
    return get_common_arg_val<uint32_t>(AddressOffset / sizeof(uint32_t));
  }
};

} // namespace tensor_accessor
