// ttnn.cumsum and cumprod. See kernels/compute.cpp.

#include "ops/kits/lines/Lines.h"
#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

using lines::Fold;

struct Scan {
  struct operation_attributes_t {
    Fold how;
    int32_t dim; ///< From the end.
    bool reverse_order;
  };
  struct tensor_args_t {
    Tensor input;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      const Shape shape = withRank(output.shape(), 2);
      const CircularBufferSpec carry =
          exactBuffer(lines::kOwn, "carry", formatInDst(tensors.input.dtype()), 1);
      const LineProgram lines = {
          .space = {shape, {static_cast<uint32_t>(std::ssize(shape) + attributes.dim)}},
          .operands = {{"input", tensors.input}},
          .costs = {1100, 1},
          .passesInTeam = 1,
          .reversed = attributes.reverse_order,
          .buffers = [&](uint32_t) { return std::vector{carry}; }};
      Kernel kernel = loadKernel(KernelRole::Compute, "scan/compute.cpp");
      kernel.compileTimeArgs = {static_cast<uint32_t>(attributes.how), attributes.reverse_order};
      return lines.program(kernel, output);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input", tensors.input, Layout::Tile);
  }

  static TensorSpec compute_output_specs(A, T tensors) {
    return {tensors.input.shape(), formatInDst(tensors.input.dtype())};
  }

  static bool supports_output_dtype(A, T tensors, DataFormat format) {
    return !paddingSpoils(tensors.input.shape(), format);
  }
  static bool supports_in_place(A, T) { return true; }

  /// One instruction of the SFPU for each vector.
  static OpPerformanceModel create_op_performance_model(A, T, Tensor& output) {
    return {sharedOut(output, static_cast<double>(output.spec().pages() * kTileSide))};
  }
};

/// A `dtype` applies to the elements first. Narrow integers would not hold their totals.
template <Fold How>
Tensor scan(const Tensor& input, int64_t dim, bool reversed, const Output& output) {
  const auto rank = static_cast<int32_t>(std::max<size_t>(input.shape().size(), 1));
  const int32_t axis = static_cast<int32_t>(normalizeDim("dim", dim, rank)) - rank;
  const DataFormat own = input.dtype();
  const DataFormat format = output.dtype.value_or(isInteger(own) ? formatInDst(own) : own);
  return inLayoutOf(input, output, [&](Output target) {
    Tensor source = tiled(input);
    if ((isInteger(own) || isInteger(format)) && own != formatInDst(format))
      source = call("ttnn.typecast", {source}, {formatInDst(format), MemoryConfig{}});
    target = placedLike(input, input.shape(), Layout::Tile, target);
    target.dtype = format;
    return launch<Scan>({How, axis, reversed}, {source}, target);
  });
}

Tensor cumsum(const Tensor& input, int64_t dim, bool reversed, bool, const Output& output) {
  return scan<Fold::Sum>(input, dim, reversed, output);
}

void registerAll() {
  const Parameter reversed = {"reverse_order", false};
  register_operation("ttnn.cumsum", "The running sum along `dim`, from its start or from its end.",
                     {overload(cumsum, {"input|input_tensor",
                                        "dim",
                                        kKeywordsOnly,
                                        reversed,
                                        {"disable_compensated_sum", false}})});
  register_operation(
      "ttnn.cumprod", "The running product along `dim`, from its start or from its end.",
      {overload(scan<Fold::Product>, {"input_tensor|input", "dim", kKeywordsOnly, reversed})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
