// ttnn.conv2d and conv1d, and the preparation of their weights. A convolution is the product of the
// image's windows and the weights; the product kit makes those windows as it reads.

#include "ops/kits/formula/Code.h"
#include "ops/kits/formula/Expression.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/product/Product.h"
#include "ops/library/convolution/Weights.h"

namespace tw::ops::convolution {
namespace {

using product::Distribution;
using product::Scheme;
using enum TensorMemoryLayout;

enum class PaddingMode : uint8_t { Zeros, Replicate };

struct Conv2dConfig {
  std::optional<DataFormat> weights_dtype;
  Value activation;
  bool deallocate_activation = false;
  bool reallocate_halo_output = true;
  bool config_tensors_in_dram = false;
  uint32_t act_block_h_override = 0;
  uint32_t act_block_w_div = 1;
  bool reshard_if_not_optimal = false;
  bool override_sharding_config = false;
  std::optional<TensorMemoryLayout> shard_layout;
  std::optional<Cores> core_grid;
  bool transpose_shards = false;
  Layout output_layout = Layout::Tile;
  bool enable_act_double_buffer = false;
  bool enable_weights_double_buffer = false;
  bool full_inner_dim = false;
  std::optional<bool> enable_kernel_stride_folding;
  bool enable_activation_reuse = false;
  std::optional<bool> force_split_reader;
  bool override_output_sharding_config = false;
  PaddingMode padding_mode = PaddingMode::Zeros;
};

using Config = std::optional<Conv2dConfig>;
using Compute = std::optional<ComputeKernelConfig>;
using Slices = std::optional<SliceConfig>;

ComputeKernelConfig defaultCompute(const Tensor& image, const Tensor& weights) {
  const bool isWide = image.dtype() == DataFormat::Float32 && weights.dtype() == image.dtype();
  const bool avoidsFault = isWide && image.device()->chip().cancellationFault;
  return {.math_fidelity = avoidsFault ? MathFidelity::HiFi3 : MathFidelity::HiFi4,
          .math_approx_mode = true,
          .fp32_dest_acc_en = isWide};
}

/// The result keeps the kind and the cores of the image's shards, unless the config overrides them.
std::pair<TensorMemoryLayout, Distribution> inShards(const Tensor& input, Pair extent,
                                                     const Conv2dConfig& config) {
  Distribution chosen = {.grid = input.device()->chip().workers,
                         .columnMajor = config.transpose_shards};
  TensorMemoryLayout layout = config.shard_layout.value_or(widestLayout(extent, chosen.grid));
  requireShards("shard_layout", layout);
  std::optional<Cores> cores;
  const bool overrides = config.override_sharding_config || config.override_output_sharding_config;
  const MemoryConfig& memory = input.memoryConfig();
  if (overrides) {
    if (!config.core_grid || config.core_grid->empty())
      refuse("core_grid", "some cores if the config overrides the sharding", "none");
    cores = config.core_grid;
  } else if (memory.shardSpec && !config.reshard_if_not_optimal) {
    layout = memory.layout;
    chosen.columnMajor = memory.shardSpec->orientation == ShardOrientation::ColMajor;
    if (layout != WidthSharded)
      cores = memory.shardSpec->cores();
  }
  if (cores) {
    chosen.grid = {};
    for (const tensix::Coord core : *cores)
      chosen.grid = {std::max(chosen.grid.x, core.x + 1U), std::max(chosen.grid.y, core.y + 1U)};
  }

  const uint32_t count = cores ? cores->size() : chosen.grid.size();
  const auto [x, y] = chosen.grid;
  Pair parts = chosen.columnMajor ? Pair{x, y} : Pair{y, x};
  chosen.scheme = Scheme::Rectangle;
  if (layout != BlockSharded) {
    parts = layout == HeightSharded ? Pair{count, 1} : Pair{1, count};
    chosen.scheme = layout == HeightSharded ? Scheme::SharedB : Scheme::SharedA;
    chosen.columnMajor = false;
  }
  chosen.perCore = {dividedUp(extent[0], parts[0]), dividedUp(extent[1], parts[1])};
  if (config.act_block_h_override % kTileSide != 0)
    refuse("act_block_h_override", "a multiple of 32", concat(config.act_block_h_override));
  if (uint32_t rows = std::min(config.act_block_h_override / kTileSide, chosen.perCore[0])) {
    while (chosen.perCore[0] % rows != 0)
      --rows;
    chosen.block = {rows, chosen.perCore[1]};
  }
  return {layout, chosen};
}

/// DST sums a row of the window at once, or an even part of a long one.
uint32_t sumDepthOf(const Filter& filter) {
  constexpr uint32_t kDeepest = 12;
  const uint32_t tiles = dividedUp(filter.kernel[1] * filter.tapWidth(), kTileSide);
  return dividedUp(tiles, dividedUp(tiles, kDeepest));
}

struct Convolution {
  Tensor input;
  Tensor weights;
  std::optional<Tensor> bias;
  DevicePtr device;
  Geometry geometry;
  Filter filter;
  Conv2dConfig config;
  Compute compute;
  Slices slices;

  /// Leaves the prepared weights and bias in their members.
  Tensor run(Output output) {
    product_arguments::Windows windows = geometry.windows();
    windows.replicates = config.padding_mode == PaddingMode::Replicate;
    requireImage(input, geometry, filter.inputs);
    weights = preparedWeights(weights, filter, config.weights_dtype, device);
    if (bias)
      bias = preparedBias(*bias, filter.outputs, weights.dtype(), device);
    input = uploaded(input, device);
    const std::optional<Activation> activation = Argument<Activation>::from(config.activation);
    if (!config.activation.isNone() && !(activation && activation->function.onFloats))
      refuse("activation", "a ttnn.UnaryWithParam of floats", config.activation.description());

    Matmul::operation_attributes_t attributes = {
        .compute_kernel_config = compute.value_or(defaultCompute(input, weights)),
        .distribution = {.grid = device->chip().workers}};
    const uint32_t pixels = input.spec().elements() / input.shape().back();
    const bool isMatmul =
        geometry.kernel == Pair{1, 1} && geometry.stride == Pair{1, 1} && windows.pixels == pixels;
    const bool isInL1 = input.memoryConfig().space == tensix::MemorySpace::L1;
    const bool isSharded = isMatmul ? input.memoryConfig().isSharded() || config.shard_layout
                                    : (slices ? slices->slice_type == SliceType::L1Full : isInL1);
    MemoryConfig memory;
    if (isSharded) {
      const Pair extent = {dividedUp(windows.pixels, kTileSide),
                           dividedUp(filter.outputs, kTileSide)};
      const auto [layout, distribution] = inShards(input, extent, config);
      attributes.distribution = distribution;
      memory = shardedL1(layout, shardsOf(distribution, extent));
    }
    attributes.distribution.sumDepth = sumDepthOf(filter);
    output.dtype = output.dtype.value_or(input.dtype());
    output.memory_config = output.memory_config.value_or(memory);

    const bool takesTiles =
        isMatmul && input.layout() == Layout::Tile && input.shape().back() == filter.inputs;
    const Tensor image = takesTiles ? reshape(input, {1, 1, pixels, filter.inputs})
                                    : pixelsOf(input, filter.inputs, filter.tapWidth());
    if (!takesTiles)
      attributes.windows = windows;
    const bool frees = config.deallocate_activation && isInL1;
    if (frees && !image.sharesStorageWith(input))
      input.deallocate();
    const Tensor result = multiply(attributes, image, activation, output);
    if (frees)
      input.deallocate();
    return result;
  }

  Tensor multiply(Matmul::operation_attributes_t attributes, const Tensor& image,
                  const std::optional<Activation>& activation, const Output& output) const {
    const bool inRows = config.output_layout == Layout::RowMajor;
    const Output inTiles =
        inRows ? Output{output.dtype, output.memory_config->interleaved()} : output;
    const formula::Term& sums = formula::x.term;
    const formula::Term term =
        activation ? activation->function.onFloats->term.applied({sums}, activation->parameters)
                   : sums;
    const bool fuses = compile(term, 1).slots == 1;
    if (fuses)
      attributes.activation = term;
    Tensor result = launch<Matmul>(attributes, {image, weights, bias}, fuses ? inTiles : Output{});
    if (!fuses) {
      Expression expression({{"product", result}}, false);
      result = expression.run(expression.activate(expression.value(0), {{*activation}}), inTiles);
    }
    return inRows ? toLayout(result, Layout::RowMajor, output) : result;
  }

  /// In ttnn's forms: the result alone, or with its size, its weights and bias, or both.
  Value results(const Output& output, const Value& size, bool withSize, bool withWeights) {
    Value::List all = {deliver(run(output), output)};
    if (withSize)
      all.push_back(size);
    if (withWeights)
      all.emplace_back(Value::List{weights, bias});
    return all.size() == 1 ? all.front() : Value(all);
  }
};

Value conv2d(const Tensor& input, const Tensor& weights, const DevicePtr& device, uint32_t inputs,
             uint32_t outputs, uint32_t images, uint32_t height, uint32_t width, Pair kernel,
             Pair stride, const Padding& padding, Pair dilation, uint32_t groups,
             const std::optional<Tensor>& bias, const Config& config, const Compute& compute,
             const Slices& slices, bool withSize, bool withWeights, const Output& output) {
  const Geometry geometry = {images, {height, width}, kernel, stride, padding, dilation};
  const product_arguments::Windows windows = geometry.windows();
  return Convolution{input,
                     weights,
                     bias,
                     device,
                     geometry,
                     {inputs, outputs, kernel, groups},
                     config.value_or(Conv2dConfig{}),
                     compute,
                     slices}
      .results(output, Value::List{windows.result[0], windows.result[1]}, withSize, withWeights);
}

Value conv1d(const Tensor& input, const Tensor& weights, const DevicePtr& device, uint32_t inputs,
             uint32_t outputs, uint32_t images, uint32_t length, uint32_t kernel, uint32_t stride,
             const std::variant<uint32_t, Pair>& padding, uint32_t dilation, uint32_t groups,
             const std::optional<Tensor>& bias, const Config& config, const Compute& compute,
             const Slices& slices, bool withSize, bool withWeights, const Output& output) {
  const auto* both = std::get_if<uint32_t>(&padding);
  const auto [left, right] = both ? Pair{*both, *both} : std::get<Pair>(padding);
  const Geometry geometry = {
      images,       {1, length}, {1, kernel}, {1, stride}, std::array{0U, 0U, left, right},
      {1, dilation}};
  return Convolution{input,
                     weights,
                     bias,
                     device,
                     geometry,
                     {inputs, outputs, {1, kernel}, groups},
                     config.value_or(Conv2dConfig{}),
                     compute,
                     slices.value_or(SliceConfig{SliceType::L1Full})}
      .results(output, geometry.windows().result[1], withSize, withWeights);
}

/// The prepared form depends on the filter alone, so most of ttnn's parameters go unused.
using Unused = const Value&;

Tensor prepareWeights(const Tensor& weights, const std::string& order, Unused,
                      const DevicePtr& device, uint32_t inputs, uint32_t outputs, Pair kernel,
                      uint32_t groups, const Config& config, Unused, Unused, Unused, Unused, Unused,
                      Unused, Unused, Unused, Unused, Unused, Unused, Unused, const Output&) {
  if (order != "OIHW")
    refuse("weights_format", "'OIHW'", concat("'", order, "'"));
  return preparedWeights(weights, {inputs, outputs, kernel, groups},
                         config ? config->weights_dtype : std::nullopt, device);
}

Tensor prepareBias(const Tensor& bias, const DevicePtr& device, Unused, uint32_t outputs, Unused,
                   Unused, const Config& config, Unused, Unused, Unused, Unused, Unused, Unused,
                   Unused, Unused, Unused, Unused, Unused, Unused, const Output&) {
  const std::optional<DataFormat> format = config ? config->weights_dtype : std::nullopt;
  return preparedBias(bias, outputs, format.value_or(bias.dtype()), device);
}

/// All parameters are keywords.
template <typename Function>
void add(const std::string& name, std::string doc, Function function,
         std::initializer_list<std::vector<Parameter>> lists) {
  std::vector<Parameter> parameters = {kKeywordsOnly};
  for (const std::vector<Parameter>& list : lists)
    parameters.insert(parameters.end(), list.begin(), list.end());
  register_operation(name, std::move(doc), {overload(function, parameters)},
                     {.keepsHostTensors = true});
}

void registerAll() {
  register_enum<SliceType>("ttnn.Op2DSliceType");
  register_config<SliceConfig>("ttnn.Op2DSliceConfig|Conv2dSliceConfig",
                               "Whether the result of a convolution or pooling is in L1 or DRAM.",
                               {"slice_type"});
  registerPooling();
  register_enum<PaddingMode>("ttnn.PaddingMode");
  register_config<Conv2dConfig>("ttnn.Conv2dConfig|Conv1dConfig",
                                "The types, the activation and the shards of a convolution.");
  const std::vector<Parameter> first = {"input_tensor", "weight_tensor", "device",
                                        "in_channels",  "out_channels",  "batch_size"};
  const std::vector<Parameter> last = {{"groups", 1},
                                       {"bias_tensor", std::nullopt},
                                       {"conv_config", std::nullopt},
                                       {"compute_config", std::nullopt},
                                       {"slice_config", std::nullopt},
                                       {"return_output_dim", false},
                                       {"return_weights_and_bias", false}};
  const Value ones = Value::List{1, 1};
  add("ttnn.conv2d",
      "Convolves images whose last axis is the channels. The result is (1, 1, pixels, channels).",
      conv2d,
      {first,
       {"input_height",
        "input_width",
        "kernel_size",
        {"stride", ones},
        {"padding", Value::List{0, 0}},
        {"dilation", ones}},
       last});
  add("ttnn.conv1d", "As `conv2d`, for images of one row.",

      conv1d,
      {first,
       {"input_length", "kernel_size", {"stride", 1}, {"padding", 0}, {"dilation", 1}},
       last});

  std::vector<Parameter> sizes = {"device",      "in_channels", "out_channels",
                                  "kernel_size", "groups",      {"conv_config", std::nullopt}};
  for (const char* name : {"input_memory_config", "input_layout", "batch_size", "input_height",
                           "input_width", "stride", "padding", "dilation", "input_dtype",
                           "output_dtype", "compute_config", "slice_config"})
    sizes.emplace_back(name, std::nullopt);
  add("ttnn.prepare_conv_weights", "The weights as `conv2d` reads them.", prepareWeights,
      {{"weight_tensor", {"weights_format", "OIHW"}, {"has_bias", false}}, sizes});
  add("ttnn.prepare_conv_bias", "The bias as `conv2d` reads it.", prepareBias,
      {{"bias_tensor"}, sizes});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops::convolution
