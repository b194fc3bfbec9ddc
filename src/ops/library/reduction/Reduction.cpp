// ttnn.sum, mean, max, min, prod, var, std, argmax and experimental.fast_reduce_nc.

#include "ops/library/reduction/Reduce.h"

namespace tw::ops::reduction {
namespace {

using Dims = std::optional<std::variant<int64_t, std::vector<int64_t>>>;
using Config = std::optional<ComputeKernelConfig>;
using SomeCores = std::optional<Cores>;

/// Which axes of the input are reduced.
std::vector<bool> chosenAxes(const Dims& dim, size_t rank) {
  std::vector<int64_t> dims;
  if (dim)
    dims = dim->index() == 0 ? std::vector{std::get<0>(*dim)} : std::get<1>(*dim);
  std::vector<bool> chosen(std::max<size_t>(rank, 1), dims.empty());
  for (const int64_t each : dims) {
    const uint32_t axis = normalizeDim("dim", each, chosen.size());
    if (chosen[axis])
      refuse("dim", "dimensions that differ", shapeText(dims));
    chosen[axis] = true;
  }
  return chosen;
}

Tensor fold(Settings settings, const Tensor& input, const Dims& dim, bool keepdim,
            const Config& config, const SomeCores& cores, std::optional<Layout> wanted,
            Output output) {
  const Statistic statistic = settings.statistic;
  const DataFormat format = input.dtype();
  if (statistic >= Statistic::Mean || settings.scalar != 1)
    requireFloat("input_tensor", input);
  if (isInteger(format) && statistic == Statistic::Product)
    warnCard("prod takes only bfloat16, float32 and bfloat8_b");
  else if (isInteger(format) && info(format).elementBytes < sizeof(uint32_t))
    warnCard("a reduction takes no integers of fewer than 32 bits");

  const bool adds = statistic == Statistic::Sum || statistic == Statistic::Mean;
  settings.fp32_dest_acc_en = !config || config->fp32_dest_acc_en || !adds || isInteger(format);
  settings.area = areaOf("sub_core_grids", cores, *input.device());
  // A sum of narrow integers would not fit their own type.
  const bool widens = isInteger(format) && (adds || statistic == Statistic::Product);
  output.dtype = output.dtype.value_or(widens ? formatInDst(format) : format);
  const Layout layout = wanted.value_or(input.layout());
  if (layout == Layout::RowMajor && isBlockFloat(*output.dtype))
    refuse(wanted ? "output_layout" : "dtype",
           wanted ? "tiled for a block float" : "a type that a row-major result can have",
           wanted ? "row-major" : info(*output.dtype).name);
  return reduce(settings, input, chosenAxes(dim, input.shape().size()), keepdim, layout, output);
}

template <Statistic Of>
Tensor total(const Tensor& input, const Dims& dim, bool keepdim, const Config& config, float scalar,
             std::optional<bool>, const SomeCores& cores, bool, std::optional<Layout> layout,
             const Output& output) {
  return fold({Of, scalar}, input, dim, keepdim, config, cores, layout, output);
}

template <Statistic Of>
Tensor extreme(const Tensor& input, const Dims& dim, bool keepdim, const Config& config,
               float scalar, std::optional<bool>, const SomeCores& cores, bool,
               const Output& output) {
  return fold({Of, scalar}, input, dim, keepdim, config, cores, std::nullopt, output);
}

template <Statistic Of>
Tensor spread(const Tensor& input, const Dims& dim, bool keepdim, const Config& config,
              float scalar, bool correction, const SomeCores& cores, const Output& output) {
  return fold({Of, scalar, correction}, input, dim, keepdim, config, cores, Layout::Tile, output);
}

Tensor product(const Tensor& input, const Dims& dim, bool keepdim, float scalar,
               const Config& config, const Output& output) {
  if (scalar != 1)
    refuse("scalar", "1 for a product", concat(scalar));
  return fold({Statistic::Product}, input, dim, keepdim, config, {}, std::nullopt, output);
}

Tensor productInto(const Tensor& input, const std::vector<int64_t>& dims, const Output& output) {
  return product(input, dims, true, 1, std::nullopt, output);
}

/// As in ttnn, the result's padding is part of its shape.
Tensor sumOfMatrices(const Tensor& input, const std::vector<int64_t>& dims,
                     const std::optional<Tensor>& given, const Config& config,
                     const SomeCores& cores, const Output& wanted) {
  const size_t rank = input.shape().size();
  if (dims.empty())
    refuse("dims", "at least one dimension", "none");
  for (const int64_t dim : dims)
    if (normalizeDim("dims", dim, rank) + 2 >= rank)
      refuse("dims", "dimensions before the last two", shapeText(dims), "call ttnn.sum");
  Output output = given ? Output{given->dtype(), given->memoryConfig(), given} : wanted;
  output.memory_config = output.memory_config.value_or(MemoryConfig{});
  const auto sum = [&](const Output& target) {
    return fold({Statistic::Sum}, input, dims, true, config, cores, Layout::Tile, target);
  };
  if (TensorSpec{input.shape()}.paddedShape() == input.shape())
    return sum(output);
  const Tensor real = sum({output.dtype, MemoryConfig{}});
  if (output.output_tensor && output.output_tensor->shape() == real.shape())
    return deliver(real, output);
  return gather({real}, {real.spec().paddedShape(), {Piece::whole(real.shape())}}, output);
}

Tensor argmax(const Tensor& input, std::optional<int64_t> dim, bool keepdim, const SomeCores& cores,
              std::optional<bool>, const Output& wanted) {
  const Settings settings = {.statistic = Statistic::Argmax,
                             .area = areaOf("sub_core_grids", cores, *input.device())};
  const size_t rank = input.shape().size();
  Output output = wanted;
  output.dtype = output.dtype.value_or(DataFormat::UInt32);
  output.memory_config = output.memory_config.value_or(input.memoryConfig().interleaved());
  if (input.memoryConfig().isSharded())
    warnCard("argmax takes only interleaved tensors");
  if (dim || rank < 2)
    return reduce(settings, input, chosenAxes(dim, rank), keepdim, Layout::RowMajor, output);

  if (input.layout() == Layout::Tile)
    warnCard("without a dim, argmax takes only row-major tensors");
  const Shape row = withRank({static_cast<uint32_t>(input.spec().elements())}, keepdim ? rank : 1);
  const Tensor all = reshape(toLayout(input, Layout::RowMajor, inDram()), row);
  return reduce(settings, all, chosenAxes(-1, row.size()), keepdim, Layout::RowMajor, output);
}

void registerAll() {
  const Parameter dim = {"dim", std::nullopt};
  const Parameter keepdim = {"keepdim", false};
  const Parameter config = {"compute_kernel_config", std::nullopt};
  const Parameter scalar = {"scalar", 1.0};
  const Parameter cores = {"sub_core_grids", std::nullopt};
  const auto add = [&](const char* name, const char* doc, auto function,
                       std::initializer_list<Parameter> more) {
    std::vector<Parameter> all = {"input_tensor", dim, keepdim, kKeywordsOnly, config, scalar};
    all.insert(all.end(), more);
    register_operation(name,
                       concat("The ", doc,
                              " of `scalar` times the elements along `dim`: one axis, ",
                              "several, or all if it is None."),
                       {overload(function, all)});
  };
  const Parameter unused = {"correction", std::nullopt};
  const Parameter fast = {"fast_and_approximate_mode", false};
  const Parameter layout = {"output_layout", std::nullopt};
  add("ttnn.sum", "sum", total<Statistic::Sum>, {unused, cores, fast, layout});
  add("ttnn.mean", "mean", total<Statistic::Mean>, {unused, cores, fast, layout});
  add("ttnn.max", "largest", extreme<Statistic::Max>, {unused, cores, fast});
  add("ttnn.min", "smallest", extreme<Statistic::Min>, {unused, cores, fast});
  add("ttnn.var", "variance", spread<Statistic::Variance>, {{"correction", true}, cores});
  add("ttnn.std", "standard deviation", spread<Statistic::Deviation>,
      {{"correction", true}, cores});

  register_operation(
      "ttnn.prod", "The product of the elements along `dim`, or of all if it is None.",
      {overload(product, {"input_tensor", dim, keepdim, kKeywordsOnly, scalar, config}),
       overload(productInto, {"input_tensor", "output_tensor", kKeywordsOnly, "dims"})});
  register_operation("ttnn.experimental.fast_reduce_nc",
                     "The sum along axes before the last two, which it keeps with a length of 1.",
                     {overload(sumOfMatrices, {"input|input_tensor",
                                               kKeywordsOnly,
                                               {"dims", Value::List{}},
                                               {"output", std::nullopt},
                                               config,
                                               cores})});
  register_operation(
      "ttnn.argmax",
      "The index of the first largest element along `dim`, or among all if it is None, as "
      "row-major uint32.",
      {overload(argmax, {"input_tensor",
                         dim,
                         keepdim,
                         kKeywordsOnly,
                         cores,
                         {"enable_secondary_dm", std::nullopt}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops::reduction
