// The device operation behind every form of scaled dot product attention. kernels/flash.h says how
// it shares out the work.
#pragma once

#include "ops/library/attention/Shared.h"
#include "ops/library/attention/kernels/flash.h"

namespace tw::ops {

struct SDPAProgramConfig {
  GridSize compute_with_storage_grid_size;
  std::optional<Cores> sub_core_grids;
  uint32_t q_chunk_size = 0;
  uint32_t k_chunk_size = 0;
  std::optional<bool> exp_approx_mode;
  uint32_t max_cores_per_head_batch = 16;
  uint32_t max_k_splits = 1;
  std::optional<MathFidelity> matmul_math_fidelity;
  bool segmented_accumulation = false;
};

/// Its arguments have been checked.
struct FlashAttention {
  struct operation_attributes_t {
    bool decodes;
    /// All but the chunks, the teams and what describes the mask, which the factory adds.
    attention::flash::Plan plan;
    Words positions; ///< For each user, unless a tensor has them. They are no part of the key.
    std::optional<SDPAProgramConfig> program_config;
    ComputeKernelConfig compute_kernel_config;
  };
  struct tensor_args_t {
    Tensor input_tensor_q;
    Tensor input_tensor_k;
    Tensor input_tensor_v;
    OptionalTensor attn_mask;
    OptionalTensor attention_sink;
    OptionalTensor positions;
    OptionalTensor table; ///< The boundaries if the plan counts any, and otherwise the page table.
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct Teams {
    static Program create(A attributes, T tensors, Tensor& output);
    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&);
  };
  using program_factory_t = std::variant<Teams>;

  static void validate_on_program_cache_miss(A attributes, T tensors);
  static TensorSpec compute_output_specs(A attributes, T tensors);
  static MemoryConfig default_memory_config(A, T) { return {}; }
  static bool supports_output_dtype(A attributes, T, DataFormat format);
  static uint64_t compute_program_hash(A attributes, T);
  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor& output);
};

} // namespace tw::ops
