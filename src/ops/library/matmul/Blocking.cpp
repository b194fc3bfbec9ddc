#include "ops/library/matmul/Blocking.h"

#include "ops/Operation.h"

#include <limits>

namespace tw::ops::matmul {
namespace {

constexpr uint32_t kLongestBlockSide = 32;
constexpr uint32_t kDeepestBlock = 16;
constexpr uint32_t kSumTileBytes = info(DataFormat::Float32).tileBytes;

/// For each number of rounds, the shortest block with which `members` cover an extent in them.
std::vector<uint32_t> blockSides(uint32_t extent, uint32_t members, uint32_t longest) {
  std::vector<uint32_t> sides;
  const uint32_t share = dividedUp(extent, members);
  for (uint32_t side = std::min(share, longest); side != 0; side = sides.back() - 1)
    sides.push_back(dividedUp(share, dividedUp(share, side)));
  return sides;
}

/// The one that unpacks the fewest tiles, and among those the widest.
std::array<uint32_t, 2> subblockOf(const std::array<uint32_t, 2>& block, uint32_t slots) {
  std::array<uint32_t, 2> best = {1, 1};
  const auto unpacked = [&](const std::array<uint32_t, 2>& each) {
    return dividedUp(block[0], each[0]) * block[1] + dividedUp(block[1], each[1]) * block[0];
  };
  for (uint32_t rows = 1; rows <= std::min(slots, block[0]); ++rows) {
    const std::array<uint32_t, 2> each = {rows, std::min(slots / rows, block[1])};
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
  const bool keepsSums = choice.blockDepth < problem.depth;
  return bytes + uint64_t{keepsSums ? choice.block[0] * choice.block[1] : 1} * kSumTileBytes;
}

/// Fills in what follows from the team and the block.
Blocking completed(const Problem& problem, Blocking choice) {
  choice.subblock = subblockOf(choice.block, problem.dstTiles);
  choice.jobs = problem.matrices;
  for (const size_t side : {0, 1})
    choice.jobs *= dividedUp(problem.extent[side], choice.block[side] * choice.team[side]);
  choice.teams.x = std::min(problem.grid.x / choice.team[1], choice.jobs);
  choice.teams.y =
      std::min(problem.grid.y / choice.team[0], dividedUp(choice.jobs, choice.teams.x));
  // DRAM is read faster on the reader's NoC, so that takes the operand with more traffic.
  const auto traffic = [&](size_t side) {
    return choice.team[side] * choice.block[side] * problem.operandTileBytes[side];
  };
  choice.readerSide = traffic(1) > traffic(0);
  return choice;
}

/// A step takes as long as the slowest of the engines, the two feeders and DRAM. The first step's
/// operands and the results overlap nothing.
double estimate(const Problem& problem, const Blocking& choice, const tensix::Chip& chip) {
  constexpr double kReadLatency = 600;
  constexpr double kMulticastLatency = 500;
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
    feeding = std::max(feeding, kReadLatency + bytes / timing.l1AnswerBytesPerCycle + sending);
    dramBytes +=
        teams * choice.team[side] * bytes * (side == choice.readerSide ? 1 : kWriterNocPenalty);
    unpacked += bytes * dividedUp(choice.block[1 - side], choice.subblock[1 - side]);
  }
  feeding = std::max(feeding, dramBytes / dramRate);
  const double computing = std::max(
      {tiles * choice.blockDepth * timing.matmulPhase * static_cast<int>(problem.fidelity),
       unpacked / timing.unpackPairBytesPerCycle,
       tiles * kSumTileBytes * timing.packAccumulateFactor / timing.packer.wideBytesPerCycle});
  const double members = teams * choice.team[0] * choice.team[1];
  const double writing = tiles * problem.resultTileBytes *
                         std::max(1 / timing.l1SendBytesPerCycle, members / dramRate);
  const double perStep = std::max(computing, feeding) + timing.packDrain + 4.0 * timing.init;
  return dividedUp(choice.jobs, choice.teams.size()) * (steps * perStep + writing) +
         std::min(computing, feeding);
}

} // namespace

Blocking chooseBlocking(const Problem& problem, const tensix::Chip& chip) {
  Blocking best = completed(problem, {});
  double least = std::numeric_limits<double>::infinity();
  const std::vector<uint32_t> depths = blockSides(problem.depth, 1, kDeepestBlock);
  const auto consider = [&](Blocking choice) {
    for (const uint32_t depth : depths) {
      choice.blockDepth = depth;
      if (l1BytesOf(problem, choice) > problem.l1Bytes)
        continue;
      if (const double cycles = estimate(problem, choice, chip); cycles < least) {
        least = cycles;
        best = choice;
      }
    }
  };
  for (uint32_t rows = 1; rows <= std::min(problem.grid.y, problem.extent[0]); ++rows)
    for (uint32_t columns = 1; columns <= std::min(problem.grid.x, problem.extent[1]); ++columns)
      for (const uint32_t height : blockSides(problem.extent[0], rows, kLongestBlockSide))
        for (const uint32_t width : blockSides(problem.extent[1], columns, kLongestBlockSide))
          consider(completed(problem, {.team = {rows, columns}, .block = {height, width}}));
  return best;
}

} // namespace tw::ops::matmul
