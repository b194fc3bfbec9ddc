// ttnn.experimental.tpc_rms_norm: an operation whose factory launches a TPC-C kernel.

#include "ops/Operation.h"

namespace {

using namespace tw;
using namespace tw::ops;

struct TpcRmsNorm {
  struct operation_attributes_t {
    float epsilon;
  };
  struct tensor_args_t {
    Tensor input;
    Tensor gains;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  // [tpc]
  struct Gaudi {
    static TpcProgram create(A attributes, T tensors, Tensor& output) {
      return {.path = KERNELS "rms_norm.c",
              .march = "gaudi",
              .arguments = {tensors.input, tensors.gains, output, attributes.epsilon},
              .indexSpace = {output.shape().front()}};
    }
  };
  // [end]
  using program_factory_t = std::variant<Gaudi>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireRank("input", tensors.input, 2, 2);
    requireShape("gains", tensors.gains, {tensors.input.shape().back()});
    requireDtype("input", tensors.input, {DataFormat::Float32});
    requireDtype("gains", tensors.gains, {DataFormat::Float32});
  }

  static TensorSpec compute_output_specs(A, T tensors) { return tensors.input.spec(); }
};

Tensor run(const Tensor& input, const Tensor& gains, float epsilon, const Output& output) {
  return launch<TpcRmsNorm>({epsilon}, {input, gains}, output);
}

void registerAll() {
  register_operation("ttnn.experimental.tpc_rms_norm", "RMS normalisation of rows, on a TPC.",
                     {overload(run, {"input", "gains", kKeywordsOnly, {"epsilon", 1e-6}})});
}

const Registration kRegistration(registerAll);

} // namespace
