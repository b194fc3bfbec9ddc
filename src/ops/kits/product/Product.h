// The one device operation behind matmuls and convolutions: activation(A x B + bias).
#pragma once

#include "ops/Operation.h"
#include "ops/kits/formula/Formula.h"
#include "ops/kits/product/Distribution.h"
#include "ops/kits/product/kernels/arguments.h"

namespace tw::ops {

/// Both operands are tiled, and have at least two axes. But with `windows`, A is a row-major image
/// with a pixel in each page, and stands for the matrix whose rows are its windows.
struct Matmul {
  struct operation_attributes_t {
    bool transpose_b;
    formula::Term activation = formula::x.term; ///< It needs one slot.
    ComputeKernelConfig compute_kernel_config;
    product::Distribution distribution;
    std::optional<product_arguments::Windows> windows; ///< Up to `replicates`.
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
  /// Its format keeps all that DST holds.
  static TensorSpec compute_output_specs(A attributes, T tensors);
  static MemoryConfig default_memory_config(A, T) { return {}; }
  /// A's tiles and the bias's may have fewer rows, if K is whole tiles. The result has A's.
  static bool supports_small_tiles(A, T) { return true; }
  static bool supports_output_dtype(A attributes, T tensors, DataFormat format);
  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor& output);
};

/// Without the last two axes.
inline Shape batchOf(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

inline uint32_t matricesOf(const Shape& shape) { return TensorSpec{batchOf(shape)}.elements(); }

} // namespace tw::ops
