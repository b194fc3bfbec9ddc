// The device operation of ttnn.matmul and ttnn.linear.
#pragma once

#include "ops/Operation.h"
#include "ops/kits/formula/Formula.h"

namespace tw::ops {

/// Both operands have at least two axes.
struct Matmul {
  struct operation_attributes_t {
    bool transpose_b;
    formula::Term activation = formula::x.term; ///< It needs one slot.
    ComputeKernelConfig compute_kernel_config;
    Grid core_grid;
  };
  struct tensor_args_t {
    Tensor input_tensor_a;
    Tensor input_tensor_b;
    std::optional<Tensor> bias; ///< One row.
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct Multicast {
    static Program create(A attributes, T tensors, Tensor& output);
  };
  using program_factory_t = std::variant<Multicast>;

  static void validate_on_program_cache_miss(A attributes, T tensors);
  static TensorSpec compute_output_specs(A attributes, T tensors);
  static MemoryConfig default_memory_config(A, T) { return {}; }
  static bool supports_output_dtype(A attributes, T tensors, DataFormat format);
  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor& output);
};

/// Without the last two axes.
inline Shape batchOf(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

} // namespace tw::ops
