#include "ops/library/matmul/ProgramConfigs.h"

namespace tw::ops::matmul {
namespace {

using product::Distribution;
using product::Pair;
using product::Scheme;
using enum TensorMemoryLayout;

/// No chip's L1 holds a side of more tiles, and products of such numbers stay within 32 bits.
constexpr uint32_t kLongestSide = 1 << 15;

struct Named {
  std::string_view name;
  uint32_t value;
};

void requireSizes(std::initializer_list<Named> sizes) {
  for (const auto& [name, value] : sizes)
    if (value == 0 || value > kLongestSide)
      refuse(name, concat("from 1 to ", kLongestSide), concat(value));
}

void requireDivisor(Named part, Named whole) {
  requireSizes({part});
  if (whole.value % part.value != 0)
    refuse(part.name, concat("a divisor of ", whole.name, ", which is ", whole.value),
           concat(part.value));
}

void requireFitsDst(Named height, Named width, const Call& call) {
  const uint32_t slots = call.compute.compute().dstCapacity();
  if (height.value * width.value > slots)
    throw Error(ErrorKind::Value,
                concat("a subblock of ", height.name, " x ", width.name, " = ", height.value, " x ",
                       width.value, " tiles does not fit DST, which holds ", slots),
                call.compute.fp32_dest_acc_en ? "fp32_dest_acc_en halves its room" : "");
}

/// Checks and takes the members that the three configs with a grid have in common.
template <typename Config>
Distribution blocksOf(const Config& config, Scheme scheme, const Call& call) {
  if (config.allowed_worker_cores)
    lacks("'allowed_worker_cores'", "give the grid by compute_with_storage_grid_size");
  Named rows = {"per_core_M", config.per_core_M};
  Named columns = {"per_core_N", config.per_core_N};
  requireSizes({rows, columns});
  bool fusesBatch = true;
  if constexpr (requires { config.out_block_h; }) {
    const auto narrow = [](Named& whole, std::string_view name, std::optional<uint32_t> part) {
      if (part) {
        requireDivisor({name, *part}, whole);
        whole = {name, *part};
      }
    };
    narrow(rows, "out_block_h", config.out_block_h);
    narrow(columns, "out_block_w", config.out_block_w);
    fusesBatch = config.fuse_batch;
    if (fusesBatch && call.isBatched)
      refuse("fuse_batch", "False if input_tensor_b has several matrices", "True");
  }
  const Named height = {"out_subblock_h", config.out_subblock_h};
  const Named width = {"out_subblock_w", config.out_subblock_w};
  requireDivisor({"in0_block_w", config.in0_block_w}, {"K in tiles", call.depth});
  requireDivisor(height, rows);
  requireDivisor(width, columns);
  requireFitsDst(height, width, call);
  if (call.memory.isSharded() && height.value != 1 && width.value != config.per_core_N)
    warnCard("for a sharded result, out_subblock_w must be per_core_N, or out_subblock_h 1");
  const auto [x, y] = config.compute_with_storage_grid_size;
  return {.scheme = scheme,
          .grid = {x, y},
          .sumDepth = config.in0_block_w,
          .perCore = {config.per_core_M, config.per_core_N},
          .block = {rows.value, columns.value},
          .subblock = {height.value, width.value},
          .fusesBatch = fusesBatch};
}

void warnUnlessIn(std::string_view name, const MemoryConfig& memory,
                  std::initializer_list<TensorMemoryLayout> allowed) {
  if (std::ranges::find(allowed, memory.layout) == allowed.end())
    warnCard(concat("with this program config, ", name, " cannot be ",
                    reflection::describe(memory.layout)));
}

/// ttnn's kernels take a core's part of A straight from its shard.
void warnOfShardsOfA(const Call& call, uint32_t perCoreM, uint32_t depth, bool columnMajor) {
  const std::optional<ShardSpec>& shards = call.a.memoryConfig().shardSpec;
  if (!shards)
    return;
  if (shards->shape[0] != perCoreM * call.a.tile().height)
    warnCard(concat("per_core_M, which is ", perCoreM, ", must be the height of A's shards, ",
                    counted(shards->shape[0] / call.a.tile().height, "tile")));
  if (shards->shape[1] / kTileSide % depth != 0)
    warnCard(concat("in0_block_w, which is ", depth, ", must divide the width of A's shards, ",
                    counted(shards->shape[1] / kTileSide, "tile")));
  if ((shards->orientation == ShardOrientation::ColMajor) != columnMajor)
    warnCard(concat("with this program config, the orientation of A's shards must be ",
                    columnMajor ? "COL_MAJOR" : "ROW_MAJOR"));
}

Choice choose(const ReuseConfig& config, const Call& call) {
  Distribution distribution = blocksOf(config, Scheme::Apart, call);
  const auto [rows, columns] = call.extent;
  if (config.per_core_N != columns)
    refuse("per_core_N", concat("N in tiles, which is ", columns), concat(config.per_core_N));
  if (config.per_core_M > rows) {
    requireDivisor({"per_core_M", config.per_core_M},
                   {"the height of all matrices in tiles", call.wholeExtent()[0]});
    if (config.per_core_M % rows != 0)
      refuse("per_core_M", concat("a divisor or a multiple of M in tiles, which is ", rows),
             concat(config.per_core_M));
    requireDivisor({"out_subblock_h", config.out_subblock_h}, {"M in tiles", rows});
    distribution.block[0] = rows;
  } else {
    requireDivisor({"per_core_M", config.per_core_M}, {"M in tiles", rows});
  }
  if (call.matrices > 1 && !call.isBatched)
    warnCard("this program config cannot multiply several matrices by one");
  const MemoryConfig& a = call.a.memoryConfig();
  const MemoryConfig& b = call.b.memoryConfig();
  for (const auto& [name, memory] : {std::pair{"A", &a}, {"B", &b}, {"the result", &call.memory}})
    warnUnlessIn(name, *memory, {Interleaved, HeightSharded, BlockSharded});
  const std::optional<ShardSpec>& shards = a.shardSpec ? a.shardSpec : b.shardSpec;
  distribution.columnMajor = !shards || shards->orientation == ShardOrientation::ColMajor;
  distribution.fusesBatch = false;
  warnOfShardsOfA(call, config.per_core_M, config.in0_block_w, distribution.columnMajor);
  if (a.shardSpec && config.in0_block_w != call.depth)
    warnCard("if A is sharded, in0_block_w must be all of K");
  return {distribution};
}

Choice choose(const MultiCastConfig& config, const Call& call) {
  Distribution distribution = blocksOf(config, Scheme::Rectangle, call);
  distribution.columnMajor = config.transpose_mcast;
  warnUnlessIn("A", call.a.memoryConfig(), {Interleaved, BlockSharded, HeightSharded});
  warnUnlessIn("B", call.b.memoryConfig(), {Interleaved, WidthSharded, HeightSharded});
  warnUnlessIn("the result", call.memory, {Interleaved, BlockSharded});
  if (call.a.memoryConfig().layout == BlockSharded)
    warnOfShardsOfA(call, config.per_core_M, config.in0_block_w, config.transpose_mcast);
  return {distribution, {}, activationOf("fused_activation", config.fused_activation)};
}

Choice choose(const MultiCast1DConfig& config, const Call& call) {
  if (config.gather_in0)
    lacks("'gather_in0', which passes A round a ring of cores", "use mcast_in0=True");
  const Distribution distribution =
      blocksOf(config, config.mcast_in0 ? Scheme::SharedA : Scheme::SharedB, call);
  const size_t side = !config.mcast_in0;
  const uint32_t whole = (config.fuse_batch ? call.wholeExtent() : call.extent)[side];
  if (distribution.perCore[side] < whole)
    refuse(side == 0 ? "per_core_M" : "per_core_N",
           concat("all of the result's ", counted(whole, side == 0 ? "row" : "column"),
                  " of tiles if mcast_in0 is ", config.mcast_in0 ? "True" : "False"),
           concat(distribution.perCore[side]));
  const TensorMemoryLayout cut = config.mcast_in0 ? WidthSharded : HeightSharded;
  warnUnlessIn("A", call.a.memoryConfig(), {Interleaved, cut});
  warnUnlessIn("B", call.b.memoryConfig(), {Interleaved, config.mcast_in0 ? cut : Interleaved});
  warnUnlessIn("the result", call.memory, {Interleaved, cut});
  warnOfShardsOfA(call, config.per_core_M, config.in0_block_w, false);
  return {distribution,
          {},
          activationOf("fused_activation", config.fused_activation),
          config.untilize_out};
}

Choice choose(const DramShardedConfig& config, const Call& call) {
  requireSizes({{"per_core_M", config.per_core_M},
                {"per_core_N", config.per_core_N},
                {"num_workers_per_dram_bank", config.num_workers_per_dram_bank}});
  requireDivisor({"in0_block_w", config.in0_block_w}, {"K in tiles", call.depth});
  const auto [rows, columns] = call.wholeExtent();
  if (config.per_core_M != rows)
    refuse("per_core_M", concat("M in tiles, which is ", rows), concat(config.per_core_M));
  if (call.isBatched)
    refuse("input_tensor_b", "one matrix with this program config", shapeText(call.b.shape()));
  if (rows != 1)
    warnCard("with this program config, A must be one tile high");
  const MemoryConfig& b = call.b.memoryConfig();
  for (const auto& [name, memory] :
       {std::pair{"A", &call.a.memoryConfig()}, {"B", &b}, {"the result", &call.memory}})
    warnUnlessIn(name, *memory, {WidthSharded});
  warnOfShardsOfA(call, rows, config.in0_block_w, false);

  const tensix::Chip& chip = call.a.device()->chip();
  const uint32_t perBank = b.layout == WidthSharded
                               ? b.shardSpec->shape[1] / kTileSide
                               : dividedUp(columns, static_cast<uint32_t>(chip.dramBanks.size()));
  const Distribution workers = {
      .scheme = Scheme::DramBanks,
      .grid = chip.workers,
      .sumDepth = config.in0_block_w,
      .perCore = {rows, dividedUp(perBank, config.num_workers_per_dram_bank)}};
  Distribution storage = workers;
  storage.perCore[1] = config.per_core_N;
  return {workers, storage, activationOf("fused_activation", config.fused_activation)};
}

} // namespace

std::optional<Activation> activationOf(std::string_view argument, const Value& value) {
  constexpr std::string_view kNamedInTtnn =
      " abs cos cosh exp gelu gelu_approx hardmish hardsigmoid log log10 log1p log2 mish recip "
      "relu "
      "relu6 rsqrt selu sigmoid sigmoid_approx sign silu sin sinh softplus sqrt square tanh ";
  std::optional<Activation> activation = Argument<Activation>::from(value);
  if (!activation && !value.isNone())
    throw Error(ErrorKind::Type, concat("'", argument, "' must be a ", Argument<Activation>::name(),
                                        ", not ", value.description()));
  // A member of UnaryOpType arrives as its name too, in capitals.
  if (const auto* name = value.get<std::string>();
      name && std::islower(name->front()) &&
      kNamedInTtnn.find(" " + *name + " ") == std::string_view::npos)
    warnCard(concat("there is no activation named '", *name, "'"), "pass a ttnn.UnaryWithParam");
  return activation;
}

Choice choiceOf(const ProgramConfig& config, const Call& call) {
  return std::visit([&](const auto& each) { return choose(each, call); }, config);
}

Choice choiceOf(const MinimalConfig& config, const Call& call) {
  const Named rows = {"M_block_size", config.M_block_size};
  const Named columns = {"N_block_size", config.N_block_size};
  const Named height = {"subblock_h", config.subblock_h};
  const Named width = {"subblock_w", config.subblock_w};
  const auto [x, y] = config.compute_with_storage_grid_size;
  requireSizes({rows, columns, {"K_block_size", config.K_block_size}});
  requireSizes({{"compute_with_storage_grid_size.x", x}, {"compute_with_storage_grid_size.y", y}});
  requireDivisor(height, rows);
  requireDivisor(width, columns);
  requireFitsDst(height, width, call);
  const Pair extent = call.wholeExtent();
  const bool down = extent[0] > extent[1];
  return {{.scheme = Scheme::Rectangle,
           .grid = {x, y},
           .sumDepth = config.K_block_size,
           .perCore = {dividedUp(extent[0], down ? x : y), dividedUp(extent[1], down ? y : x)},
           .block = {rows.value, columns.value},
           .subblock = {height.value, width.value},
           .columnMajor = down}};
}

void registerConfigs() {
  register_config<ReuseConfig>("ttnn.MatmulMultiCoreReuseProgramConfig",
                               "Each core multiplies whole rows or matrices, without multicast.",
                               {"compute_with_storage_grid_size", "in0_block_w", "out_subblock_h",
                                "out_subblock_w", "per_core_M", "per_core_N"});
  register_config<MultiCastConfig>("ttnn.MatmulMultiCoreReuseMultiCastProgramConfig",
                                   "A is multicast along the grid's rows, and B along its columns.",
                                   {"compute_with_storage_grid_size", "in0_block_w",
                                    "out_subblock_h", "out_subblock_w", "per_core_M", "per_core_N",
                                    "transpose_mcast"});
  register_config<MultiCast1DConfig>(
      "ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig", "One operand is multicast to all cores.",
      {"compute_with_storage_grid_size", "in0_block_w", "out_subblock_h", "out_subblock_w",
       "per_core_M", "per_core_N", "fuse_batch", "mcast_in0"});
  register_config<DramShardedConfig>(
      "ttnn.MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig",
      "B is sharded over the banks of DRAM, and a core next to each bank multiplies its shard.",
      {"in0_block_w", "per_core_M", "per_core_N"});
  register_config<MinimalConfig>("ttnn.MinimalMatmulConfig",
                                 "The grid and blocks of ttnn.experimental.minimal_matmul.");
}

} // namespace tw::ops::matmul
