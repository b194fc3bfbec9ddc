#include "ops/kits/product/Blocking.h"

#include "ops/Operation.h"

#include <limits>

namespace tw::ops::product {
namespace {

constexpr uint32_t kLongestBlockSide = 32;
constexpr uint32_t kDeepestBlock = 16;

/// For each number of rounds, the shortest block with which `members` cover an extent in them.
std::vector<uint32_t> blockSides(uint32_t extent, uint32_t members, uint32_t longest) {
  std::vector<uint32_t> sides;
  const uint32_t share = dividedUp(extent, members);
  for (uint32_t side = std::min(share, longest); side != 0; side = sides.back() - 1)
    sides.push_back(dividedUp(share, dividedUp(share, side)));
  return sides;
}

/// The one that unpacks the fewest tiles, and among those the widest.
Pair subblockOf(const Pair& block, uint32_t slots) {
  Pair best = {1, 1};
  const auto unpacked = [&](const Pair& each) {
    return dividedUp(block[0], each[0]) * block[1] + dividedUp(block[1], each[1]) * block[0];
  };
  for (uint32_t rows = 1; rows <= std::min(slots, block[0]); ++rows) {
    const Pair each = {rows, std::min(slots / rows, block[1])};
    if (unpacked(each) < unpacked(best))
      best = each;
  }
  return best;
}

uint64_t l1BytesOf(const Problem& problem, const Blocking& choice) {
  uint64_t bytes = uint64_t{kResultSubblocks} * choice.subblock[0] * choice.subblock[1] *
                       problem.resultTileBytes +
                   uint64_t{choice.block[1]} * problem.biasTileBytes;
  for (const size_t side : {0, 1})
    bytes += uint64_t{kOperandBlocks} * choice.block[side] * choice.blockDepth *
             problem.operandTileBytes[side];
  if (problem.windowRun != 0) // A is there once more, in tiles.
    bytes += uint64_t{choice.block[0]} * choice.blockDepth * problem.operandTileBytes[0];
  uint64_t sums = 1;
  if (choice.sumDepth < problem.depth || problem.biasTileBytes != 0)
    for (const size_t side : {0, 1})
      sums *= tensix::alignUp(choice.block[side], choice.subblock[side]);
  return bytes + sums * problem.sumTileBytes;
}

/// Fills in what follows from the team and the block.
Blocking completed(const Problem& problem, Grid grid, Blocking choice) {
  choice.subblock = subblockOf(choice.block, problem.dstTiles);
  choice.jobs = problem.matrices;
  for (const size_t side : {0, 1})
    choice.jobs *= dividedUp(problem.extent[side], choice.block[side] * choice.team[side]);
  choice.teams.x = std::min(grid.x / choice.team[1], choice.jobs);
  choice.teams.y = std::min(grid.y / choice.team[0], dividedUp(choice.jobs, choice.teams.x));
  // DRAM is read faster on the reader's NoC, so that takes the operand with more traffic.
  const auto traffic = [&](size_t side) {
    return choice.team[side] * choice.block[side] * problem.operandTileBytes[side];
  };
  choice.readerSide = problem.windowRun == 0 && traffic(1) > traffic(0);
  return choice;
}

/// A step takes as long as the slowest of the engines, the two feeders and DRAM. The first step's
/// operands, the results and a convolution's first band overlap nothing.
double estimate(const Problem& problem, const Blocking& choice, const tensix::Chip& chip) {
  constexpr double kReadLatency = 600;
  constexpr double kMulticastLatency = 500;
  constexpr double kTilizeLatency = 500;
  constexpr double kDramEfficiency = 0.7;
  constexpr double kWriterNocPenalty = 2;
  const tensix::Timing& timing = chip.timing;
  const double dramRate =
      kDramEfficiency * timing.dramBytesPerCycle * static_cast<double>(chip.dramBanks.size());
  const double teams = std::min(choice.teams.size(), choice.jobs);
  const double tiles = choice.block[0] * choice.block[1];
  const double steps = dividedUp(problem.depth, choice.blockDepth);

  double feeding = 0;
  double dramBytes = 0;
  double unpacked = 0;
  for (const size_t side : {0, 1}) {
    const double bytes =
        1.0 * choice.block[side] * choice.blockDepth * problem.operandTileBytes[side];
    const double sending =
        choice.team[1 - side] > 1 ? kMulticastLatency + bytes / timing.l1SendBytesPerCycle : 0;
    double reading = bytes / timing.l1AnswerBytesPerCycle;
    double fetched = bytes;
    if (side == 0 && problem.windowRun != 0) {
      const uint32_t elements = choice.blockDepth * kTileSide;
      const uint32_t runs =
          dividedUp(elements, problem.windowRun) +
          (elements % problem.windowRun != 0 && problem.windowRun % elements != 0);
      reading = std::max(reading, 1.0 * timing.nocIssue * choice.block[0] * kTileSide * runs);
      fetched = 0;
    }
    feeding = std::max(feeding, kReadLatency + reading + sending);
    dramBytes += teams * choice.team[side] * fetched *
                 (side == choice.readerSide || problem.windowRun != 0 ? 1 : kWriterNocPenalty);
    unpacked += bytes * dividedUp(choice.block[1 - side], choice.subblock[1 - side]);
  }
  feeding = std::max(feeding, dramBytes / dramRate);
  const double computing =
      std::max({tiles * choice.blockDepth * timing.matmulPhase * static_cast<int>(problem.fidelity),
                unpacked / timing.unpackPairBytesPerCycle,
                tiles * dividedUp(choice.blockDepth, choice.sumDepth) * problem.sumTileBytes *
                    timing.packAccumulateFactor / timing.packer.wideBytesPerCycle});
  // Tilizing waits for the products before it, and those after it wait for it.
  const double tilizing = problem.windowRun == 0
                              ? 0
                              : kTilizeLatency + 2.0 * choice.block[0] * choice.blockDepth *
                                                     problem.operandTileBytes[0] /
                                                     timing.packer.bytesPerCycle;
  const double members = teams * choice.team[0] * choice.team[1];
  const double writing = tiles * problem.resultTileBytes *
                         std::max(1 / timing.l1SendBytesPerCycle, members / dramRate);
  const double pixels = 1.0 * choice.block[0] * kTileSide * problem.bandStep + problem.bandHalo;
  const double band = pixels * std::max({problem.windowRun == 0 ? 0.0 : timing.nocIssue,
                                         problem.pixelBytes / timing.l1AnswerBytesPerCycle,
                                         teams * choice.team[0] * problem.pixelBytes / dramRate});
  const double perStep =
      std::max(computing + tilizing, feeding) + timing.packDrain + 4.0 * timing.init;
  const double jobs = dividedUp(choice.jobs, choice.teams.size());
  // A later band is read while compute works off the blocks that wait in its buffer.
  const double lead = std::min(steps * (perStep - feeding), kOperandBlocks * perStep - feeding);
  return jobs * (steps * perStep + writing) + std::min(computing, feeding) + band +
         (problem.windowRun == 0
              ? 0
              : (jobs - 1) * std::max(kReadLatency + kMulticastLatency, band - lead));
}

/// The operands' blocks hold whole steps of the sums.
std::vector<uint32_t> blockDepths(const Problem& problem, uint32_t sumDepth) {
  std::vector<uint32_t> depths =
      blockSides(dividedUp(problem.depth, sumDepth), 1, std::max(kDeepestBlock / sumDepth, 1U));
  for (uint32_t& depth : depths)
    depth *= sumDepth;
  return depths;
}

/// The largest part of `whole` that fits, that divides it, and whose tiles follow one another in
/// it: some of its rows, or a part of one.
Pair runOf(Pair whole, const std::function<bool(Pair)>& fits) {
  for (const size_t side : {0, 1})
    for (uint32_t part = whole[side]; part != 0; --part)
      if (const Pair run = side == 0 ? Pair{part, whole[1]} : Pair{1, part};
          whole[side] % part == 0 && fits(run))
        return run;
  return {1, 1};
}

} // namespace

Blocking chooseBlocking(const Problem& problem, const Distribution& distribution,
                        const tensix::Chip& chip) {
  const Grid grid = distribution.grid;
  Blocking best = completed(problem, grid, {});
  double least = std::numeric_limits<double>::infinity();
  const uint32_t sumDepth =
      problem.anySumDepth ? 1 : std::min({distribution.sumDepth, problem.depth, kDeepestBlock});
  const std::vector<uint32_t> depths = blockDepths(problem, sumDepth);
  const auto consider = [&](Blocking choice) {
    for (const uint32_t depth : depths) {
      choice.blockDepth = depth;
      choice.sumDepth = problem.anySumDepth ? depth : sumDepth;
      if (l1BytesOf(problem, choice) > problem.l1Bytes)
        continue;
      if (const double cycles = estimate(problem, choice, chip); cycles < least) {
        least = cycles;
        best = choice;
      }
    }
  };
  for (uint32_t rows = 1; rows <= std::min(grid.y, problem.extent[0]); ++rows)
    for (uint32_t columns = 1; columns <= std::min(grid.x, problem.extent[1]); ++columns)
      for (const uint32_t height : blockSides(problem.extent[0], rows, kLongestBlockSide))
        for (const uint32_t width : blockSides(problem.extent[1], columns, kLongestBlockSide))
          consider(completed(problem, grid, {.team = {rows, columns}, .block = {height, width}}));
  return best;
}

Distribution withBlocks(const Problem& problem, Distribution distribution) {
  // Nothing is computed until the first block of the weights has come, so there should be several.
  constexpr uint32_t kFewestSteps = 3;
  if (problem.windowRun != 0 && problem.anySumDepth)
    distribution.sumDepth = std::min(distribution.sumDepth, dividedUp(problem.depth, kFewestSteps));
  if (distribution.block == Pair{})
    distribution.block = runOf(distribution.perCore, [&](Pair block) {
      const uint32_t depth = distribution.sumDepth;
      const Blocking choice = {.block = block, .blockDepth = depth, .sumDepth = depth};
      const uint64_t result = uint64_t{block[0]} * block[1] * problem.resultTileBytes;
      return l1BytesOf(problem, choice) + result <= problem.l1Bytes;
    });
  if (distribution.subblock == Pair{})
    distribution.subblock = runOf(distribution.block, [&](Pair subblock) {
      return subblock[0] * subblock[1] <= problem.dstTiles;
    });
  return distribution;
}

} // namespace tw::ops::product
