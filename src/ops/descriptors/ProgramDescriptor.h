// What a factory's `create_descriptor` returns: kernels with lists of arguments, and circular
// buffers by index. A `Buffer*` among the runtime arguments stands for its tensor's address.
#pragma once

#include "ops/descriptors/Metalium.h"

namespace tw::metal {

struct CBFormatDescriptor {
  uint8_t buffer_index = 0;
  DataFormat data_format = DataFormat::Float32;
  uint32_t page_size = 0;
  std::optional<TileDescriptor> tile;
};

struct CBDescriptor {
  using FormatDescriptors = std::vector<CBFormatDescriptor>;

  uint32_t total_size = 0;
  CoreRangeSet core_ranges;
  FormatDescriptors format_descriptors; ///< Several share the memory.
  const Buffer* buffer = nullptr;       ///< A tensor's in L1, on whose shards it lies.
  uint32_t address_offset = 0;
};

enum class CoreType : uint8_t { WORKER };

struct SemaphoreDescriptor {
  uint32_t id = 0;
  CoreType core_type = CoreType::WORKER;
  CoreRangeSet core_ranges;
  uint32_t initial_value = 0;
};

enum class UnpackToDestMode : uint8_t { UnpackToDestFp32, Default };

struct ReaderConfigDescriptor {};
struct WriterConfigDescriptor {};
struct ComputeConfigDescriptor {
  using UnpackToDestModes = std::vector<UnpackToDestMode>;

  MathFidelity math_fidelity = MathFidelity::HiFi4;
  bool fp32_dest_acc_en = false;
  bool dst_full_sync_en = false;
  UnpackToDestModes unpack_to_dest_mode; ///< By buffer index.
  bool bfp8_pack_precise = false;
  bool math_approx_mode = false;
};

/// The compile-time arguments from which a kernel makes a `TensorAccessor`.
class TensorAccessorArgs {
public:
  /// Null stands for a tensor that was left out.
  explicit TensorAccessorArgs(const Buffer* buffer = nullptr)
      : words(buffer ? buffer->accessorWords() : std::vector<uint32_t>(2)) {}
  explicit TensorAccessorArgs(const Buffer& buffer) : TensorAccessorArgs(&buffer) {}
  explicit TensorAccessorArgs(const Tensor& tensor) : TensorAccessorArgs(tensor.buffer()) {}

  const std::vector<uint32_t>& get_compile_time_args() const { return words; }
  void append_to(std::vector<uint32_t>& arguments) const {
    arguments.insert(arguments.end(), words.begin(), words.end());
  }

private:
  std::vector<uint32_t> words;
};

struct KernelDescriptor {
  using CompileTimeArgs = std::vector<uint32_t>;
  using NamedCompileTimeArgs = std::vector<std::pair<std::string, uint32_t>>;
  using Defines = std::vector<std::pair<std::string, std::string>>;
  using CoreRuntimeArgs = std::vector<uint32_t>;
  using RuntimeArgs = std::vector<std::pair<CoreCoord, CoreRuntimeArgs>>;
  using CommonRuntimeArgs = CoreRuntimeArgs;
  using ConfigDescriptor = std::variant<ReaderConfigDescriptor, WriterConfigDescriptor,
                                        DataMovementConfigDescriptor, ComputeConfigDescriptor>;
  enum class SourceType : uint8_t { FILE_PATH, SOURCE_CODE };

  /// A number, or a buffer. A null buffer is 0.
  struct RTArg {
    RTArg(std::convertible_to<uint32_t> auto number) : word(static_cast<uint32_t>(number)) {}
    RTArg(const Buffer* buffer) : word(buffer ? buffer->address() : 0), buffer(buffer) {}
    RTArg(const Tensor& tensor) : RTArg(tensor.buffer()) {}

    uint32_t word;
    const Buffer* buffer = nullptr;
  };
  struct RTArgList : std::vector<RTArg> {
    using std::vector<RTArg>::vector;
    void append(const std::vector<uint32_t>& words) { insert(end(), words.begin(), words.end()); }
  };
  struct BufferBinding {
    std::optional<CoreCoord> core; ///< Empty among the common arguments.
    size_t index;
    const Buffer* buffer;
  };

  /// These add a core's list, and append to the common one. They remember where the buffers are.
  void emplace_runtime_args(CoreCoord core, const RTArgList& arguments);
  void emplace_common_runtime_args(const RTArgList& arguments);

  std::string kernel_source;
  SourceType source_type = SourceType::FILE_PATH;
  CoreRangeSet core_ranges;
  CompileTimeArgs compile_time_args;
  NamedCompileTimeArgs named_compile_time_args;
  Defines defines;
  RuntimeArgs runtime_args;
  CommonRuntimeArgs common_runtime_args;
  std::optional<KernelBuildOptLevel> opt_level;
  ConfigDescriptor config;
  std::vector<std::string> compiler_include_paths;
  std::vector<BufferBinding> buffer_bindings;
};

struct ProgramDescriptor {
  class Bound;

  std::vector<KernelDescriptor> kernels;
  std::vector<SemaphoreDescriptor> semaphores;
  std::vector<CBDescriptor> cbs;
};

// For `override_runtime_arguments`. A kernel is known by its place in the descriptor.
std::vector<uint32_t>& GetRuntimeArgs(Program& program, size_t kernel, CoreCoord core);
std::vector<uint32_t>& GetCommonRuntimeArgs(Program& program, size_t kernel);

/// A descriptor as the program cache keeps it. Its buffers are known by their tensors' places in
/// the launch. The constructor throws `Error` for a bad descriptor.
class ProgramDescriptor::Bound {
public:
  Bound(const ProgramDescriptor& descriptor, std::span<const Tensor> tensors);

  /// Writes the new addresses. It cannot if two tensors were one at first, and no longer are.
  bool rebind(std::span<const Tensor> tensors);
  /// With the kernels that have no cores too, so that the others keep their places.
  Program& described() { return whole; }
  Program& program();

private:
  struct Address {
    size_t kernel;
    std::optional<size_t> node;
    size_t index;
    uint32_t tensor;
  };

  void addKernel(const KernelDescriptor& described, const tensix::Chip& chip);
  void addArguments(size_t index, const KernelDescriptor& described,
                    std::span<const Tensor> tensors);
  void addBuffers(size_t index, const ProgramDescriptor& descriptor,
                  std::span<const Tensor> tensors);

  Program whole;
  Program launched;
  std::vector<Address> addresses;
  std::vector<uint32_t> firstWithSameBuffer; ///< For each of the launch's tensors.
};

} // namespace tw::metal
