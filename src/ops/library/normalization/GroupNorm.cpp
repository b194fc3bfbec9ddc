// ttnn.group_norm. A group's channels need not fill tiles, so the mean and the variance are found
// for each channel first. Those few numbers give each channel a factor and an offset, which one
// launch applies.

#include "ops/Operation.h"
#include "ops/kits/formula/Elementwise.h"
#include "ops/kits/formula/Functions.h"
#include "ops/kits/lines/Lines.h"
#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

using formula::Float, formula::Term;
using Optional = std::optional<Tensor>;

constexpr DataFormat kFloat = DataFormat::Float32;

/// A factor and an offset for each channel of each sample.
struct Affine {
  struct operation_attributes_t {};
  struct tensor_args_t {
    Tensor input_tensor;
    Tensor factors;
    Tensor offsets;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A, T tensors, Tensor& output) {
      const auto oneTile = [](const char* name, const Tensor& tensor) {
        return LineProgram::Operand{.name = name,
                                    .tensor = tensor,
                                    .use = LineProgram::Operand::Use::PerLine,
                                    .view = Shape{kTileSide}};
      };
      const LineProgram lines = {.space = {output.shape(), {1, 2}},
                                 .operands = {{"input", tensors.input_tensor},
                                              oneTile("factors", tensors.factors),
                                              oneTile("offsets", tensors.offsets)},
                                 .costs = {900, 0}};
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

Output wide() { return {kFloat, MemoryConfig{}}; }

Tensor tiledAs(const Tensor& tensor, const Shape& shape) {
  return gather({tensor}, {shape, {Piece::whole(shape)}, Layout::Tile}, inDram());
}

/// ttnn pads the channels of each core to whole sticks of 32.
Tensor byGroup(const char* name, const Tensor& given, const Tensor& input, uint32_t groups) {
  requireFloat(name, given);
  const uint32_t channels = input.shape().back();
  const Shape shape = {groups, channels / groups};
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
  const Shape grouped = {shape[0], groups, channels / groups};
  const Shape perChannel = {shape[0], 1, 1, channels};
  const Optional gain = weight ? byGroup("weight", *weight, input, groups) : Optional();
  const Optional shift = bias ? byGroup("bias", *bias, input, groups) : Optional();

  const auto mean = [](const Tensor& of, const Value& dim) {
    return call("ttnn.mean", {of, dim, true}, wide());
  };
  const auto variance = [](const Tensor& of, const Value& dim) {
    return call("ttnn.var", {of, dim, true}, wide(), {{"correction", false}});
  };
  const Tensor x = tiled(input);
  const Value pixels = std::vector{1, 2};
  const Tensor means = tiledAs(mean(x, pixels), grouped);
  const Tensor variances = tiledAs(variance(x, pixels), grouped);

  const Float a(Term::operand(0));
  const Float b(Term::operand(1));
  const Float c(Term::operand(2));
  std::vector<Tensor> operands = {mean(variances, -1), variance(means, -1)};
  Float value = rsqrt(formula::addScalar(a + b, epsilon));
  if (gain) {
    operands.push_back(*gain);
    value = value * c;
  }
  const Tensor factors = evaluate(value.term, operands, grouped, kFloat, wide());
  operands = {mean(means, -1), factors};
  if (shift)
    operands.push_back(*shift);
  const Tensor offsets =
      evaluate((shift ? c - a * b : -(a * b)).term, operands, grouped, kFloat, wide());

  const Layout layout = wantedLayout.value_or(input.layout());
  Output target = placedLike(input, shape, layout, output);
  if (inPlace.value_or(true) && input.memoryConfig().isSharded() && layout == Layout::RowMajor &&
      layout == input.layout())
    target = {input.dtype(), input.memoryConfig(), input};
  target.dtype = target.dtype.value_or(input.dtype());
  const Affine::tensor_args_t tensors = {x, tiledAs(factors, perChannel),
                                         tiledAs(offsets, perChannel)};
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
