// ttnn.max_pool2d, avg_pool2d, adaptive_avg_pool2d, adaptive_max_pool2d and global_avg_pool2d.

#include "ops/kits/gather/Rearrange.h"
#include "ops/library/convolution/Images.h"
#include "ops/library/convolution/kernels/arguments.h"

namespace tw::ops::convolution {
namespace {

using namespace pool_arguments;

struct Pool {
  struct operation_attributes_t {
    std::array<Axis, 2> axes;
    uint32_t images;
    bool averages;
    bool count_include_pad;
    std::optional<int32_t> divisor_override;
  };
  struct tensor_args_t {
    Tensor input_tensor; ///< See `pixelsOf`.
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct Taps {
    static Program create(A attributes, T tensors, Tensor& output);
  };
  using program_factory_t = std::variant<Taps>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A attributes, T tensors) {
    TensorSpec spec = tensors.input_tensor.spec();
    spec.shape[2] = attributes.images * attributes.axes[0].result * attributes.axes[1].result;
    return spec;
  }
  static bool supports_output_dtype(A attributes, T, DataFormat format) {
    return attributes.averages && (format == DataFormat::Float32 || format == DataFormat::BFloat16);
  }
};

/// What all sums are divided by, if it is the same for all.
std::optional<float> commonDivisor(Pool::A attributes) {
  if (attributes.divisor_override)
    return *attributes.divisor_override;
  for (const Axis& axis : attributes.axes) {
    const bool overhangs = (axis.result - 1) * axis.stride + axis.kernel > axis.padded;
    if (axis.stride == 0
            ? axis.image % axis.result != 0
            : overhangs || (!attributes.count_include_pad && axis.padded != axis.image))
      return std::nullopt;
  }
  return attributes.axes[0].kernel * attributes.axes[1].kernel;
}

/// Runs want long units, as long as DST holds them and every node has one. Without runs, a page is
/// enough, and lets the kernels overlap sooner.
void chooseUnits(Plan& plan, const Tensor& input, uint32_t slots) {
  constexpr uint32_t kMostPagesOfGroup = 12;
  const tensix::Chip& chip = input.device()->chip();
  const Axis& across = plan.axes[1];
  const uint32_t banks = chip.dramBanks.size();
  plan.unitPixels = kPageElements / plan.pitch;
  plan.unitPages = 1;
  if (input.memoryConfig() != MemoryConfig{} || across.stride == 0 || banks % across.stride != 0 ||
      input.buffer()->pageStride() != plan.pitch * info(input.dtype()).elementBytes)
    return;
  const uint32_t most =
      std::min(slots - 1, kMostPagesOfGroup / plan.group) * kPageElements / plan.pitch;
  const uint32_t nodes = chip.workers.size();
  uint32_t pixels = dividedUp(plan.pixels, nodes * dividedUp(plan.pixels, nodes * most));
  // A unit that ends where a row does has fewer runs.
  if (const uint32_t parts = across.result / pixels;
      parts != 0 && across.result % parts == 0 && across.result / parts <= most)
    pixels = across.result / parts;
  if (std::min(pixels, across.result) <= banks / across.stride)
    return;
  plan.period = banks / across.stride;
  plan.unitPixels = pixels;
  plan.unitPages = dividedUp(pixels * plan.pitch, kPageElements);
}

Program Pool::Taps::create(A attributes, T tensors, Tensor& output) {
  constexpr uint32_t kLargestGroup = 8;
  const Tensor& input = tensors.input_tensor;
  const uint32_t channels = input.shape().back();
  const uint32_t alignment = output.device()->chip().dramReadAlignment / sizeof(uint16_t);
  const std::optional<float> divisor = commonDivisor(attributes);
  Plan plan = {.axes = {attributes.axes[0], attributes.axes[1]},
               .pixels = output.shape()[2],
               .channels = channels,
               .pitch = std::min(dividedUp(channels, alignment) * alignment, kPageElements),
               .slices = dividedUp(channels, kPageElements),
               .group = std::min(attributes.axes[1].kernel, kLargestGroup),
               .countsPadding = attributes.count_include_pad,
               .scale = divisor ? std::bit_cast<uint32_t>(1 / *divisor) : 0};
  const ComputeConfig compute = {.fp32Dst =
                                     attributes.averages || input.dtype() == DataFormat::Float32};
  chooseUnits(plan, input, compute.dstCapacity());
  const WorkSplit split = split_work_to_cores(
      *output.device(), uint64_t{dividedUp(plan.pixels, plan.unitPixels)} * plan.slices);
  Program program = {
      .grid = split.grid,
      .compute = compute,
      .kernels = {loadKernel(KernelRole::Reader, "convolution/read_taps.cpp", {input}),
                  loadKernel(KernelRole::Compute, "convolution/pool.cpp"),
                  loadKernel(KernelRole::Writer, "convolution/write_pixels.cpp", {output})},
      .buffers = {exactBuffer(kTapsBuffer, "taps", input.dtype(), 2 * plan.group * plan.unitPages),
                  exactBuffer(kScalesBuffer, "scales", DataFormat::Float32, 2 * plan.unitPages),
                  tileBuffer(kResultBuffer, "result", output.dtype(), 2, plan.unitPages)}};
  program.buffers[1].unpackToDst = attributes.averages;
  for (Kernel& kernel : program.kernels) {
    if (kernel.role != KernelRole::Writer)
      kernel.compileTimeArgs = {attributes.averages};
    kernel.runtimeArgs = split.ranges();
    appendRecord(kernel.commonRuntimeArgs, plan);
  }
  return program;
}

using Scheme = std::optional<TensorMemoryLayout>;

/// The keywords that say where the result goes.
struct Placing {
  std::optional<SliceConfig> slices;
  Scheme scheme;
  bool deallocates;
  Layout layout = Layout::RowMajor;
};

/// As in ttnn, it is sharded in L1 unless it is sliced through DRAM.
MemoryConfig memoryOf(const Tensor& input, const TensorSpec& result, const Placing& placing) {
  if (placing.slices && placing.slices->slice_type != SliceType::L1Full)
    return {};
  const MemoryConfig& like = input.memoryConfig();
  if (like.shardSpec && like.space == tensix::MemorySpace::L1)
    return recut(like, result);
  const TensorMemoryLayout layout = placing.scheme.value_or(TensorMemoryLayout::HeightSharded);
  requireShards("applied_shard_scheme", layout);
  return completed({tensix::MemorySpace::L1, layout}, result, input.device()->chip());
}

/// One window of many pixels would keep one core busy, and a reduction uses them all.
Tensor meanOfImages(const Tensor& input, uint32_t images, const Output& output) {
  const uint32_t channels = input.shape().back();
  const auto pixels = static_cast<uint32_t>(input.spec().elements() / channels / images);
  const Tensor rows = reshape(input, {images, 1, pixels, channels}, inDram());
  return call("ttnn.mean", {tiled(rows)}, {output.dtype, output.memory_config},
              {{"dim", -2}, {"keepdim", true}});
}

Tensor pool(const Tensor& input, uint32_t channels, const Pool::operation_attributes_t& attributes,
            const Placing& placing, Output output) {
  const auto& [down, across] = attributes.axes;
  const uint32_t pixels = attributes.images * down.result * across.result;
  output.dtype = output.dtype.value_or(DataFormat::BFloat16);
  const TensorSpec spec = {{1, 1, pixels, channels}, *output.dtype, placing.layout};
  if (isBlockFloat(spec.format) && spec.layout != Layout::Tile)
    refuse("output_layout", concat("TILE_LAYOUT for ", info(spec.format).name), "ROW_MAJOR_LAYOUT");
  const bool isWhole = std::ranges::all_of(attributes.axes, [](const Axis& axis) {
    return axis.kernel == axis.image && axis.padded == axis.image && axis.result == 1;
  });
  const bool isMean = attributes.averages && isWhole && !attributes.divisor_override &&
                      input.shape().back() == channels;
  if (!output.memory_config)
    output.memory_config = isMean && !input.memoryConfig().isSharded()
                               ? input.memoryConfig()
                               : memoryOf(input, spec, placing);
  const bool isDirect = !isMean && spec.layout == Layout::RowMajor;
  Tensor result = isMean ? reshape(meanOfImages(input, attributes.images,
                                                {rowFormat(spec.format), MemoryConfig{}}),
                                   spec.shape)
                         : launch<Pool>(attributes, {pixelsOf(input, channels, channels)},
                                        isDirect ? output
                                                 : Output{rowFormat(spec.format),
                                                          output.memory_config->interleaved()});
  if (placing.deallocates && input.memoryConfig().space == tensix::MemorySpace::L1)
    input.deallocate();
  return result.layout() == spec.layout ? deliver(result, output)
                                        : toLayout(result, spec.layout, output);
}

std::array<Axis, 2> axesOf(const Tensor& input, uint32_t channels, const Geometry& geometry) {
  const product_arguments::Windows windows = geometry.windows();
  requireImage(input, geometry, channels);
  std::array<Axis, 2> axes;
  for (const size_t i : {0, 1}) {
    const Axis& axis =
        axes[i] = {windows.image[i],  windows.before[i],   windows.padded[i], windows.kernel[i],
                   windows.stride[i], windows.dilation[i], windows.result[i]};
    const uint32_t most = std::max(axis.before, axis.padded - axis.image - axis.before);
    if (most > axis.kernel / 2)
      refuse("padding", concat("at most half of the kernel's ", axis.kernel), concat(most));
    if (most != 0 && axis.dilation > axis.image)
      refuse("dilation", concat("at most the padded image's own ", axis.image),
             concat(axis.dilation));
  }
  return axes;
}

using Slices = std::optional<SliceConfig>;
using Compute = std::optional<ComputeKernelConfig>;

Tensor maxPool(const Tensor& input, uint32_t images, uint32_t height, uint32_t width,
               uint32_t channels, Pair kernel, Pair stride, const Padding& padding, Pair dilation,
               bool roundsUp, bool withIndices, const Slices& slices, Scheme scheme,
               bool deallocates, bool, Layout layout, bool, const Output& output) {
  if (withIndices)
    lacks("'return_indices'");
  const Geometry geometry = {images, {height, width}, kernel, stride, padding, dilation, roundsUp};
  return pool(input, channels, {axesOf(input, channels, geometry), images},
              {slices, scheme, deallocates, layout}, output);
}

Tensor averagePool(const Tensor& input, uint32_t images, uint32_t height, uint32_t width,
                   uint32_t channels, Pair kernel, Pair stride, const Padding& padding,
                   bool roundsUp, bool countsPadding, std::optional<int32_t> divisor,
                   const Compute&, const Slices& slices, Scheme scheme, bool deallocates, bool,
                   Layout layout, bool, const Output& output) {
  if (divisor == 0)
    refuse("divisor_override", "another number or None", "0");
  const Geometry geometry = {images, {height, width}, kernel, stride, padding, {1, 1}, roundsUp};
  return pool(input, channels,
              {axesOf(input, channels, geometry), images, true, countsPadding, divisor},
              {slices, scheme, deallocates, layout}, output);
}

template <bool Averages>
Tensor adaptivePool(const Tensor& input, uint32_t images, uint32_t height, uint32_t width,
                    uint32_t channels, Pair size, const Compute&, const Slices& slices,
                    Scheme scheme, bool deallocates, bool, const Output& output) {
  std::array axes = axesOf(input, channels, {images, {height, width}, {1, 1}, {1, 1}});
  if (size[0] == 0 || size[1] == 0)
    refuse("output_size", "at least 1 x 1", concat(size[0], " x ", size[1]));
  checkedShape("output_size",
               {1.0 * images, 1.0 * size[0] * size[1], 1.0 * std::max(height, width)});
  for (const size_t i : {0, 1}) {
    Axis& axis = axes[i];
    axis.stride = 0;
    axis.result = size[i];
    for (uint32_t index = 0; index < axis.result; ++index)
      axis.kernel = std::max(axis.kernel, dividedUp((index + 1) * axis.image, axis.result) -
                                              index * axis.image / axis.result);
  }
  return pool(input, channels, {axes, images, Averages}, {slices, scheme, deallocates}, output);
}

Tensor globalAverage(const Tensor& input, Output output) {
  requireRank("input_tensor", input, 2, 4);
  requireFloat("input_tensor", input);
  Shape shape = input.shape();
  if (shape.size() == 2) // ttnn takes it for one channel.
    shape.push_back(1);
  output.dtype = output.dtype.value_or(DataFormat::BFloat16);
  output.memory_config = output.memory_config.value_or(input.memoryConfig().interleaved());
  return meanOfImages(reshape(input, shape), withRank(shape, 4).front(), output);
}

std::vector<Parameter> parametersOf(std::vector<Parameter> own, bool isAdaptive) {
  own.insert(own.begin(), {"input_tensor", "batch_size", "input_h", "input_w", "channels"});
  own.insert(own.end(), {{"dram_slice_config", std::nullopt},
                         {"applied_shard_scheme", std::nullopt},
                         {"deallocate_input", false},
                         {isAdaptive ? "reallocate_output" : "reallocate_halo_output", true}});
  if (!isAdaptive)
    own.insert(own.end(), {{"output_layout", Layout::RowMajor}, {"config_tensor_in_dram", false}});
  return own;
}

} // namespace

void registerPooling() {
  const Parameter compute = {"compute_kernel_config", std::nullopt};
  register_operation(
      "ttnn.max_pool2d",
      "The maximum of each window, in images whose last axis is the channels. The result is "
      "(1, 1, pixels, channels).",
      {overload(maxPool, parametersOf({"kernel_size",
                                       "stride",
                                       "padding",
                                       "dilation",
                                       {"ceil_mode", false},
                                       kKeywordsOnly,
                                       {"return_indices", false}},
                                      false))});
  register_operation("ttnn.avg_pool2d", "The mean of each window; otherwise as `max_pool2d`.",
                     {overload(averagePool, parametersOf({"kernel_size",
                                                          "stride",
                                                          "padding",
                                                          {"ceil_mode", false},
                                                          {"count_include_pad", true},
                                                          {"divisor_override", std::nullopt},
                                                          kKeywordsOnly,
                                                          compute},
                                                         false))});
  const std::vector<Parameter> adaptive =
      parametersOf({"output_size", kKeywordsOnly, compute}, true);
  register_operation("ttnn.adaptive_avg_pool2d",
                     "As `avg_pool2d`, with the windows that give `output_size`.",
                     {overload(adaptivePool<true>, adaptive)});
  register_operation("ttnn.adaptive_max_pool2d",
                     "As `max_pool2d`, with the windows that give `output_size`.",
                     {overload(adaptivePool<false>, adaptive)});
  register_operation("ttnn.global_avg_pool2d",
                     "The mean of each image of (images, height, width, channels), as "
                     "(images, 1, 1, channels).",
                     {overload(globalAverage, {"input_tensor"})});
}

} // namespace tw::ops::convolution
