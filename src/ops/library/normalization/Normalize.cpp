#include "ops/library/normalization/Normalize.h"

#include "ops/kits/walk/Walk.h"

namespace tw::ops::normalization {
namespace {

using namespace ::normalization;
using Use = LineProgram::Operand::Use;

struct Normalize {
  using operation_attributes_t = Settings;
  using tensor_args_t = Operands;
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static Recipe recipeOf(A attributes, T tensors, bool onFpu) {
    uint32_t buffers = 0;
    const auto next = [&](const std::optional<Tensor>& tensor) { return tensor ? ++buffers : 0; };
    return {.kind = attributes.kind,
            .stage = attributes.stage,
            .onFpu = onFpu,
            .approximates =
                attributes.compute_kernel_config.math_approx_mode && attributes.dim == -1,
            .stable = attributes.numeric_stable,
            .scales = attributes.scale != 1,
            .padded = withRank(tensors.input_tensor.shape(), 1).back() % kTileSide != 0,
            .addend = next(tensors.addend),
            .weight = next(tensors.weight),
            .bias = next(tensors.bias),
            .sums = next(tensors.stats)};
  }

  /// An addend that repeats down the input gets an axis to repeat along.
  static Shape viewOf(A attributes, T tensors, Shape shape) {
    shape = withRank(shape, 2);
    const uint32_t rows = tensors.addend ? withRank(tensors.addend->shape(), 2).end()[-2] : 1;
    if (!attributes.addendIsRow && rows != 1 && rows != tensors.input_tensor.shape().end()[-2])
      shape.insert(shape.end() - 2, std::exchange(shape.end()[-2], rows) / rows);
    return shape;
  }

  static const char* addendSpread(A attributes, T tensors) {
    if (!tensors.addend)
      return "NONE";
    Shape shape = viewOf(attributes, tensors, tensors.addend->shape());
    Shape whole = viewOf(attributes, tensors, tensors.input_tensor.shape());
    if (attributes.addendIsRow) {
      shape.end()[-2] = 1;
      whole.end()[-2] = kTileSide;
    }
    return spreadOf(shape, whole);
  }

  static uint32_t blockOf(A attributes) {
    const uint32_t most = std::min(attributes.compute_kernel_config.compute().dstCapacity(), 8U);
    return attributes.subblock_w == 0 ? most : std::min(attributes.subblock_w, most);
  }

  static std::vector<CircularBufferSpec> ownBuffers(const Recipe& recipe, bool wide, uint32_t block,
                                                    uint32_t pitch) {
    std::vector<CircularBufferSpec> buffers;
    const auto add = [&](Own offset, const char* name, uint32_t tiles) {
      buffers.push_back(tileBuffer(uint32_t{lines::kOwn} + offset, name,
                                   wide ? DataFormat::Float32 : DataFormat::BFloat16, tiles));
      buffers.back().unpackToDst = !recipe.onFpu;
    };
    add(kCentreOffset, "centre", 1);
    add(kScaleOffset, "scale", 1);
    if (!recipe.onFpu)
      return buffers;
    add(kConstantsOffset, "constants", kConstantCount);
    add(kBetweenOffset, "between", std::min(block, pitch));
    if (recipe.makesValues() || (recipe.makesTerms() && recipe.needsSpare()))
      add(kFirstOffset, "values", pitch);
    if (recipe.makesTerms() || recipe.needsSpare())
      add(kSecondOffset, "terms", pitch);
    return buffers;
  }

  /// In a 16-bit DST, the error of a sum grows with the tiles that one core adds, and ttnn gives a
  /// whole line to one core. So teams stay small while that is not much slower than DRAM.
  static uint64_t tolerableCycles(const Tensor& input) {
    constexpr double kTolerance = 2;
    const tensix::Chip& chip = input.device()->chip();
    const auto bytes = static_cast<double>(2 * input.spec().pages() * input.spec().pageBytes());
    return std::llround(kTolerance * bytes / chip.timing.dramBytesPerCycle / chip.dramBanks.size());
  }

  static LineProgram linesOf(A attributes, T tensors, const Recipe& recipe) {
    const Shape shape = viewOf(attributes, tensors, tensors.input_tensor.shape());
    const bool onFpu = recipe.onFpu;
    const uint32_t statistics = recipe.stage == Stage::FromSums ? 0 : 1 + recipe.foldsValues();
    const uint32_t cycles = (onFpu ? 220 : 700) * (1 + statistics) + 500 * recipe.isSoftmax();
    LineProgram lines = {
        .space = {shape, {static_cast<uint32_t>(std::ssize(shape) + attributes.dim)}},
        .operands = {{"input", tensors.input_tensor, Use::EveryPass, false, onFpu, shape}},
        .costs = {cycles, statistics},
        .area = attributes.area,
        .passes = statistics + (recipe.stage != Stage::Sums)};
    if (onFpu)
      lines.compute = attributes.compute_kernel_config.compute();
    if (!lines.compute.fp32Dst && !recipe.isSoftmax())
      lines.costs.enough = tolerableCycles(tensors.input_tensor);
    if (tensors.addend) {
      const std::string_view spread = addendSpread(attributes, tensors);
      lines.operands.push_back({"addend", *tensors.addend, Use::EveryPass,
                                spread == "ROW" || spread == "SCALAR", onFpu,
                                viewOf(attributes, tensors, tensors.addend->shape())});
    }
    for (const auto& [name, vector] : {std::pair("weight", tensors.weight), {"bias", tensors.bias}})
      if (vector)
        lines.operands.push_back({name, *vector, Use::LastPass, true, onFpu, Shape{shape.back()}});
    if (tensors.stats)
      lines.operands.push_back({"stats", *tensors.stats, Use::PerLine});
    if (recipe.stage == Stage::Sums) {
      lines.delivery = lines::Delivery::PerLine;
      lines.results = recipe.sumsPerChip();
    }
    lines.buffers = [recipe, wide = lines.compute.fp32Dst, block = blockOf(attributes)](
                        uint32_t pitch) { return ownBuffers(recipe, wide, block, pitch); };
    return lines;
  }

  static Kernel kernelOf(A attributes, T tensors, const Recipe& recipe) {
    Kernel kernel = loadKernel(KernelRole::Compute, "normalization/compute.cpp");
    reflection::forEachMember(recipe, [&](std::string_view, const auto& member) {
      kernel.compileTimeArgs.push_back(static_cast<uint32_t>(member));
    });
    kernel.defines["ADDEND_SPREAD"] = addendSpread(attributes, tensors);
    auto factor = std::bit_cast<uint32_t>(attributes.scale);
    if (recipe.onFpu && !attributes.compute_kernel_config.fp32_dest_acc_en)
      factor = (factor + 0x8000) & 0xFFFF0000; // A fill would cut it short.
    kernel.commonRuntimeArgs = {blockOf(attributes), factor};
    const uint32_t chips =
        tensors.stats ? tensors.stats->shape().back() / kTileSide / recipe.sumsPerChip() : 1;
    const double elements =
        static_cast<double>(withRank(tensors.input_tensor.shape(), 1).back()) * chips;
    appendFinishing(kernel.commonRuntimeArgs, elements, 1);
    appendFinishing(kernel.commonRuntimeArgs, elements, attributes.epsilon);
    return kernel;
  }

  /// The FPU takes lines along the last axis, if their parts fit L1. The SFPU takes any.
  struct MultiCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      if (attributes.dim == -1 && !attributes.exact) {
        const Recipe recipe = recipeOf(attributes, tensors, true);
        if (std::optional<Program> program =
                linesOf(attributes, tensors, recipe)
                    .resident(kernelOf(attributes, tensors, recipe), output))
          return std::move(*program);
      }
      const Recipe recipe = recipeOf(attributes, tensors, false);
      return linesOf(attributes, tensors, recipe)
          .program(kernelOf(attributes, tensors, recipe), output);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input_tensor", tensors.input_tensor, Layout::Tile);
    requireFloat("input_tensor", tensors.input_tensor);
  }

  static TensorSpec compute_output_specs(A attributes, T tensors) {
    Shape shape = tensors.input_tensor.shape();
    if (attributes.stage == Stage::Sums)
      shape.back() = kTileSide * recipeOf(attributes, tensors, false).sumsPerChip();
    return {shape, DataFormat::Float32};
  }

  static bool supports_output_dtype(A attributes, T tensors, DataFormat format) {
    return !isInteger(format) &&
           (attributes.dim == -1 || !paddingSpoils(tensors.input_tensor.shape(), format));
  }

  /// Each tile is read for the last time before it is written, but for those that repeat.
  static bool supports_in_place(A attributes, T tensors) {
    const std::array repeated = {tensors.weight, tensors.bias, tensors.stats,
                                 attributes.addendIsRow ? tensors.addend : std::nullopt};
    return std::ranges::none_of(repeated, [&](const std::optional<Tensor>& each) {
      return each && each->spec() == tensors.input_tensor.spec();
    });
  }

  /// The exponentials, and every phase of the products.
  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor& output) {
    const bool isSoftmax = attributes.kind == Kind::Softmax;
    const uint32_t products = (isSoftmax || attributes.stage != Stage::Whole ? 1 : 2) +
                              tensors.weight.has_value() + (attributes.scale != 1);
    const auto phases = static_cast<uint32_t>(attributes.compute_kernel_config.compute().fidelity);
    const uint64_t cycles = (isSoftmax ? cyclesOf({"exp"}) : 0) +
                            products * phases * output.device()->chip().timing.multiplyPhase;
    return {sharedOut(output, static_cast<double>(tensors.input_tensor.spec().pages() * cycles))};
  }
};

} // namespace

Tensor normalize(const Settings& settings, Operands operands, const Output& output) {
  const Tensor input = operands.input_tensor;
  requireFloat("input_tensor", input);
  return inLayoutOf(input, output, [&](Output target) {
    target.dtype = target.dtype.value_or(input.dtype());
    operands.input_tensor = tiled(input);
    if (operands.addend)
      operands.addend = tiled(*operands.addend);
    return launch<Normalize>(settings, operands, target);
  });
}

void applyBlocking(const Blocking& blocking, const Tensor& input, Settings& settings) {
  const auto [grid, subblock, height, width] = blocking;
  const Grid workers = input.device()->chip().workers;
  if (subblock == 0 || height == 0 || width == 0)
    refuse("program_config", "of blocks of at least one tile", "of an empty block");
  if (grid.size() == 0 || grid.x > workers.x || grid.y > workers.y)
    refuse("program_config", concat("for a grid within the chip's ", workers.x, " x ", workers.y),
           concat("for one of ", grid.x, " x ", grid.y));
  settings.subblock_w = subblock;
  if (width % subblock != 0)
    warnCard("block_w must be divisible by subblock_w");
  if (const uint32_t slots = settings.compute_kernel_config.compute().dstCapacity();
      subblock > slots)
    warnCard(concat("subblock_w must be at most the ", slots, " tiles that DST holds"));

  const std::optional<ShardSpec>& shards = input.memoryConfig().shardSpec;
  if (!shards) {
    warnCard("the input must be sharded if its program config is for shards");
    settings.area = NodeRange{{0, 0}, {grid.x - 1, grid.y - 1}};
  } else if (shards->shape != std::array{height * kTileSide, width * kTileSide}) {
    warnCard(concat("block_h and block_w must be those of the input's shards, which are ",
                    shards->shape[0] / kTileSide, " x ", shards->shape[1] / kTileSide, " tiles"));
  }
}

} // namespace tw::ops::normalization
