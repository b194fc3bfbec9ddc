// Fills one bundle after another with the ready instructions that have the longest way to go.
#include "tpc/backend/ListSchedule.h"

#include "tpc/backend/BlockGraph.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <set>

namespace tw::tpc::mir {
namespace {

/// Counts live registers as instructions are issued in any order that the graph allows.
class Pressure {
public:
  Pressure(const Machine& machine, const Function& function, const Block& block,
           const ScheduleGoal& goal)
      : machine(machine), reads(block.instrs.size()), writes(block.instrs.size()) {
    std::unordered_map<Value, uint32_t> current;
    const auto begin = [&](Value value) {
      current[value] = static_cast<uint32_t>(lives.size());
      lives.push_back({function.file(value)});
      return current[value];
    };
    const auto counts = [&](Value value) {
      const ValueInfo& info = function.values[value];
      return info.fixed < 0 || (info.file == Kind::S &&
                                static_cast<unsigned>(info.fixed) < machine.endRegister(Kind::S));
    };
    for (const Value value : *goal.liveIn)
      if (counts(value)) {
        begin(value);
        ++live[function.file(value)];
      }
    for (size_t node = 0; node < block.instrs.size(); ++node) {
      const Instr& instr = block.instrs[node];
      Instr::forEachUse(instr, [&](Value value) {
        if (counts(value) && std::ranges::count(reads[node], current.at(value)) == 0)
          ++lives[reads[node].emplace_back(current.at(value))].readers;
      });
      for (unsigned member = 0; member < instr.results(); ++member)
        writes[node].push_back(begin(instr.result(member)));
    }
    const auto keep = [&](Value value) {
      if (counts(value))
        ++lives[current.at(value)].readers;
    };
    std::ranges::for_each(*goal.liveOut, keep);
    Exit::forEachUse(block.exit, keep);
  }

  /// An instruction that is not urgent leaves a quarter of the registers to those that are.
  bool admits(uint32_t node, bool isUrgent) const {
    if (writes[node].empty())
      return true;
    const Kind file = lives[writes[node][0]].file;
    int growth = static_cast<int>(writes[node].size());
    for (const uint32_t life : reads[node])
      growth -= lives[life].file == file && lives[life].readers == 1 ? 1 : 0;
    const int limit = machine.capacity(file) - 2;
    return growth <= 0 || live[file] + growth <= (isUrgent ? limit : limit * 3 / 4);
  }

  void issue(uint32_t node) {
    for (const uint32_t life : reads[node])
      live[lives[life].file] -= --lives[life].readers == 0 ? 1 : 0;
    for (const uint32_t life : writes[node])
      live[lives[life].file] += lives[life].readers != 0 ? 1 : 0;
  }

private:
  struct Life {
    Kind file;
    int readers = 0;
  };
  const Machine& machine;
  std::vector<Life> lives;
  std::vector<std::vector<uint32_t>> reads, writes;
  PerFile<int> live;
};

class ListScheduler {
public:
  ListScheduler(Machine& machine, const Function& function, const Block& block,
                const ScheduleGoal& goal)
      : machine(machine), block(block), goal(goal), graph(machine, function, block),
        earliest(block.instrs.size()), isIssued(block.instrs.size()) {
    if (goal.liveIn)
      pressure.emplace(machine, function, block, goal);
    // What the allocator added to a pipelined loop goes with the instruction after it.
    int cycle = static_cast<int>(block.length);
    for (uint32_t node = graph.nodes.size(); node-- > 0;) {
      cycle = block.instrs[node].cycle >= 0 ? block.instrs[node].cycle : cycle;
      if (block.length != 0)
        earliest[node] = block.instrs[node].cycle >= 0 ? cycle : cycle - int{kMaxLatency};
      if (graph.nodes[node].predecessors == 0)
        waiting.emplace(-earliest[node], node);
    }
  }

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

  bool issueOne() {
    for (; !waiting.empty() && -waiting.top().first <= cycle; waiting.pop())
      ready.insert(rank(waiting.top().second));
    if (ready.empty() || bundle.size() == (goal.spacing != 0 ? 1 : kSlots.size()))
      return false;
    constexpr int kMostCandidates = 64, kUrgency = 10;
    int budget = goal.spacing != 0 ? 0 : kMostCandidates;
    for (auto candidate = ready.begin(); candidate != ready.end() && budget-- > 0; ++candidate) {
      const uint32_t node = candidate->second;
      const bool isUrgent = graph.nodes[node].height + kUrgency >= graph.nodes[oldest].height;
      if ((!pressure || node == oldest || pressure->admits(node, isUrgent)) && tryToIssue(node))
        return true;
    }
    // The oldest instruction may always go, so the worst order is the one that the block had.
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
    while (oldest + 1 < isIssued.size() && isIssued[oldest])
      ++oldest;
    if (pressure)
      pressure->issue(node);
    for (const BlockGraph::Edge& edge : graph.nodes[node].successors) {
      earliest[edge.to] = std::max(earliest[edge.to], cycle + edge.latency);
      if (--graph.nodes[edge.to].predecessors == 0)
        waiting.emplace(-earliest[edge.to], edge.to);
    }
    return true;
  }

  Machine& machine;
  const Block& block;
  const ScheduleGoal& goal;
  BlockGraph graph;
  std::optional<Pressure> pressure;
  std::vector<int> earliest;
  std::vector<bool> isIssued;
  std::priority_queue<Rank> waiting; ///< For a latency to pass.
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
  return ListScheduler(machine, function, block, goal).run();
}

} // namespace tw::tpc::mir
