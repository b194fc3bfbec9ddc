// ttnn.axpy: alpha * x + y, element by element.

#include "ops/Factories.h"

namespace {

using namespace tw;
using namespace tw::metal;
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

  // [kernels]
  static Group<KernelSpec> kernels() {
    return {{.unique_id = "reader",
             .source = KERNELS "reader.cpp",
             .dfb_bindings = {ProducerOf("x", "x"), ProducerOf("y", "y")},
             .tensor_bindings = {{"x", "x"}, {"y", "y"}},
             .runtime_arg_schema = {.runtime_arg_names = {"first", "count"}},
             .hw_config = create_reader_datamovement_config()},
            {.unique_id = "compute",
             .source = KERNELS "compute.cpp",
             .dfb_bindings = {ConsumerOf("x", "x"), ConsumerOf("y", "y"), ProducerOf("out", "out")},
             .runtime_arg_schema = {.runtime_arg_names = {"count"},
                                    .common_runtime_arg_names = {"alpha"}},
             .hw_config = ComputeHardwareConfig{.enable_32_bit_dest = true}},
            {.unique_id = "writer",
             .source = KERNELS "writer.cpp",
             .dfb_bindings = {ConsumerOf("out", "out")},
             .tensor_bindings = {{"out", "out"}},
             .runtime_arg_schema = {.runtime_arg_names = {"first", "count"}},
             .hw_config = create_writer_datamovement_config()}};
  }
  // [end]

  // [program]
  static ProgramArtifacts programOn(CoreCoord grid, A attributes, T tensors, Tensor& output) {
    const auto [used, cores, busier, others, more, fewer] =
        split_work_to_cores(grid, output.pages());
    ProgramSpec spec = {.kernels = kernels(),
                        .work_units = {{"all", {"reader", "compute", "writer"}, cores}}};
    ProgramRunArgs run;
    for (const auto& [name, tensor] :
         {std::pair("x", tensors.x), {"y", tensors.y}, {"out", output}}) {
      spec.dataflow_buffers.push_back({.unique_id = name,
                                       .entry_size = tile_size(tensor.dtype()),
                                       .num_entries = 2,
                                       .data_format_metadata = tensor.dtype()});
      spec.tensor_parameters.push_back({.unique_id = name, .spec = tensor.tensor_spec()});
      run.tensor_args.emplace(name, tensor);
    }

    KernelRunArgs compute = withAlpha(attributes);
    KernelRunArgs::RuntimeArgValues tiles;
    uint32_t first = 0;
    for (const CoreCoord core : corerange_to_cores(cores)) {
      const uint32_t count = busier.contains(core) ? more : fewer;
      AddRuntimeArgsForNode(tiles, core, {{"first", first}, {"count", count}});
      AddRuntimeArgsForNode(compute.runtime_arg_values, core, {{"count", count}});
      first += count;
    }
    run.kernel_run_args = {{"reader", tiles}, compute, {"writer", tiles}};
    return {.spec = spec, .run_params = run};
  }

  static KernelRunArgs withAlpha(A attributes) {
    const auto bits = std::bit_cast<uint32_t>(attributes.alpha);
    return {.kernel = "compute", .common_runtime_arg_values = {{"alpha", bits}}};
  }
  // [end]

  // [factories]
  struct SingleCore {
    static ProgramArtifacts create_program_artifacts(A attributes, T tensors, Tensor& output) {
      return programOn({1, 1}, attributes, tensors, output);
    }
    static ProgramRunArgs override_runtime_arguments(A attributes, T, Tensor&) {
      return {.kernel_run_args = {withAlpha(attributes)}};
    }
  };

  struct MultiCore {
    static ProgramArtifacts create_program_artifacts(A attributes, T tensors, Tensor& output) {
      const CoreCoord grid = output.device()->compute_with_storage_grid_size();
      return programOn(grid, attributes, tensors, output);
    }
    static ProgramRunArgs override_runtime_arguments(A attributes, T, Tensor&) {
      return {.kernel_run_args = {withAlpha(attributes)}};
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
