// List scheduling: fills one bundle after another with the ready instructions that have the longest
// path of latencies to the end of the block.
#include "tpc/backend/ListSchedule.h"

#include "tpc/backend/BlockGraph.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <queue>
#include <set>

namespace tw::tpc::mir {
namespace {

constexpr uint32_t kAnyDistance = 1U << 30;

class ListScheduler {
public:
  /// No instruction overtakes more than `window` others.
  ListScheduler(Machine& machine, const Block& block, const BlockGraph& graph,
                const ScheduleGoal& goal, uint32_t window)
      : machine(machine), block(block), graph(graph), goal(goal), window(window),
        earliest(block.instrs.size()), isIssued(block.instrs.size()), unissued(block.instrs.size()),
        unissuedComputed(block.instrs.size()) {
    if (goal.pressure)
      pressure = *goal.pressure;
    // An instruction that the allocator added to a pipelined loop has no cycle, so it is placed
    // relative to the next instruction that has one.
    int planned = static_cast<int>(block.length);
    for (uint32_t node = graph.nodes.size(); node-- > 0;) {
      planned = block.instrs[node].cycle >= 0 ? block.instrs[node].cycle : planned;
      if (block.length != 0)
        earliest[node] =
            block.instrs[node].cycle >= 0
                ? planned
                : planned - static_cast<int>(generationOf(machine.arch).longestLatency);
      unissued[node] = graph.nodes[node].predecessors;
      for (const BlockGraph::Edge& edge : graph.nodes[node].successors)
        unissuedComputed[edge.to] += isVectorMove(node) ? 0 : 1;
    }
    for (uint32_t node = 0; node < graph.nodes.size() && node <= window; ++node)
      release(node);
  }

  bool hitRegisterLimit = false; ///< An instruction had to wait for a register.
  std::optional<Pressure> pressure;

  std::vector<Timed> run() {
    for (; result.size() < graph.nodes.size(); ++cycle) {
      const size_t first = result.size();
      while (issueOne()) {
      }
      result.insert(result.end(), bundle.begin(), bundle.end());
      std::sort(result.begin() + static_cast<ptrdiff_t>(first), result.end(),
                [](const Timed& x, const Timed& y) { return x.instr < y.instr; });
      if (goal.spacing != 0 && !bundle.empty())
        cycle += goal.spacing - 1;
      bundle.clear();
    }
    return std::move(result);
  }

private:
  using Rank = std::pair<int, uint32_t>;

  Rank rank(uint32_t node) const {
    return {block.length != 0 ? 0 : -graph.nodes[node].height, node};
  }

  /// Whether the instruction is a vector constant, copy or reload. Such an instruction can be
  /// delayed until its reader is nearly ready.
  bool isVectorMove(uint32_t node) const {
    const Instr& instr = block.instrs[node];
    return instr.dest.kind == Kind::V && (isConstant(instr) || isCopy(instr) || spillSlotOf(instr));
  }

  bool isDue(uint32_t node) {
    if (!pressure || node == oldest)
      return true;
    const std::vector<BlockGraph::Edge>& edges = graph.nodes[node].successors;
    if (window != kAnyDistance && isVectorMove(node) && !edges.empty() &&
        std::ranges::none_of(edges,
                             [&](const auto& edge) { return unissuedComputed[edge.to] == 0; }))
      return false;
    const bool isAdmitted = pressure->admits(node);
    hitRegisterLimit |= !isAdmitted;
    return isAdmitted;
  }

  void release(uint32_t node) {
    if (node < unissued.size() && unissued[node] == 0 && node <= oldest + window)
      waiting.emplace(-earliest[node], node);
  }

  bool issueOne() {
    for (; !waiting.empty() && -waiting.top().first <= cycle; waiting.pop())
      ready.insert(rank(waiting.top().second));
    if (ready.empty() || bundle.size() == (goal.spacing != 0 ? 1 : kSlots.size()))
      return false;
    constexpr int kMostCandidates = 64;
    int budget = goal.spacing != 0 ? 0 : kMostCandidates;
    for (auto candidate = ready.begin(); candidate != ready.end() && budget-- > 0; ++candidate) {
      const uint32_t node = candidate->second;
      if (isDue(node) && tryToIssue(node))
        return true;
    }
    // The oldest instruction may always issue, so at worst the block keeps its original order.
    return budget < 0 && ready.contains(rank(oldest)) && tryToIssue(oldest);
  }

  bool followsEarlierBundles(const Timed& timed) {
    for (auto earlier = result.rbegin();
         earlier != result.rend() && cycle - earlier->cycle <= int{kMaxRuleDistance}; ++earlier)
      if ((machine.forbidden(*earlier->issue.shape, earlier->slot, *timed.issue.shape,
                             timed.slot) >>
               (cycle - earlier->cycle) &
           1) != 0)
        return false;
    return cycle >= static_cast<int>(machine.horizon()) ||
           std::ranges::none_of(goal.before, [&](const Timed& earlier) {
             return isTooClose(machine, earlier, timed, cycle - earlier.cycle);
           });
  }

  /// Finds slots for the bundle's instructions from `index` on. Each tries the one it has first.
  bool assignSlots(std::span<Timed> trial, size_t index) {
    if (index == trial.size())
      return true;
    Timed& timed = trial[index];
    const auto first = static_cast<unsigned>(timed.slot);
    for (unsigned turn = 0; turn < kSlots.size(); ++turn) {
      timed.slot = Slot((first + turn) % kSlots.size());
      if ((timed.issue.slots & bit(timed.slot)) == 0)
        continue;
      const bool clashes = std::ranges::any_of(trial.first(index), [&](const Timed& other) {
        return machine.clash(other.issue, other.slot, timed.issue, timed.slot);
      });
      if (!clashes && followsEarlierBundles(timed) && assignSlots(trial, index + 1))
        return true;
    }
    timed.slot = Slot(first);
    return false;
  }

  bool tryToIssue(uint32_t node) {
    const Instr& instr = block.instrs[node];
    const Issue& issue = graph.nodes[node].issue;
    unsigned taken = 0;
    for (const Timed& other : bundle)
      taken |= std::has_single_bit(other.issue.slots) ? other.issue.slots : 0;
    if ((issue.slots & ~taken) == 0)
      return false;
    bundle.push_back({&instr, issue, instr.cycle >= 0 ? instr.slot : Slot::Load, cycle});
    if (!assignSlots(bundle, 0)) {
      bundle.pop_back();
      return false;
    }
    ready.erase(rank(node));
    isIssued[node] = true;

    if (pressure)
      pressure->issue(node);
    for (const BlockGraph::Edge& edge : graph.nodes[node].successors) {
      earliest[edge.to] = std::max(earliest[edge.to], cycle + edge.latency);
      --unissued[edge.to];
      unissuedComputed[edge.to] -= isVectorMove(node) ? 0 : 1;
      release(edge.to);
    }
    while (oldest + 1 < isIssued.size() && isIssued[oldest])
      release(++oldest + window);
    return true;
  }

  Machine& machine;
  const Block& block;
  const BlockGraph& graph;
  const ScheduleGoal& goal;
  const uint32_t window;
  std::vector<int> earliest;
  std::vector<bool> isIssued;
  /// For each node, the predecessors that have not issued, and those of them that are not vector
  /// moves.
  std::vector<uint32_t> unissued, unissuedComputed;
  std::priority_queue<Rank> waiting; ///< The nodes that wait for a latency to pass.
  std::set<Rank> ready;
  uint32_t oldest = 0;
  int cycle = 0;
  std::vector<Timed> bundle, result;
};

} // namespace

bool isTooClose(Machine& machine, const Timed& first, const Timed& second, int distance,
                bool isOverwritten) {
  const Shape &x = *first.issue.shape, &y = *second.issue.shape;
  if (distance <= int{kMaxRuleDistance} &&
      (machine.forbidden(x, first.slot, y, second.slot) >> distance & 1) != 0)
    return true;
  const Instr &writer = *first.instr, &reader = *second.instr;
  if (writer.results() == 0 || isOverwritten)
    return false;
  const auto isWritten = [&](Value value) { return value - writer.result() < writer.results(); };
  unsigned needed = 0;
  forEachRead(reader, [&](Role role, Value value) {
    if (isWritten(value))
      needed = std::max(needed, Machine::latency(x, y, role));
  });
  for (unsigned member = 0; member < reader.results(); ++member)
    if (isWritten(reader.result(member)))
      needed = std::max({needed, machine.writeDistance(x, y), Machine::latency(x, y, Role::Dest)});
  return distance < static_cast<int>(needed);
}

std::vector<Timed> scheduleBlock(Machine& machine, const Function& function, const Block& block,
                                 const ScheduleGoal& goal) {
  const BlockGraph graph(machine, function, block);
  std::vector<Timed> best;
  int bestCost = 0;
  // Starting every dependence chain at once can use all registers, and leave each chain too few to
  // continue. A shorter window starts fewer chains.
  for (const uint32_t window : {kAnyDistance, 192U, 96U, 64U, 40U, 20U}) {
    ListScheduler scheduler(machine, block, graph, goal, window);
    std::vector<Timed> result = scheduler.run();
    if (result.empty() || !goal.pressure)
      return result;
    constexpr int kBundlesPerSpill = 6;
    const int cost = result.back().cycle + kBundlesPerSpill * scheduler.pressure->shortfall();
    if (best.empty() || cost < bestCost) {
      best = std::move(result);
      bestCost = cost;
    }
    if (!scheduler.hitRegisterLimit)
      break;
  }
  return best;
}

} // namespace tw::tpc::mir
