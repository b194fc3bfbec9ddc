// What a matmul does without a program config. ttnn then makes one from the shapes and placements,
// and two things in it show in the result: the shards, and how many tiles of K are summed at once,
// which sets the rounding error of a 16-bit DST. Both are the same here.

#include "ops/library/matmul/ProgramConfigs.h"

#include <numeric>

namespace tw::ops::matmul {
namespace {

using product::Distribution;
using product::Pair;
using product::Scheme;
using enum TensorMemoryLayout;

/// The side of the square that ttnn gives a core when nothing else decides.
constexpr uint32_t kUsualSide = 16;

uint32_t largestDivisor(uint32_t whole, uint32_t most) {
  while (whole % most != 0)
    --most;
  return most;
}

bool isNarrow(Pair extent) { return std::ranges::max(extent) / std::ranges::min(extent) > 8; }

Distribution rectangle(Grid grid, Pair extent, uint32_t depth) {
  return {
      Scheme::Rectangle, grid, depth, {dividedUp(extent[0], grid.y), dividedUp(extent[1], grid.x)}};
}

/// The result is cut along one side only.
Distribution inStrips(size_t side, Grid grid, Pair extent, uint32_t depth) {
  extent[side] = dividedUp(extent[side], grid.size());
  return {side == 0 ? Scheme::SharedB : Scheme::SharedA, grid, depth, extent};
}

/// Each core keeps the rows of A that it has.
std::optional<Distribution> afterShardsOfA(const Call& call, std::optional<Grid> given) {
  const MemoryConfig& memory = call.a.memoryConfig();
  if (!memory.shardSpec || memory.space != tensix::MemorySpace::L1)
    return std::nullopt;
  const ShardSpec& shards = *memory.shardSpec;
  const uint32_t height = shards.shape[0] / call.a.tile().height;
  const uint32_t width = shards.shape[1] / kTileSide;
  const auto [rows, columns] = call.wholeExtent();
  Distribution chosen = {.grid = given.value_or(sizeOf(shards.boundingBox())),
                         .sumDepth = std::gcd(width, call.depth),
                         .perCore = {height, columns},
                         .columnMajor = shards.orientation == ShardOrientation::ColMajor};
  const uint32_t across = dividedUp(call.depth, width);
  if (call.isBatched) {
    const uint32_t part = std::min(height, call.extent[0]);
    if (across > 1 || std::max(height, call.extent[0]) % part != 0)
      return std::nullopt;
    chosen.scheme = Scheme::Apart;
    chosen.block = {part, columns};
  } else if (memory.layout == HeightSharded) {
    chosen.scheme = Scheme::SharedB;
  } else if (memory.layout == WidthSharded) {
    chosen.scheme = Scheme::SharedA;
    chosen.perCore = {rows,
                      dividedUp<uint32_t>(columns, given ? given->size() : shards.cores().size())};
    chosen.columnMajor = false;
  } else {
    chosen.scheme = Scheme::Rectangle;
    chosen.perCore[1] = dividedUp(columns, across);
  }
  return chosen;
}

Distribution onGivenGrid(const Call& call, Grid grid) {
  const Pair extent = call.wholeExtent();
  if (call.isBatched)
    return {.scheme = Scheme::Apart, .grid = grid, .perCore = call.extent, .columnMajor = true};
  if (isNarrow(extent) || std::min({call.extent[0], extent[1], call.depth}) == 1)
    return inStrips(extent[0] <= extent[1], grid, extent,
                    largestDivisor(call.depth, dividedUp(call.depth, grid.size())));
  return rectangle(grid, extent, largestDivisor(call.depth, 4));
}

Distribution onWholeChip(const Call& call, Grid grid) {
  const Pair extent = call.isBatched ? call.extent : call.wholeExtent();
  const uint32_t depth = largestDivisor(call.depth, 2);
  if (call.memory.layout == HeightSharded || call.memory.layout == WidthSharded)
    return inStrips(call.memory.layout == WidthSharded, grid, extent, depth);
  Distribution chosen = rectangle(grid, extent, depth);
  if (call.memory.isSharded()) {
    for (const size_t side : {0, 1})
      chosen.perCore[side] = std::max(chosen.perCore[side], std::min(kUsualSide, extent[side]));
    return chosen;
  }
  const bool allInDram = call.a.memoryConfig() == MemoryConfig{} &&
                         call.b.memoryConfig() == MemoryConfig{} && call.memory == MemoryConfig{};
  const auto [fewer, more] = std::ranges::minmax(call.extent);
  const bool isStrip = isNarrow(call.extent) || (allInDram && fewer == 1) ||
                       (fewer <= kUsualSide && more > kUsualSide && more <= kUsualSide * grid.x);
  if (!isStrip && allInDram)
    chosen.sumDepth = call.depth % grid.x == 0 ? call.depth / grid.x : 1;
  else if (!isStrip && more <= kUsualSide)
    chosen.sumDepth = call.depth;
  return chosen;
}

} // namespace

Choice defaultChoice(const Call& call, std::optional<GridSize> coreGrid) {
  const Grid workers = call.a.device()->chip().workers;
  std::optional<Grid> given;
  if (coreGrid && coreGrid->size() == 0)
    refuse("core_grid", "at least 1 x 1", concat(coreGrid->x, " x ", coreGrid->y));
  if (coreGrid) // ttnn takes a grid that is too large for the whole chip.
    given = coreGrid->x > workers.x || coreGrid->y > workers.y ? workers
                                                               : Grid{coreGrid->x, coreGrid->y};
  if (const std::optional<Distribution> chosen = afterShardsOfA(call, given))
    return {*chosen};
  if (call.b.memoryConfig().isSharded() && !(given && call.isBatched))
    warnCard("without a program config, input_tensor_b must be interleaved");

  Distribution chosen = given ? onGivenGrid(call, *given) : onWholeChip(call, workers);
  if (call.memory.isSharded() && (!call.isBatched || given))
    return {chosen};
  // The packer would take far longer than the FPU if it added after a single phase.
  const uint32_t phases = static_cast<uint32_t>(call.compute.math_fidelity);
  return {{.grid = chosen.grid, .sumDepth = std::max(chosen.sumDepth, dividedUp(2U, phases))}};
}

} // namespace tw::ops::matmul
