// What a factory's `create_program_artifacts` returns. Its `ProgramSpec` is the part that is
// cached: kernels, dataflow buffers, semaphores and tensors, which refer to one another by name.
// Its `ProgramRunArgs` are the values of one launch. A kernel gets each thing that is bound to it
// as a constant: `args::count`, `dfb::in`, `sem::ready`, `scratch::row`, `tensor::input`.
#pragma once

#include "ops/descriptors/Metalium.h"

#include <filesystem>

namespace tw::metal {

template <typename T>
using Group = std::vector<T>;
template <typename Key, typename Mapped>
using Table = std::map<Key, Mapped>;

/// Names of different kinds do not mix.
template <typename Kind>
class Name {
public:
  Name() = default;
  Name(const char* text) : text(text) {}
  Name(std::string text) : text(std::move(text)) {}

  const std::string& get() const { return text; }
  const std::string& operator*() const { return text; }
  std::string describe() const { return "'" + text + "'"; }
  auto operator<=>(const Name&) const = default;

private:
  std::string text;
};

using KernelSpecName = Name<struct KernelSpec>;
using DFBSpecName = Name<struct DataflowBufferSpec>;
using SemaphoreSpecName = Name<struct Semaphore>;
using ScratchpadSpecName = Name<struct ScratchpadSpec>;
using TensorParamName = Name<struct TensorParameter>;

struct TensorParameter {
  TensorParamName unique_id;
  TensorSpec spec;
};

/// A circular buffer. It is on the cores of the kernels that bind it.
struct DataflowBufferSpec {
  struct AdvancedOptions {
    Group<DFBSpecName> alias_with;             ///< They share their memory, and name one another.
    bool allow_instance_multi_binding = false; ///< A core may have two producers or consumers.
  };

  DFBSpecName unique_id;
  uint32_t entry_size = 0; ///< In bytes.
  uint32_t num_entries = 0;
  std::optional<DataFormat> data_format_metadata; ///< A compute kernel needs it.
  std::optional<TileDescriptor> tile_format_metadata;
  std::optional<TensorParamName> borrowed_from; ///< It lies on the shards of that tensor.
  AdvancedOptions advanced_options;
};

/// Metalium calls it `SemaphoreSpec`, and so does Factories.h, outside `tw`.
struct Semaphore {
  struct AdvancedOptions {
    uint32_t initial_value = 0;
  };

  SemaphoreSpecName unique_id;
  CoreRangeSet target_nodes;
  AdvancedOptions advanced_options;
};

/// Plain L1 that belongs to one kernel on each core.
struct ScratchpadSpec {
  ScratchpadSpecName unique_id;
  uint32_t size_per_node = 0;
};

enum class DFBEndpointType : uint8_t { PRODUCER, CONSUMER };

struct DFBBinding {
  DFBSpecName dfb_spec_name;
  std::string accessor_name;
  DFBEndpointType endpoint_type = DFBEndpointType::PRODUCER;
};
struct SemaphoreBinding {
  SemaphoreSpecName semaphore_spec_name;
  std::string accessor_name;
};
struct ScratchpadBinding {
  ScratchpadSpecName scratchpad_spec_name;
  std::string accessor_name;
};
struct TensorBinding {
  TensorParamName tensor_parameter_name;
  std::string accessor_name;
};

inline DFBBinding ProducerOf(DFBSpecName buffer, std::string accessor) {
  return {std::move(buffer), std::move(accessor), DFBEndpointType::PRODUCER};
}
inline DFBBinding ConsumerOf(DFBSpecName buffer, std::string accessor) {
  return {std::move(buffer), std::move(accessor), DFBEndpointType::CONSUMER};
}

struct DataMovementHardwareConfig {
  using DataMovement1XXConfig = DataMovementConfigDescriptor;

  std::optional<DataMovement1XXConfig> config_1xx;
};

/// The argument is for later chips.
inline DataMovementHardwareConfig create_reader_datamovement_config(bool = false) {
  return {kReaderConfig};
}
inline DataMovementHardwareConfig create_writer_datamovement_config(bool = false) {
  return {kWriterConfig};
}

enum class Precision : uint8_t { Approximate, Precise };
enum class UnpackMode : uint8_t { UnpackToSrc, UnpackToDest };

struct ComputeHardwareConfig {
  using ComputeUnpackModes = Table<DFBSpecName, UnpackMode>;

  MathFidelity fpu_math_fidelity = MathFidelity::HiFi4;
  Precision sfpu_precision_mode = Precision::Precise;
  bool enable_32_bit_dest = false;
  bool double_buffer_dest = true;
  /// With a 32-bit DST, each float32 buffer that the kernel consumes needs one.
  ComputeUnpackModes unpack_modes;
};

inline ComputeHardwareConfig to_compute_hardware_config(const ops::ComputeKernelConfig& config) {
  return {config.math_fidelity,
          config.math_approx_mode ? Precision::Approximate : Precision::Precise,
          config.fp32_dest_acc_en, !config.dst_full_sync_en};
}

struct KernelAdvancedOptions {
  /// Words without names, for `get_vararg` and `get_common_vararg`.
  uint32_t num_runtime_varargs = 0;
  uint32_t num_common_runtime_varargs = 0;
};

struct KernelSpec {
  using CompileTimeArgs = Table<std::string, uint32_t>;
  struct SourceCode {
    std::string code;
  };
  struct CompilerOptions {
    using Defines = Table<std::string, std::string>;

    std::vector<std::filesystem::path> include_paths;
    Defines defines;
    KernelBuildOptLevel opt_level = KernelBuildOptLevel::O2;
  };
  struct RuntimeArgSchema {
    Group<std::string> runtime_arg_names;
    Group<std::string> common_runtime_arg_names;
  };

  KernelSpecName unique_id;
  std::variant<std::filesystem::path, SourceCode> source;
  uint32_t num_threads = 1; ///< These chips have no more.
  CompilerOptions compiler_options;
  Group<DFBBinding> dfb_bindings;
  Group<SemaphoreBinding> semaphore_bindings;
  Group<ScratchpadBinding> scratchpad_bindings;
  Group<TensorBinding> tensor_bindings;
  CompileTimeArgs compile_time_args;
  RuntimeArgSchema runtime_arg_schema;
  std::variant<DataMovementHardwareConfig, ComputeHardwareConfig> hw_config;
  KernelAdvancedOptions advanced_options;
};

/// Kernels that run together on some cores.
struct WorkUnitSpec {
  std::string name;
  Group<KernelSpecName> kernels;
  CoreRangeSet target_nodes;
};

struct ProgramSpec {
  std::string name;
  Group<KernelSpec> kernels;
  Group<DataflowBufferSpec> dataflow_buffers;
  Group<Semaphore> semaphores;
  Group<ScratchpadSpec> scratchpads;
  Group<TensorParameter> tensor_parameters;
  Group<WorkUnitSpec> work_units;
};

struct AdvancedKernelRunArgs {
  using Varargs = std::vector<uint32_t>;

  Table<CoreCoord, Varargs> runtime_varargs;
  Varargs common_runtime_varargs;
};

struct KernelRunArgs {
  using RuntimeArgValues = Table<std::string, Table<CoreCoord, uint32_t>>;
  using CommonRuntimeArgValues = Table<std::string, uint32_t>;

  KernelSpecName kernel;
  RuntimeArgValues runtime_arg_values;
  CommonRuntimeArgValues common_runtime_arg_values;
  AdvancedKernelRunArgs advanced_options;
};

using NamedValues = std::initializer_list<std::pair<std::string, uint32_t>>;
void AddRuntimeArgsForNode(KernelRunArgs::RuntimeArgValues& values, CoreCoord core,
                           NamedValues named);
KernelRunArgs::RuntimeArgValues MakeRuntimeArgsForSingleNode(CoreCoord core, NamedValues named);

/// One of the tensors that the factory was handed.
struct TensorArgument {
  TensorArgument() = default;
  TensorArgument(const Tensor& tensor) : index(ops::launchIndexOf(tensor)) {}

  std::optional<uint32_t> index;
};

/// `override_runtime_arguments` returns one too, which needs to have only what has changed.
struct ProgramRunArgs {
  using KernelRunArgs = metal::KernelRunArgs;
  using TensorArgument = metal::TensorArgument;

  Group<KernelRunArgs> kernel_run_args;
  Table<TensorParamName, TensorArgument> tensor_args;
};

struct ProgramArtifacts {
  class Bound;

  ProgramSpec spec;
  ProgramRunArgs run_params;
};

/// The artifacts as the program cache keeps them. Both functions throw `Error` for what Metalium
/// refuses.
class ProgramArtifacts::Bound {
public:
  Bound(ProgramArtifacts artifacts, std::span<const Tensor> tensors);

  void update(const ProgramRunArgs& arguments, std::span<const Tensor> tensors);
  Program& program() { return lowered; }

private:
  void bindTensors(const ProgramRunArgs& arguments, std::span<const Tensor> tensors);

  ProgramSpec spec;
  Program lowered; ///< Its kernels and first buffers are in the order of the spec's.
  Table<TensorParamName, uint32_t> tensorIndices;
};

} // namespace tw::metal
