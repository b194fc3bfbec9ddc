// A copy, page by page, with which the framework brings a result to its place.

#include "ops/framework/DeviceOperation.h"
#include "ops/framework/Programs.h"
#include "ops/framework/Records.h"
#include "ops/framework/Registry.h"

namespace tw::ops {
namespace {

struct Clone {
  struct operation_attributes_t {};
  struct tensor_args_t {
    Tensor input_tensor;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;

  struct MultiCore {
    static Program create(const operation_attributes_t&, const tensor_args_t& tensors,
                          Tensor& output) {
      constexpr uint64_t kLargestPiece = 16384; // A row may be longer than L1.
      const TensorSpec& spec = output.spec();
      const WorkSplit split = split_work_to_cores(*output.device(), spec.pages());
      const auto piece = static_cast<uint32_t>(std::min(spec.pageBytes(), kLargestPiece));

      Kernel reader =
          loadKernel(KernelRole::Reader, "framework/clone_reader.cpp", {tensors.input_tensor});
      Kernel writer = loadKernel(KernelRole::Writer, "framework/clone_writer.cpp", {output});
      reader.runtimeArgs = writer.runtimeArgs =
          split.ranges({static_cast<uint32_t>(spec.pageBytes()), piece});
      return {.grid = split.grid,
              .kernels = {reader, writer},
              .buffers = {byteBuffer(0, "pieces", piece, 4)}};
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(const operation_attributes_t&, const tensor_args_t&) {}

  static TensorSpec compute_output_specs(const operation_attributes_t&,
                                         const tensor_args_t& tensors) {
    return tensors.input_tensor.spec();
  }

  static bool supports_in_place(const operation_attributes_t&, const tensor_args_t&) {
    return true;
  }
};

} // namespace

Tensor clone(const Tensor& input, const Output& output) {
  if (output.dtype && output.dtype != input.dtype())
    return deliver(input, output);
  return launch<Clone>({}, {input}, output);
}

} // namespace tw::ops
