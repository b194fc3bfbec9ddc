// ttnn.softmax, and its relatives that scale and mask first, or work in place.

#include "ops/framework/Session.h"
#include "ops/library/normalization/Normalize.h"

namespace tw::ops::normalization {
namespace {

struct SoftmaxDefaultProgramConfig {};

struct SoftmaxShardedMultiCoreProgramConfig {
  GridSize compute_with_storage_grid_size;
  uint32_t subblock_w = 1;
  uint32_t block_h = 1;
  uint32_t block_w = 1;
};

using ProgramConfig =
    std::optional<std::variant<SoftmaxDefaultProgramConfig, SoftmaxShardedMultiCoreProgramConfig>>;
using Mask = std::optional<Tensor>;

bool isForShards(const ProgramConfig& program) { return program && program->index() == 1; }

Settings settingsOf(const Tensor& input, const ProgramConfig& program, const Config& config,
                    bool stable) {
  if (input.layout() != Layout::Tile)
    warnCard("inputs to softmax must be tilized");
  const bool wide = input.dtype() == DataFormat::Float32;
  Settings settings = {.kind = Kind::Softmax,
                       .numeric_stable = stable,
                       .compute_kernel_config = config.value_or(ComputeKernelConfig{
                           .math_approx_mode = !wide, .fp32_dest_acc_en = wide})};
  if (isForShards(program)) {
    const auto& [grid, subblock, height, width] = std::get<1>(*program);
    applyBlocking({grid, subblock, height, width}, input, settings);
  }
  return settings;
}

Tensor along(const Tensor& input, int64_t dim, Settings settings, const Output& output) {
  const auto rank = static_cast<int32_t>(std::max<size_t>(input.shape().size(), 1));
  settings.dim = static_cast<int32_t>(normalizeDim("dim", dim, rank)) - rank;
  return normalize(settings, {input}, output);
}

/// A row-major mask may have each of its rows cut into rows of 32.
Tensor withWholeRows(const Tensor& mask, uint32_t width) {
  Shape shape = mask.shape();
  if (mask.layout() == Layout::Tile || shape.size() < 2 || shape.back() != kTileSide ||
      shape.end()[-2] * kTileSide != width)
    return mask;
  shape.end()[-2] = 1;
  shape.back() = width;
  return reshape(mask, shape, inDram());
}

/// ttnn takes the call, so this is no refusal, but its result is seldom the one that was meant.
void warnOfIgnoredRows(uint32_t rows) {
  const detail::ActiveCall* call = detail::activeCall();
  if (!call || !call->session.options.warn)
    return;
  const tensix::LaunchOptions& options = call->session.options;
  if (const auto warning = options.severities.judge(
          Check::Card, {.message = concat("as on a card, only the first of the mask's ", rows,
                                          " rows is used, since the mask is not called causal"),
                        .hint = "pass is_causal_mask=True, or a mask of one row"}))
    options.warn(*warning);
}

void checkMask(const Tensor& input, const Tensor& mask, bool causal, bool ofOneBatch) {
  requireFloat("mask", mask);
  const Shape whole = withRank(input.shape(), 2);
  Shape shape = withRank(mask.shape(), 2);
  uint32_t& rows = shape.end()[-2];
  if (!causal && rows > 1 && rows == whole.end()[-2])
    warnOfIgnoredRows(rows);
  if (!causal || (rows % kTileSide == 0 && whole.end()[-2] % rows == 0))
    rows = 1;
  if (broadcast(whole, shape) != whole)
    refuse("mask", concat("of a shape that broadcasts to ", shapeText(input.shape())),
           shapeText(mask.shape()));

  shape = withRank(shape, whole.size());
  if (mask.memoryConfig().isSharded() || whole.size() < 3)
    return;
  if (std::any_of(shape.begin() + 1, shape.end() - 2, [](uint32_t each) { return each != 1; }))
    warnCard("a mask must be the same for all heads", "add it with ttnn.add before the softmax");
  else if (shape.front() != whole.front() && !ofOneBatch)
    warnCard("the input and the mask must have the same batch size");
}

Tensor masked(const Tensor& input, std::optional<float> scale, const Mask& mask, bool causal,
              bool ofOneBatch, Settings settings, const Output& output) {
  settings.scale = scale.value_or(1);
  if (!mask) {
    if (causal)
      warnCard("a causal softmax needs a mask");
    else if (scale)
      warnCard("a scale must not be set without a mask");
    return normalize(settings, {input}, output);
  }
  const Tensor addend = causal ? *mask : withWholeRows(*mask, withRank(input.shape(), 1).back());
  checkMask(input, addend, causal, ofOneBatch);
  settings.addendIsRow = !causal;
  return normalize(settings, {input, addend}, output);
}

Tensor softmax(const Tensor& input, int64_t dim, const Config& config, bool stable,
               const Output& output) {
  return along(input, dim, settingsOf(input, {}, config, stable), output);
}

Tensor softmaxInPlace(const Tensor& input, int64_t dim, const ProgramConfig& program,
                      const Config& config, bool stable, const Output& output) {
  return along(input, dim, settingsOf(input, program, config, stable), output);
}

Tensor scaleMask(const Tensor& input, std::optional<float> scale, const Mask& mask, bool causal,
                 const Config& config, bool stable, const Output& output) {
  return masked(input, scale, mask, causal, false, settingsOf(input, {}, config, stable), output);
}

Tensor scaleMaskInPlace(const Tensor& input, std::optional<float> scale, const Mask& mask,
                        const ProgramConfig& program, bool causal, const Config& config,
                        bool stable, const Output& output) {
  return masked(input, scale, mask, causal, isForShards(program),
                settingsOf(input, program, config, stable), output);
}

Tensor scaleCausalInPlace(const Tensor& input, std::optional<float> scale, const Mask& mask,
                          const ProgramConfig& program, const Config& config, bool stable,
                          const Output& output) {
  return masked(input, scale, mask, true, true, settingsOf(input, program, config, stable), output);
}

template <bool InPlace>
Tensor attention(const Tensor& input, std::optional<int64_t> headSize, const Mask& mask,
                 const ProgramConfig& program, std::optional<bool> causal, const Output& output) {
  if (headSize && *headSize < 1)
    refuse("head_size", "at least 1", concat(*headSize));
  Settings settings = settingsOf(input, program, std::nullopt, true);
  settings.scale = static_cast<float>(1 / std::sqrt(static_cast<double>(headSize.value_or(1))));
  if (mask)
    return masked(input, settings.scale, mask, causal.value_or(false), isForShards(program),
                  settings, output);
  if (InPlace)
    warnCard("the form that works in place needs an attention_mask");
  return normalize(settings, {input}, output);
}

void registerAll() {
  register_config<SoftmaxDefaultProgramConfig>("ttnn.SoftmaxDefaultProgramConfig",
                                               "Leaves a softmax to choose its cores and blocks.");
  register_config<SoftmaxShardedMultiCoreProgramConfig>(
      "ttnn.SoftmaxShardedMultiCoreProgramConfig",
      "A softmax on shards of block_h x block_w tiles, with subblock_w tiles in DST at a time.",
      {"compute_with_storage_grid_size", "subblock_w", "block_h", "block_w"});

  const Parameter dim = {"dim", -1};
  const Parameter scale = {"scale", std::nullopt};
  const Parameter mask = {"mask", std::nullopt};
  const Parameter causal = {"is_causal_mask", false};
  const Parameter program = {"program_config", std::nullopt};
  const Parameter config = {"compute_kernel_config", std::nullopt};
  const Parameter stable = {"numeric_stable", true};
  const Parameter unstable = {"numeric_stable", false};
  register_operation("ttnn.softmax", "exp(x) over its sum along `dim`.",
                     {overload(softmax, {"input_tensor", dim, kKeywordsOnly, config, stable})});
  register_operation("ttnn.softmax_in_place", "ttnn.softmax, whose result replaces its input.",
                     {inPlace(overload(softmaxInPlace, {"input_tensor", dim, kKeywordsOnly, program,
                                                        config, stable}))});
  register_operation(
      "ttnn.scale_mask_softmax",
      "The softmax of x * scale + mask along the last axis. Unless the mask is causal, its first "
      "row serves for all rows.",
      {overload(scaleMask, {"input_tensor", scale, mask, kKeywordsOnly, causal, config, stable})});
  register_operation(
      "ttnn.scale_mask_softmax_in_place",
      "ttnn.scale_mask_softmax, whose result replaces its input.",
      {inPlace(overload(scaleMaskInPlace, {"input_tensor", scale, mask, kKeywordsOnly, program,
                                           causal, config, unstable}))});
  register_operation(
      "ttnn.scale_causal_mask_hw_dims_softmax_in_place",
      "ttnn.scale_mask_softmax_in_place with one causal mask for all matrices.",
      {inPlace(overload(scaleCausalInPlace,
                        {"input_tensor", scale, mask, kKeywordsOnly, program, config, unstable}))});
  const std::vector<Parameter> parameters = {"tensor|input_tensor",
                                             kKeywordsOnly,
                                             {"head_size", std::nullopt},
                                             {"attention_mask", std::nullopt},
                                             program,
                                             {"causal_mask", false}};
  register_operation("ttnn.transformer.attention_softmax",
                     "ttnn.scale_mask_softmax with a scale of 1 / sqrt(head_size).",
                     {overload(attention<false>, parameters)});
  register_operation("ttnn.transformer.attention_softmax_",
                     "ttnn.transformer.attention_softmax, whose result replaces its input.",
                     {inPlace(overload(attention<true>, parameters))});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops::normalization
