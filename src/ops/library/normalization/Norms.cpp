// ttnn.layer_norm and rms_norm, whole or in the two steps of a row that lies on several chips.

#include "ops/library/normalization/Normalize.h"

namespace tw::ops::normalization {
namespace {

struct LayerNormDefaultProgramConfig {
  bool legacy_reduction = false;
  bool legacy_rsqrt = false;
  bool use_welford = false;
};

struct LayerNormShardedMultiCoreProgramConfig {
  GridSize compute_with_storage_grid_size;
  uint32_t subblock_w = 1;
  uint32_t block_h = 1;
  uint32_t block_w = 1;
  bool inplace = false;
  bool legacy_reduction = false;
  bool legacy_rsqrt = false;
  bool use_welford = false;
};

using Sharded = LayerNormShardedMultiCoreProgramConfig;
using ProgramConfig = std::optional<std::variant<LayerNormDefaultProgramConfig, Sharded>>;
using Optional = std::optional<Tensor>;

const Sharded* forShards(const ProgramConfig& program) {
  return program ? std::get_if<Sharded>(&*program) : nullptr;
}

Settings settingsOf(Kind kind, Stage stage, const Tensor& input, const ProgramConfig& program,
                    const Config& config) {
  requireRank("input_tensor", input, 1);
  if (input.memoryConfig().layout == TensorMemoryLayout::HeightSharded)
    warnCard("height sharded inputs are not supported");
  const bool wide = kind == Kind::Layer && stage == Stage::Whole;
  Settings settings = {
      .kind = kind,
      .stage = stage,
      .exact = program && std::visit([](const auto& each) { return each.use_welford; }, *program),
      .compute_kernel_config = config.value_or(
          ComputeKernelConfig{.math_approx_mode = !wide, .fp32_dest_acc_en = wide})};
  if (const Sharded* given = forShards(program))
    applyBlocking(
        {given->compute_with_storage_grid_size, given->subblock_w, given->block_h, given->block_w},
        input, settings);
  return settings;
}

/// The result has the input's very shards unless it is given others, and may replace it.
Output targetOf(const Tensor& input, const ProgramConfig& program, Output output) {
  const MemoryConfig& own = input.memoryConfig();
  if (forShards(program) && forShards(program)->inplace)
    return {input.dtype(), own, input};
  if (output.memory_config && output.memory_config->lacksShardSpec() &&
      output.memory_config->layout == own.layout && output.memory_config->space == own.space)
    output.memory_config = own;
  return output;
}

/// The reader takes the first row of a row of tiles, or row-major rows of whole sticks.
Optional asVector(const char* name, const Optional& given, uint32_t width) {
  if (!given)
    return std::nullopt;
  requireFloat(name, *given);
  const uint32_t columns = withRank(given->shape(), 1).back();
  const bool isTiled = given->layout() == Layout::Tile;
  if (isTiled && columns == width && given->spec().pages() == dividedUp(width, kTileSide))
    return given;
  if (given->spec().elements() != width)
    refuse(name, concat("of ", counted(width, "element"), ", as the input's last axis is"),
           concat("of shape ", shapeText(given->shape())));
  if (isTiled)
    warnCard(concat("a tiled ", name, " must be as wide as the input"));
  else if (columns != kTileSide)
    warnCard(concat("a row-major ", name, " must be cut into rows of 32"));
  if (!isTiled && columns % kTileSide == 0)
    return inWholeRows(*given);
  return tiled(reshape(*given, {width}, inDram()));
}

Operands operandsOf(const Tensor& input, const Optional& residual, const Optional& weight,
                    const Optional& bias) {
  if (residual) {
    requireFloat("residual_input_tensor", *residual);
    requireShape("residual_input_tensor", *residual, input.shape());
  }
  if (weight && bias && weight->layout() != bias->layout())
    warnCard("the weight and the bias must have the same layout");
  const uint32_t width = input.shape().back();
  return {input, residual, asVector("weight", weight, width), asVector("bias", bias, width)};
}

template <Kind Of>
Tensor norm(const Tensor& input, float epsilon, const Optional& weight, const Optional& bias,
            const Optional& residual, const ProgramConfig& program, const Config& config,
            const Output& output) {
  Settings settings = settingsOf(Of, Stage::Whole, input, program, config);
  settings.epsilon = epsilon;
  return normalize(settings, operandsOf(input, residual, weight, bias),
                   targetOf(input, program, output));
}

Tensor layerNorm(const Tensor& input, float epsilon, const Optional& weight, const Optional& bias,
                 const Optional& residual, const ProgramConfig& program, const Config& config,
                 const Optional&, const Output& output) {
  return norm<Kind::Layer>(input, epsilon, weight, bias, residual, program, config, output);
}

/// The sums of a sharded input are one shard, on its first core.
MemoryConfig placeOfSums(const Tensor& input, uint32_t width) {
  MemoryConfig memory = input.memoryConfig();
  const uint64_t rows = input.spec().pages() / tilesOf(input.shape()).back() * kTileSide;
  if (!memory.shardSpec || input.layout() != Layout::Tile || rows > memory.shardSpec->shape[0])
    return memory.interleaved();
  const auto corner = memory.shardSpec->boundingBox().first;
  return {memory.space, memory.layout,
          ShardSpec{{{corner, corner}},
                    {memory.shardSpec->shape[0], width},
                    memory.shardSpec->orientation}};
}

/// `Unused` is the one keyword in which the two kinds differ.
template <Kind Of, typename Unused>
Tensor sums(const Tensor& input, const Optional& residual, const Config& config,
            const ProgramConfig& program, const Unused&, bool fast, const Output& output) {
  Settings settings = settingsOf(Of, Stage::Sums, input, program, config);
  settings.exact |= input.dtype() == DataFormat::Float32 && !fast;
  Output target = output;
  target.dtype = output.dtype.value_or(DataFormat::BFloat16);
  if (!output.memory_config || output.memory_config->lacksShardSpec())
    target.memory_config = placeOfSums(input, kTileSide * (Of == Kind::Layer ? 2 : 1));
  return normalize(settings, operandsOf(input, residual, {}, {}), target);
}

template <Kind Of>
Tensor fromSums(const Tensor& input, const Tensor& stats, float epsilon, const Optional& weight,
                const Optional& bias, const Config& config, const ProgramConfig& program,
                const Output& output) {
  Settings settings = settingsOf(Of, Stage::FromSums, input, program, config);
  settings.epsilon = epsilon;
  requireFloat("stats", stats);
  const uint32_t perChip = kTileSide * (Of == Kind::Layer ? 2 : 1);
  Shape wanted = input.shape();
  wanted.back() = dividedUp(withRank(stats.shape(), 1).back(), perChip) * perChip;
  if (stats.shape().size() != wanted.size() || stats.shape().back() != wanted.back() ||
      tilesOf(stats.shape()) != tilesOf(wanted))
    refuse("stats", concat("of the input's rows, and ", perChip, " columns for each chip"),
           concat("of shape ", shapeText(stats.shape())));
  Operands operands = operandsOf(input, {}, weight, bias);
  operands.stats = tiled(stats);
  return normalize(settings, operands, targetOf(input, program, output));
}

Tensor rmsFromSums(const Tensor& input, const Tensor& stats, float epsilon, const Optional& weight,
                   const Optional& bias, const Config& config, const ProgramConfig& program,
                   std::optional<bool>, const Output& output) {
  return fromSums<Kind::RootMeanSquare>(input, stats, epsilon, weight, bias, config, program,
                                        output);
}

std::vector<Parameter> with(std::vector<Parameter> parameters,
                            std::initializer_list<Parameter> more) {
  parameters.insert(parameters.end(), more);
  return parameters;
}

void registerAll() {
  register_config<LayerNormDefaultProgramConfig>(
      "ttnn.LayerNormDefaultProgramConfig",
      "Leaves a norm to choose its cores and blocks. With use_welford it computes in float32.");
  register_config<Sharded>(
      "ttnn.LayerNormShardedMultiCoreProgramConfig",
      "A norm on shards of block_h x block_w tiles, with subblock_w tiles in DST at a time.",
      {"compute_with_storage_grid_size", "subblock_w", "block_h", "block_w", "inplace"});

  const Parameter epsilon = {"epsilon", 1e-12};
  const Parameter weight = {"weight", std::nullopt};
  const Parameter bias = {"bias", std::nullopt};
  const Parameter residual = {"residual_input_tensor", std::nullopt};
  const Parameter program = {"program_config", std::nullopt};
  const Parameter config = {"compute_kernel_config", std::nullopt};
  const Parameter reciprocals = {"recip_tensor", std::nullopt};
  const Parameter twoAxes = {"use_2d_core_grid", std::nullopt};
  const Parameter fast = {"fast_and_approximate_mode", false};
  constexpr Kind kLayer = Kind::Layer;
  constexpr Kind kRms = Kind::RootMeanSquare;
  using Flag = std::optional<bool>;

  const std::vector<Parameter> whole = {"input_tensor", kKeywordsOnly, epsilon, weight,
                                        bias,           residual,      program, config};
  register_operation("ttnn.layer_norm",
                     "(x - mean) / sqrt(variance + epsilon) * weight + bias along the last axis, "
                     "where x is the input plus the residual.",
                     {overload(layerNorm, with(whole, {reciprocals}))});
  register_operation("ttnn.rms_norm",
                     "x / sqrt(mean(x * x) + epsilon) * weight + bias along the last axis, where x "
                     "is the input plus the residual.",
                     {overload(norm<kRms>, whole)});

  const std::vector<Parameter> before = {"input_tensor", kKeywordsOnly, residual, config, program};
  register_operation("ttnn.layer_norm_pre_all_gather",
                     "Each row's sum of squares in column 0, and its sum in column 32, of 64.",
                     {overload(sums<kLayer, Optional>, with(before, {reciprocals, fast}))});
  register_operation("ttnn.rms_norm_pre_all_gather",
                     "Each row's sum of squares, in the first of 32 columns.",
                     {overload(sums<kRms, Flag>, with(before, {twoAxes, fast}))});

  const std::vector<Parameter> after = {"input_tensor", "stats", kKeywordsOnly, epsilon,
                                        weight,         bias,    config,        program};
  register_operation("ttnn.layer_norm_post_all_gather",
                     "ttnn.layer_norm of this chip's columns, by the gathered sums of all chips.",
                     {overload(fromSums<kLayer>, after)});
  register_operation("ttnn.rms_norm_post_all_gather",
                     "ttnn.rms_norm of this chip's columns, by the gathered sums of all chips.",
                     {overload(rmsFromSums, with(after, {twoAxes}))});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops::normalization
