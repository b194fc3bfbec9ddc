// ttnn.group_norm, in three launches. A group's channels need not fill tiles, so the mean and the
// variance are found for each channel first. Those few numbers give each channel a factor and an
// offset, which the last launch applies.
//
// Between the launches, each tile of a sample's channels has two tiles of float32, side by side,
// of which only the first rows count.

#include "ops/Operation.h"
#include "ops/kits/lines/Lines.h"
#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

using Optional = std::optional<Tensor>;
using Use = LineProgram::Operand::Use;

constexpr DataFormat kFloat = DataFormat::Float32;

/// The mean and the variance of each channel of each sample.
struct Moments {
  struct operation_attributes_t {};
  struct tensor_args_t {
    Tensor input_tensor;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A, T tensors, Tensor& output) {
      const Shape& shape = tensors.input_tensor.shape();
      const LineProgram lines = {.space = {shape, {1, 2}},
                                 .operands = {{"input", tensors.input_tensor}},
                                 .costs = {550, 2},
                                 .passes = 2,
                                 .delivery = lines::Delivery::PerLine,
                                 .results = 2,
                                 .buffers = [](uint32_t) {
                                   return std::vector{exactBuffer(lines::kOwn, "mean", kFloat, 1)};
                                 }};
      Kernel kernel = loadKernel(KernelRole::Compute, "reduction/compute.cpp");
      kernel.compileTimeArgs = {static_cast<uint32_t>(lines::Fold::Sum),
                                static_cast<uint32_t>(lines::Finish::Mean), true, false, true};
      for (int statistic = 0; statistic < 2; ++statistic)
        appendFinishing(kernel.commonRuntimeArgs, 1.0 * shape[1] * shape[2], 1);
      return lines.program(kernel, output);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A, T tensors) {
    const Shape tiles = tilesOf(tensors.input_tensor.shape());
    return {{tiles[0], 1, 1, 2 * tiles[3] * kTileSide}, kFloat};
  }
};

/// From those, a factor and an offset for each channel of each sample.
struct Coefficients {
  struct operation_attributes_t {
    uint32_t groupSize;
    float epsilon;
  };
  struct tensor_args_t {
    Tensor moments;
    Optional weight; ///< A row of tiles, as is the bias.
    Optional bias;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      const Shape& shape = tensors.moments.shape();
      const uint32_t tiles = shape[3] / kTileSide / 2;
      LineProgram lines = {
          .space = {{shape[0], tiles, kTileSide, shape[3]}, {3}},
          .operands = {{"moments", tensors.moments, Use::EveryPass, true}},
          .costs = {1, 0},
          .passes = 2,
          .delivery = lines::Delivery::PerLine,
          .results = 2,
          .buffers =
              [](uint32_t) { return std::vector{exactBuffer(lines::kOwn, "means", kFloat, 1)}; },
          .sharesLines = false};
      Kernel kernel = loadKernel(KernelRole::Compute, "normalization/groups.cpp");
      for (const auto& [name, row] :
           {std::pair("weight", tensors.weight), {"bias", tensors.bias}}) {
        kernel.compileTimeArgs.push_back(row ? lines.operands.size() : 0);
        if (row)
          lines.operands.push_back({name, *row, Use::PerLine, true, false, Shape{tiles, 1, 1}});
      }
      kernel.commonRuntimeArgs = {attributes.groupSize};
      appendFinishing(kernel.commonRuntimeArgs, attributes.groupSize, 1);
      appendFinishing(kernel.commonRuntimeArgs, attributes.groupSize, attributes.epsilon);
      return lines.program(kernel, output);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A, T tensors) { return tensors.moments.spec(); }
};

/// Applies those.
struct Affine {
  struct operation_attributes_t {};
  struct tensor_args_t {
    Tensor input_tensor;
    Tensor coefficients;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A, T tensors, Tensor& output) {
      const Shape& shape = output.shape();
      const LineProgram lines = {.space = {shape, {1, 2}},
                                 .operands = {{"input", tensors.input_tensor},
                                              {"coefficients", tensors.coefficients, Use::PerLine,
                                               true, false, Shape{shape[0], 1, 1, shape[3]}}},
                                 .costs = {700, 0}};
      return lines.program(loadKernel(KernelRole::Compute, "normalization/affine.cpp"), output);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input_tensor", tensors.input_tensor, Layout::Tile);
  }
  static TensorSpec compute_output_specs(A, T tensors) {
    return {tensors.input_tensor.shape(), kFloat};
  }
  static bool supports_output_dtype(A, T tensors, DataFormat format) {
    return !paddingSpoils(tensors.input_tensor.shape(), format);
  }
  static bool supports_in_place(A, T) { return true; }
};

Tensor tiledAs(const Tensor& tensor, const Shape& shape) {
  return gather({tensor}, {shape, {Piece::whole(shape)}, Layout::Tile}, inDram());
}

/// As a row of tiles. ttnn pads the channels of each core to whole sticks of 32.
Tensor byChannel(const char* name, const Tensor& given, const Tensor& input) {
  requireFloat(name, given);
  const uint32_t channels = input.shape().back();
  const Shape shape = {1, channels};
  if (given.spec().elements() == channels)
    return tiledAs(given, shape);
  const std::optional<ShardSpec>& shards = input.memoryConfig().shardSpec;
  const uint32_t each = shards ? std::min(shards->shape[1], channels) : channels;
  const Shape padded = {channels / each, dividedUp(each, kTileSide) * kTileSide};
  if (channels % each != 0 || given.spec().elements() != TensorSpec{padded}.elements())
    refuse(name, concat("of ", counted(channels, "element"), ", or padded for the input's shards"),
           concat("of shape ", shapeText(given.shape())),
           "make it with ttnn.create_group_norm_weight_bias_rm");
  Piece real = Piece::whole(padded);
  real.axes.back().length = each;
  return tiledAs(gather(given, real, inDram()), shape);
}

Tensor groupNorm(const Tensor& input, uint32_t groups, float epsilon, const Optional&,
                 const Optional& weight, const Optional& bias, std::optional<GridSize>,
                 std::optional<bool> inPlace, std::optional<Layout> wantedLayout,
                 std::optional<int64_t>, const std::optional<ComputeKernelConfig>&, const Optional&,
                 bool, const Output& output) {
  requireFloat("input_tensor", input);
  requireRank("input_tensor", input, 4, 4);
  const Shape& shape = input.shape();
  const uint32_t channels = shape.back();
  if (groups == 0 || channels % groups != 0)
    refuse("num_groups", concat("a divisor of the ", channels, " channels"), concat(groups));
  const Optional gain = weight ? byChannel("weight", *weight, input) : Optional();
  const Optional shift = bias ? byChannel("bias", *bias, input) : Optional();
  const Tensor x = tiled(input);
  const Tensor coefficients = launch<Coefficients>(
      {channels / groups, epsilon}, {launch<Moments>({}, {x}, inDram()), gain, shift}, inDram());

  const Layout layout = wantedLayout.value_or(input.layout());
  Output target = placedLike(input, shape, layout, output);
  if (inPlace.value_or(true) && input.memoryConfig().isSharded() && layout == Layout::RowMajor &&
      layout == input.layout())
    target = {input.dtype(), input.memoryConfig(), input};
  target.dtype = target.dtype.value_or(input.dtype());
  const Affine::tensor_args_t tensors = {x, coefficients};
  if (layout == Layout::Tile)
    return launch<Affine>({}, tensors, target);
  return toLayout(launch<Affine>({}, tensors, {target.dtype, MemoryConfig{}}), layout, target);
}

void registerAll() {
  register_operation("ttnn.group_norm",
                     "Normalises each sample of (N, H, W, C) over its pixels and the channels of "
                     "each group, and applies a weight and a bias for each channel.",
                     {overload(groupNorm, {"input_tensor",
                                           kKeywordsOnly,
                                           "num_groups",
                                           {"epsilon", 1e-12},
                                           {"input_mask", std::nullopt},
                                           {"weight", std::nullopt},
                                           {"bias", std::nullopt},
                                           {"core_grid", std::nullopt},
                                           {"inplace", true},
                                           {"output_layout", std::nullopt},
                                           {"num_out_blocks", std::nullopt},
                                           {"compute_kernel_config", std::nullopt},
                                           {"negative_mask", std::nullopt},
                                           {"use_welford", false}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
