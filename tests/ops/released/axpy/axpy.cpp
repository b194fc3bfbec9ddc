// ttnn.axpy: alpha * x + y, element by element.

#include "ops/Operation.h"

namespace {

using namespace tw;
using namespace tw::ops;

struct AxpyOperation {
  // [types]
  struct operation_attributes_t {
    float alpha;
  };
  struct tensor_args_t {
    Tensor x;
    Tensor y;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static void validate_on_program_cache_miss(A, T tensors) {
    for (const auto& [name, tensor] : {std::pair{"x", tensors.x}, std::pair{"y", tensors.y}}) {
      requireLayout(name, tensor, Layout::Tile);
      requireDtype(name, tensor, {DataFormat::BFloat16});
    }
    requireShape("y", tensors.y, tensors.x.shape());
  }

  static TensorSpec compute_output_specs(A, T tensors) { return tensors.x.spec(); }
  // [end]

  // [program]
  static constexpr size_t kComputeKernel = 1;

  static Program programFor(const WorkSplit& split, A attributes, T tensors, Tensor& output) {
    Program program = {
        .grid = split.grid,
        .compute = {.fp32Dst = true},
        .kernels = {loadKernel(KernelRole::Reader, KERNELS "reader.cpp", {tensors.x, tensors.y}),
                    loadKernel(KernelRole::Compute, KERNELS "compute.cpp"),
                    loadKernel(KernelRole::Writer, KERNELS "writer.cpp", {output})},
        .buffers = {tileBuffer(0, "x", tensors.x.dtype()), tileBuffer(1, "y", tensors.y.dtype()),
                    tileBuffer(16, "result", output.dtype())}};
    for (Kernel& kernel : program.kernels)
      kernel.runtimeArgs = split.ranges();
    setAlpha(program, attributes);
    return program;
  }

  static void setAlpha(Program& program, A attributes) {
    program.kernels[kComputeKernel].commonRuntimeArgs = {std::bit_cast<uint32_t>(attributes.alpha)};
  }
  // [end]

  // [factories]
  struct SingleCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      const WorkSplit all = {.grid = {1, 1}, .units = static_cast<uint32_t>(output.spec().pages())};
      return programFor(all, attributes, tensors, output);
    }
    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
      setAlpha(program, attributes);
    }
  };

  struct MultiCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      const WorkSplit split = split_work_to_cores(*output.device(), output.spec().pages());
      return programFor(split, attributes, tensors, output);
    }
    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
      setAlpha(program, attributes);
    }
  };

  using program_factory_t = std::variant<SingleCore, MultiCore>;

  static program_factory_t select_program_factory(A, T tensors) {
    if (tensors.x.spec().pages() <= 2) // They fit one core's buffers.
      return SingleCore{};
    return MultiCore{};
  }

  /// Leaves alpha out, so that all its values share a program. The tensors' specs always count.
  static uint64_t compute_program_hash(A, T) { return 0; }
  // [end]

  // [options]
  /// Each tile is read before it is written, and by the same core.
  static bool supports_in_place(A, T) { return true; }

  /// DST holds float32, so the packer can write that too.
  static bool supports_output_dtype(A, T, DataFormat format) {
    return format == DataFormat::Float32;
  }
  // [end]

  // [model]
  static OpPerformanceModel create_op_performance_model(A, T, Tensor& output) {
    constexpr uint64_t kCyclesPerTile = 130 + 160; // The SFPU's multiply and add.
    const uint64_t cores = output.device()->chip().workers.size();
    return {.ideal_compute_cycles = output.spec().pages() * kCyclesPerTile / cores};
  }
  // [end]
};

// [registration]
Tensor run(const Tensor& x, const Tensor& y, float alpha, const Output& output) {
  return launch<AxpyOperation>({alpha}, {x, y}, output);
}

void registerAll() {
  register_operation("ttnn.axpy", "alpha * x + y.", {overload(run, {"x", "y", {"alpha", 1.0}})});
}

const Registration kRegistration(registerAll);
// [end]

} // namespace
