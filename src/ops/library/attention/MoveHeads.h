// The device operation that splits a wide tensor into heads, or joins them. See kernels/heads.h.
#pragma once

#include "ops/library/attention/Shared.h"
#include "ops/library/attention/kernels/heads.h"

namespace tw::ops {

/// Its arguments have been checked. Each section has one result.
struct MoveHeads {
  struct Result {
    attention::heads::Section section;
    uint32_t source; ///< Among `input_tensors`.
    Shape shape;
    MemoryConfig memory;
  };
  struct operation_attributes_t {
    uint32_t features;
    attention::heads::Plan plan;
    std::vector<Result> results;
  };
  struct tensor_args_t {
    std::vector<Tensor> input_tensors;
    OptionalTensor batch_offset;
  };
  using spec_return_value_t = std::vector<TensorSpec>;
  using tensor_return_value_t = std::vector<Tensor>;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A attributes, T tensors, std::vector<Tensor>& outputs);
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T) {}
  static std::vector<TensorSpec> compute_output_specs(A attributes, T tensors);
  static std::vector<Tensor> create_output_tensors(A attributes, T tensors);
};

} // namespace tw::ops
