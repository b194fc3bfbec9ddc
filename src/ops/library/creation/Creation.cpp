// ttnn.full, ones, their `_like` forms, and arange.

#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

/// Column c holds `start + c * step`.
struct Fill {
  struct operation_attributes_t {
    DevicePtr device;
    Shape shape;
    DataFormat dtype;
    double start;
    double step = 0;
  };
  struct tensor_args_t {};
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static constexpr size_t kComputeKernel = 1;

    /// A constant is stored as its bits, since the packer would turn a NaN into an infinity.
    static bool storesBits(A attributes) {
      return attributes.dtype == DataFormat::BFloat16 && attributes.step == 0;
    }

    static Program create(A attributes, T tensors, Tensor& output) {
      const WorkSplit split = split_work_to_cores(*attributes.device, output.spec().pages());
      const Walk walk = {.grid = split.grid,
                         .reading = {.extents = tilesOf(attributes.shape), .runs = split.ranges()},
                         .guides = attributes.shape};
      const DataFormat stored = storesBits(attributes) ? DataFormat::UInt16 : attributes.dtype;
      Kernel compute = loadKernel(KernelRole::Compute, "creation/compute.cpp");
      compute.defines["NUMBER_FORMAT"] = info(formatInDst(stored)).metaliumName;
      compute.compileTimeArgs = {attributes.step != 0};
      compute.runtimeArgs = split.ranges();
      Program program = walk.program(std::move(compute), output);
      program.buffers.back().format = stored;
      program.kernels[kComputeKernel].defines["RESULT_FORMAT"] = info(stored).metaliumName;
      override_runtime_arguments(program, attributes, tensors, output);
      return program;
    }

    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
      const auto bits = [&](double value) -> uint32_t {
        if (isInteger(attributes.dtype))
          return static_cast<int64_t>(value);
        const auto single = static_cast<float>(value);
        return storesBits(attributes) ? toBFloat16(single) : std::bit_cast<uint32_t>(single);
      };
      const Shape shape = withRank(attributes.shape, 2);
      program.kernels[kComputeKernel].commonRuntimeArgs = {
          bits(attributes.start), bits(attributes.step), shape.end()[-2], shape.back()};
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A attributes, T) {
    return {attributes.shape, attributes.dtype};
  }
  /// The result's spec is in the key anyway.
  static uint64_t compute_program_hash(A attributes, T) { return attributes.step != 0; }
};

Tensor fill(const Fill::operation_attributes_t& attributes, std::optional<Layout> layout,
            const Output& output) {
  const Layout usual = isBlockFloat(attributes.dtype) ? Layout::Tile : Layout::RowMajor;
  if (layout.value_or(output.output_tensor ? output.output_tensor->layout() : usual) ==
      Layout::Tile)
    return launch<Fill>(attributes, {}, output);
  if (isBlockFloat(attributes.dtype))
    refuse("dtype", "a type that a row-major result can have", info(attributes.dtype).name);
  return toLayout(launch<Fill>(attributes, {}), Layout::RowMajor, output);
}

Tensor full(const std::vector<int64_t>& shape, double value, std::optional<Layout> layout,
            const DevicePtr& device, const Output& output) {
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 1; }))
    refuse("shape", "positive extents", shapeText(shape));
  const DataFormat format = output.dtype.value_or(DataFormat::BFloat16);
  fillBits("fill_value", value, format);
  return fill({device, checkedShape("shape", {shape.begin(), shape.end()}), format, value}, layout,
              output);
}

Tensor ones(const std::vector<int64_t>& shape, std::optional<Layout> layout,
            const DevicePtr& device, const Output& output) {
  return full(shape, 1, layout, device, output);
}

Tensor fullLike(const Tensor& like, double value, std::optional<Layout> given,
                const DevicePtr& device, const Output& output) {
  const Layout layout = given.value_or(like.layout());
  Output placed = placedLike(like, like.shape(), layout, output);
  placed.dtype = output.dtype.value_or(like.dtype());
  return full({like.shape().begin(), like.shape().end()}, value, layout, device, placed);
}

Tensor onesLike(const Tensor& like, std::optional<Layout> layout, const DevicePtr& device,
                const Output& output) {
  return fullLike(like, 1, layout, device, output);
}

Tensor arange(double start, std::optional<double> given, double step, const DevicePtr& device,
              std::optional<Layout> layout, const Output& output) {
  const double end = given ? *given : std::exchange(start, 0);
  if (step == 0 || !std::isfinite(step))
    refuse("step", "finite and not 0", concat(step));
  const double count = std::ceil((end - start) / step);
  if (!std::isfinite(count) || count < 1)
    refuse("end", concat("a finite number ", step > 0 ? "above " : "below ", start), concat(end));
  const DataFormat format = output.dtype.value_or(DataFormat::BFloat16);
  if (isInteger(format) && step != std::trunc(step))
    refuse("step", concat("a whole number for ", info(format).name), concat(step));
  fillBits("start", start, format);
  fillBits("end", start + (count - 1) * step, format);
  return fill({device, checkedShape("end", {count}), format, start, count > 1 ? step : 0}, layout,
              output);
}

void registerAll() {
  const Parameter layout = {"layout", std::nullopt};
  const Parameter device = {"device", std::nullopt};
  register_operation(
      "ttnn.full", "A tensor of one value; by default of bfloat16, and row-major.",
      {overload(full, {"shape", "fill_value", "dtype", layout, device, "memory_config"})});
  register_operation("ttnn.ones", "`full` with 1.",
                     {overload(ones, {"shape", "dtype", layout, device, "memory_config"})});
  register_operation(
      "ttnn.full_like", "`full` with the shape, type, layout and place of a tensor.",
      {overload(fullLike, {"tensor", "fill_value", "dtype", layout, device, "memory_config"})});
  register_operation("ttnn.ones_like", "`full_like` with 1.",
                     {overload(onesLike, {"tensor", "dtype", layout, device, "memory_config"})});
  register_operation("ttnn.arange",
                     "The numbers from `start` up to `end` in steps; with one argument, from 0.",
                     {overload(arange, {{"start", 0.0},
                                        {"end", std::nullopt},
                                        {"step", 1.0},
                                        "dtype",
                                        device,
                                        "memory_config",
                                        layout})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
