#include "ops/kits/product/Schedule.h"

#include "ops/Operation.h"

namespace tw::ops::product {
namespace {

using namespace product_arguments;

Line alone(uint32_t x, uint32_t y) { return {{x, y}, {1, 1}, 0, 1}; }

Pair coresFor(const Distribution& distribution, Pair extent) {
  return {dividedUp(extent[0], distribution.perCore[0]),
          dividedUp(extent[1], distribution.perCore[1])};
}

Grid turned(Pair cores, bool columnMajor) {
  return columnMajor ? Grid{cores[0], cores[1]} : Grid{cores[1], cores[0]};
}

void requireCores(const Distribution& distribution, Pair extent) {
  const Pair cores = coresFor(distribution, extent);
  const Grid grid = distribution.grid;
  const Grid needed = turned(cores, distribution.columnMajor);
  const bool isRectangle = distribution.scheme == Scheme::Rectangle;
  if (isRectangle ? needed.x > grid.x || needed.y > grid.y
                  : uint64_t{needed.x} * needed.y > grid.size())
    throw Error(ErrorKind::Value,
                concat("a result of ", extent[0], " x ", extent[1], " tiles, with ",
                       distribution.perCore[0], " x ", distribution.perCore[1],
                       " on each core, needs ",
                       isRectangle ? concat(needed.x, " x ", needed.y) : concat(needed.size()),
                       " cores, and the grid has ", grid.x, " x ", grid.y),
                "raise per_core_M or per_core_N, or enlarge the grid");
}

/// Calls `describe(x, y, node)` for each node, which at first has no jobs and shares nothing.
template <typename Describe>
void fill(Schedule& schedule, Grid grid, Describe describe) {
  schedule.grid = grid;
  for (uint32_t y = 0; y < grid.y; ++y)
    for (uint32_t x = 0; x < grid.x; ++x)
      describe(x, y, schedule.nodes.emplace_back(Member{}, std::array{alone(x, y), alone(x, y)}));
}

Plan planOf(const Problem& problem, Pair block, Pair subblock, Pair stride, Pair covered) {
  return {.extent = {problem.extent[0], problem.extent[1]},
          .block = {block[0], block[1]},
          .subblock = {subblock[0], subblock[1]},
          .rounds = {dividedUp(covered[0], stride[0]), dividedUp(covered[1], stride[1])},
          .stride = {stride[0], stride[1]},
          .jobStep = 1,
          .depth = problem.depth};
}

/// Teams lie side by side on the grid. Their senders lie on diagonals, since the answers to senders
/// in one row or column would share its links.
Schedule inTeams(const Problem& problem, const Blocking& blocking) {
  const auto [rows, columns] = blocking.team;
  const auto [height, width] = blocking.block;
  Schedule schedule = {.plan = planOf(problem, blocking.block, blocking.subblock,
                                      {height * rows, width * columns}, problem.extent),
                       .readerSide = blocking.readerSide,
                       .writerSide = 1 - blocking.readerSide};
  schedule.plan.jobStep = blocking.teams.size();
  schedule.plan.blockDepth = blocking.blockDepth;
  schedule.plan.sumDepth = blocking.sumDepth;
  schedule.resultPages = kResultSubblocks * schedule.plan.subblockPages();
  fill(schedule, {blocking.teams.x * columns, blocking.teams.y * rows},
       [&](uint32_t x, uint32_t y, Schedule::Node& node) {
         node.member = {y / rows * blocking.teams.x + x / columns,
                        blocking.jobs,
                        {y % rows * height, x % columns * width},
                        {problem.extent[0], problem.extent[1]}};
         node.lines = {Line{{x - x % columns, y}, {columns, 1}, 0, columns, y % columns},
                       Line{{x, y - y % rows}, {1, rows}, 0, 1, (x + 1) % rows}};
       });
  return schedule;
}

/// Builds the schedules of the other schemes, in which each core has one part of every matrix.
class Dealer {
public:
  Dealer(const Problem& problem, const Distribution& distribution, const MemoryConfig& a)
      : problem(problem), distribution(distribution),
        cores(coresFor(distribution, problem.extent)) {
    const Pair covered =
        distribution.scheme == Scheme::Apart ? problem.extent : distribution.perCore;
    schedule.plan =
        planOf(problem, distribution.block, distribution.subblock, distribution.block, covered);
    schedule.plan.blockDepth = schedule.plan.sumDepth = distribution.sumDepth;
    schedule.resultPages = schedule.plan.blockPages();
    // If A's shards cut it along K, the core that has a block is the one to send it.
    if (a.space == tensix::MemorySpace::L1 && a.shardSpec) {
      const uint32_t width = a.shardSpec->shape[1] / kTileSide;
      if (width < problem.depth) {
        turnDepth = width;
        holders = dividedUp(problem.depth, width);
        holdersAcross = sizeOf(a.shardSpec->boundingBox()).x;
      }
    }
  }

  Schedule rectangle() {
    const bool down = distribution.columnMajor;
    if (holders > (down ? distribution.grid.y : distribution.grid.x))
      turnDepth = holders = 0;
    const Grid grid = turned({cores[0], std::max(cores[1], holders)}, down);
    fill(schedule, grid, [&](uint32_t x, uint32_t y, Schedule::Node& node) {
      node.member = partAt(down ? Pair{x, y} : Pair{y, x});
      node.lines[down] = {{0, y}, {grid.x, 1}, 0, grid.x};
      node.lines[!down] = {{x, 0}, {1, grid.y}, 0, 1};
      node.lines[0].turnDepth = turnDepth;
    });
    if (holders == 0 && grid.y > 1 && grid.x > grid.x / 2 + 1)
      schedule.swapped = {{grid.x / 2 + 1, 1}, {grid.x - 1, grid.y - 1}};
    return schedule;
  }

  /// `workers` take the parts along the other side. The rest of their rectangle only listens.
  Schedule sharing(uint32_t side, const std::vector<tensix::Coord>& workers) {
    Grid grid;
    if (side == 0 && holders != 0)
      grid = {std::min(holders, holdersAcross), dividedUp(holders, holdersAcross)};
    for (const tensix::Coord core : workers)
      grid = {std::max(grid.x, core.x + 1U), std::max(grid.y, core.y + 1U)};
    fill(schedule, grid, [&](uint32_t x, uint32_t y, Schedule::Node& node) {
      Pair place = {};
      place[1 - side] = std::ranges::find(workers, tensix::Coord(x, y)) - workers.begin();
      node.member = partAt(place);
      node.lines[side] = {{0, 0}, {grid.x, grid.y}, side == 0 ? turnDepth : 0, holdersAcross};
    });
    return schedule;
  }

  /// Each core has a run of parts: one, if there are enough cores.
  Schedule apart() {
    const uint32_t jobs = jobsOfAllMatrices();
    const uint32_t jobsPerPart =
        dividedUp(distribution.perCore[0], distribution.block[0]) * schedule.plan.rounds[1];
    const uint32_t parts = dividedUp(jobs, jobsPerPart);
    const Grid most = distribution.grid;
    const uint32_t count = std::min(parts, most.size());
    const bool down = distribution.columnMajor;
    const auto begin = [&](uint32_t index) {
      return std::min<uint64_t>(uint64_t{index} * parts / count * jobsPerPart, jobs);
    };
    fill(schedule, sizeOf(boundingBoxOf(firstCores(count, most, !down))),
         [&](uint32_t x, uint32_t y, Schedule::Node& node) {
           const uint32_t index = down ? x * most.y + y : y * most.x + x;
           node.member = Member(begin(index), begin(index + 1));
           std::ranges::copy(problem.extent, node.member.end);
         });
    return schedule;
  }

private:
  uint32_t jobsOfAllMatrices() const {
    return problem.matrices * schedule.plan.rounds[0] * schedule.plan.rounds[1];
  }

  Member partAt(Pair place) const {
    Member member = {.endJob = jobsOfAllMatrices()};
    for (const size_t side : {0, 1}) {
      member.origin[side] = place[side] * distribution.perCore[side];
      member.end[side] =
          std::min(member.origin[side] + distribution.perCore[side], problem.extent[side]);
    }
    return member;
  }

  const Problem& problem;
  const Distribution distribution;
  const Pair cores;
  Schedule schedule;
  uint32_t turnDepth = 0;
  uint32_t holders = 0;
  uint32_t holdersAcross = 1;
};

/// For each part of B's columns, the free core that its bank's answers reach first on NoC 0.
std::vector<tensix::Coord> coresByBanks(uint32_t parts, uint32_t partWidth, const MemoryConfig& b,
                                        const tensix::Chip& chip) {
  const bool inBanks = b.space == tensix::MemorySpace::Dram && b.shardSpec;
  const std::vector<tensix::Coord> banks = inBanks ? b.shardSpec->cores() : Cores();
  std::vector<tensix::Coord> free = coresOf(rangesOf(chip.workers), ShardOrientation::RowMajor);
  std::vector<tensix::Coord> chosen;
  for (uint32_t part = 0; part < parts; ++part) {
    const uint32_t bank =
        inBanks ? banks[part * partWidth * kTileSide / b.shardSpec->shape[1] % banks.size()].x
                : part;
    const tensix::Coord from = chip.dramBanks[bank % chip.dramBanks.size()].physical[0];
    const auto nearest = std::ranges::min_element(free, {}, [&](tensix::Coord core) {
      const tensix::Coord to = chip.physical(core);
      return (to.x + chip.nocSize.x - from.x) % chip.nocSize.x +
             (to.y + chip.nocSize.y - from.y) % chip.nocSize.y;
    });
    chosen.push_back(*nearest);
    free.erase(nearest);
  }
  return chosen;
}

} // namespace

ShardSpec shardsOf(const Distribution& distribution, Pair extent) {
  requireCores(distribution, extent);
  const Pair cores = coresFor(distribution, extent);
  const bool down = distribution.columnMajor;
  return {distribution.scheme == Scheme::Rectangle
              ? rangesOf(turned(cores, down))
              : firstCores(cores[0] * cores[1], distribution.grid, !down),
          {distribution.perCore[0] * kTileSide, distribution.perCore[1] * kTileSide},
          down ? ShardOrientation::ColMajor : ShardOrientation::RowMajor};
}

Schedule scheduleOf(const Problem& problem, const Distribution& distribution,
                    const std::array<MemoryConfig, 2>& operands, const tensix::Chip& chip) {
  const Scheme scheme = distribution.scheme;
  if (scheme == Scheme::Automatic)
    return inTeams(problem, chooseBlocking(problem, distribution, chip));
  Dealer dealer(problem, withBlocks(problem, distribution), operands[0]);
  if (scheme == Scheme::Apart)
    return dealer.apart();
  requireCores(distribution, problem.extent);
  if (scheme == Scheme::Rectangle)
    return dealer.rectangle();
  const uint32_t side = scheme == Scheme::SharedB;
  const uint32_t count = coresFor(distribution, problem.extent)[1 - side];
  if (scheme == Scheme::DramBanks)
    return dealer.sharing(0, coresByBanks(count, distribution.perCore[1], operands[1], chip));
  const bool down = distribution.columnMajor;
  return dealer.sharing(side,
                        coresOf(firstCores(count, distribution.grid, !down),
                                down ? ShardOrientation::ColMajor : ShardOrientation::RowMajor));
}

bool liesInPlace(const Schedule& schedule, uint32_t which, const Tensor& tensor) {
  const MemoryConfig& memory = tensor.memoryConfig();
  if (memory.space != tensix::MemorySpace::L1 || !memory.shardSpec)
    return false;
  const Plan& plan = schedule.plan;
  const bool isResult = which == 2;
  const Pair size = {which == 1 ? plan.blockDepth : plan.block[0],
                     which == 0 ? plan.blockDepth : plan.block[1]};
  const auto isRun = [](const auto& part, uint32_t width) {
    return part[0] == 1 || part[1] == width;
  };
  if (!isRun(size, memory.shardSpec->shape[1] / kTileSide) ||
      (isResult && (!isRun(plan.subblock, size[1]) || plan.blockPages() != size[0] * size[1])))
    return false;

  const tensix::Sharding& sharding = *tensor.buffer()->sharding();
  const uint32_t height = which == 1 ? plan.depth : plan.extent[0];
  const uint32_t width = which == 0 ? plan.depth : plan.extent[1];
  for (uint32_t index = 0; index < schedule.nodes.size(); ++index) {
    const auto& [member, lines] = schedule.nodes[index];
    const tensix::Coord core(index % schedule.grid.x, index / schedule.grid.x);
    if (!isResult && lines[which].size[0] * lines[which].size[1] > 1)
      return false;
    uint32_t next = 0;
    for (uint32_t job = member.firstJob; job < member.endJob; job += plan.jobStep) {
      const Block block(plan, member, job);
      for (uint32_t k = 0; k < (isResult ? 1 : plan.depth); k += plan.blockDepth) {
        const uint32_t row = block.matrix * height + (which == 1 ? k : block.first[0]);
        const uint32_t page = row * width + (which == 0 ? k : block.first[1]);
        const uint32_t place = std::exchange(next, next + size[0] * size[1]);
        if (next > sharding.pagesPerShard() || (!block.isEmpty() && page >= tensor.pages()))
          return false;
        if (!block.isEmpty() && (sharding.cores[sharding.placeOf(page).core] != core ||
                                 sharding.placeOf(page).row != place))
          return false;
      }
    }
  }
  return true;
}

bool sendsFromShards(const Schedule& schedule, const Tensor& a) {
  const Plan& plan = schedule.plan;
  const uint32_t width = schedule.nodes.front().lines[0].turnDepth;
  if (width == 0 || plan.batchRank != 0 || width % plan.blockDepth != 0 ||
      (plan.block[0] > 1 && width > plan.blockDepth))
    return false;
  const tensix::Sharding& sharding = *a.buffer()->sharding();
  return std::ranges::all_of(schedule.nodes, [&](const Schedule::Node& node) {
    const Line& line = node.lines[0];
    for (uint32_t job = node.member.firstJob; job < node.member.endJob; job += plan.jobStep) {
      const Block block(plan, node.member, job);
      for (uint32_t turn = 0; turn * width < plan.depth && block.size[0] != 0; ++turn)
        for (const uint32_t row : {block.first[0], block.first[0] + block.size[0] - 1}) {
          const tensix::Coord sender(line.corner[0] + turn % line.turnsAcross,
                                     line.corner[1] + turn / line.turnsAcross);
          if (sharding.cores[sharding.placeOf(row * plan.depth + turn * width).core] != sender)
            return false;
        }
    }
    return true;
  });
}

} // namespace tw::ops::product
