// Iterative modulo scheduling (B. R. Rau, 1994): instructions are placed by height, as early as
// they can go, and one that finds no room evicts what is in its way. A second step moves
// instructions towards their readers, which shortens the lives of registers.
#include "tpc/backend/ModuloSchedule.h"

#include "tpc/backend/Bounds.h"

#include <algorithm>
#include <limits>
#include <set>

namespace tw::tpc::mir {
namespace {

using Edge = LoopBody::Edge;

int ceilDiv(int a, int b) { return (a + b - 1) / b; }

class Scheduler {
public:
  Scheduler(Machine& machine, const LoopBody& body, int interval, Strategy strategy)
      : machine(machine), body(body), isPaced(strategy == Strategy::Paced),
        count(body.instrs.size()), entering(count), leaving(count),
        rows(interval, {kNone, kNone, kNone, kNone}), lastTime(count, kNone) {
    schedule.interval = interval;
    schedule.time.assign(count, kNone);
    schedule.slot.resize(count);
    for (const Edge& edge : body.edges)
      if (edge.cursor == kNone && edge.from != edge.to) {
        entering[edge.to].push_back(&edge);
        leaving[edge.from].push_back(&edge);
      }
    // An instruction that fits several slots tries the slot in least demand first.
    std::array<int, kSlots.size()> demand{};
    for (const Issue& issue : body.issues)
      if (std::has_single_bit(issue.slots))
        ++demand[std::countr_zero(issue.slots)];
    std::ranges::sort(preference, {}, [&](Slot slot) {
      return std::pair(demand[static_cast<size_t>(slot)], slot);
    });
  }

  std::optional<ModuloSchedule> run() {
    if (!placeAll(isPaced ? std::vector<int>(count) : *heights(body, schedule.interval)))
      return std::nullopt;
    for (int sweep = 0; sweep < 2; ++sweep)
      for (unsigned node = count; node-- > 0;)
        sink(node);
    return cutIntoStages() ? std::optional(schedule) : std::nullopt;
  }

private:
  std::array<int, 4>& row(int time) {
    return rows[(time % schedule.interval + schedule.interval) % schedule.interval];
  }

  /// A predicate that the loop computes is a different register in each iteration, so it counts as
  /// a different predicate at each time.
  Issue issueAt(unsigned node, int time) const {
    Issue issue = body.issues[node];
    if (body.source(body.instrs[node].predicate.value))
      issue.predicate |= static_cast<uint64_t>(time + 1) << 40;
    return issue;
  }

  /// Sets `conflicts` to the nodes that would have to be evicted to place `node` here. That
  /// includes `node` if it conflicts with its own instance in another iteration.
  void findConflicts(unsigned node, int time, Slot slot) {
    conflicts.clear();
    const Issue issue = issueAt(node, time);
    for (const int other : row(time))
      if (other != kNone &&
          machine.clash(issue, slot, issueAt(other, schedule.time[other]), schedule.slot[other]))
        conflicts.push_back(other);
    const auto breaksRule = [&](int first, Slot firstSlot, int second, Slot secondSlot, int by) {
      return (machine.forbidden(*body.issues[first].shape, firstSlot, *body.issues[second].shape,
                                secondSlot) >>
                  by &
              1) != 0;
    };
    const int self = static_cast<int>(node);
    for (int by = 1; by <= static_cast<int>(kMaxRuleDistance); ++by) {
      for (const int other : row(time - by))
        if (other != kNone && breaksRule(other, schedule.slot[other], self, slot, by))
          conflicts.push_back(other);
      for (const int other : row(time + by))
        if (other != kNone && breaksRule(self, slot, other, schedule.slot[other], by))
          conflicts.push_back(other);
      if (by % schedule.interval == 0 && breaksRule(self, slot, self, slot, by))
        conflicts.push_back(self);
    }
  }

  void put(unsigned node, int time, Slot slot) {
    row(time)[static_cast<size_t>(slot)] = static_cast<int>(node);
    schedule.time[node] = time;
    schedule.slot[node] = slot;
  }

  void remove(unsigned node) {
    row(std::exchange(schedule.time[node], kNone))[static_cast<size_t>(schedule.slot[node])] =
        kNone;
  }

  bool tryToPut(unsigned node, int time) {
    for (const Slot slot : preference) {
      if ((body.issues[node].slots & bit(slot)) == 0 ||
          row(time)[static_cast<size_t>(slot)] != kNone)
        continue;
      findConflicts(node, time, slot);
      if (conflicts.empty()) {
        put(node, time, slot);
        return true;
      }
    }
    return false;
  }

  int slack(const Edge& edge) const { return schedule.interval * edge.distance - edge.latency; }

  bool placeAll(const std::vector<int>& height) {
    std::set<std::pair<int, unsigned>> waiting;
    for (unsigned node = 0; node < count; ++node)
      waiting.emplace(-height[node], node);
    const auto evict = [&](unsigned node) {
      if (schedule.time[node] != kNone)
        remove(node);
      waiting.emplace(-height[node], node);
    };

    constexpr size_t kTriesPerInstruction = 6, kLeastTries = 200;
    for (size_t tries = kLeastTries + kTriesPerInstruction * count; !waiting.empty(); --tries) {
      if (tries == 0)
        return false;
      const unsigned node = waiting.extract(waiting.begin()).value().second;
      int earliest = isPaced ? static_cast<int>(node * schedule.interval / count) : 0;
      for (const Edge* edge : entering[node])
        if (schedule.time[edge->from] != kNone)
          earliest = std::max(earliest, schedule.time[edge->from] - slack(*edge));
      int time = earliest;
      while (time < earliest + schedule.interval && !tryToPut(node, time))
        ++time;
      if (schedule.time[node] == kNone) {
        time = std::max(earliest, lastTime[node] + 1);
        const Slot slot = leastContested(node, time);
        findConflicts(node, time, slot);
        if (std::ranges::count(conflicts, node) != 0)
          return false;
        std::ranges::for_each(conflicts, evict);
        put(node, time, slot);
      }
      lastTime[node] = time;
      for (const Edge* edge : leaving[node])
        if (schedule.time[edge->to] != kNone && schedule.time[edge->to] + slack(*edge) < time)
          evict(edge->to);
    }
    return true;
  }

  Slot leastContested(unsigned node, int time) {
    Slot best = Slot::Load;
    size_t fewest = std::numeric_limits<size_t>::max();
    for (const Slot slot : preference)
      if ((body.issues[node].slots & bit(slot)) != 0) {
        findConflicts(node, time, slot);
        if (conflicts.size() < fewest) {
          fewest = conflicts.size();
          best = slot;
        }
      }
    return best;
  }

  /// Moves an instruction as late as its readers allow. That lengthens the live ranges of its
  /// inputs, so it is done only if the instruction has no more inputs than results.
  void sink(unsigned node) {
    std::set<Value> inputs;
    Instr::forEachUse(body.instrs[node], [&](Value value) {
      if (const LoopBody::Source* source = body.source(value); source && source->cursor == kNone)
        inputs.insert(value);
    });
    const bool hasReader =
        std::ranges::any_of(leaving[node], [](auto* e) { return e->distance == 0; });
    if (body.instrs[node].results() < std::max<size_t>(1, inputs.size()) || !hasReader)
      return;
    int latest = std::numeric_limits<int>::max();
    for (const Edge* edge : leaving[node])
      latest = std::min(latest, schedule.time[edge->to] + slack(*edge));
    const int time = schedule.time[node];
    const Slot slot = schedule.slot[node];
    remove(node);
    for (; latest > time; --latest)
      if (tryToPut(node, latest))
        return;
    put(node, time, slot);
  }

  /// Chooses where stages begin, which can be at any bundle. The best choice has the fewest stages
  /// that need guards.
  bool cutIntoStages() {
    const auto [first, last] = std::ranges::minmax(schedule.time);
    int firstGuarded = last;
    for (unsigned node = 0; node < count; ++node)
      if (body.needsGuard[node])
        firstGuarded = std::min(firstGuarded, schedule.time[node]);
    const int interval = schedule.interval;
    std::optional<std::array<int, 3>> best;
    for (int shift = -first; shift < interval - first; ++shift) {
      const int lookup = row(interval - 1 - shift)[static_cast<size_t>(Slot::Load)];
      if (lookup != kNone && isLookup(body.instrs[lookup].op))
        continue; // A lookup may not be in a loop's last bundle.
      const int lastStage = (last + shift) / interval;
      const std::array cut{lastStage - (firstGuarded + shift) / interval, lastStage, shift};
      best = std::min(best.value_or(cut), cut);
    }
    if (!best)
      return false;
    const auto [guardedStages, lastStage, shift] = *best;
    for (int& time : schedule.time)
      time += shift;
    schedule.stages = lastStage + 1;
    schedule.firstGuardedStage = lastStage - guardedStages;
    return true;
  }

  Machine& machine;
  const LoopBody& body;
  const bool isPaced;
  const unsigned count;
  std::vector<std::vector<const Edge*>> entering, leaving;
  std::array<Slot, 4> preference = kSlots;
  ModuloSchedule schedule;
  std::vector<std::array<int, 4>> rows; ///< What each slot holds at each time modulo the interval.
  std::vector<int> lastTime, conflicts;
};

/// The last read of a value: its time, how many iterations later it is, and the reader.
struct LastRead {
  int time;
  int distance = 0;
  unsigned node = 0;
  auto operator<=>(const LastRead&) const = default;
};

LastRead lastRead(const LoopBody& body, const ModuloSchedule& schedule, Value value) {
  const LoopBody::Source& source = *body.source(value);
  LastRead last{schedule.time[source.node] + 1};
  const auto note = [&](unsigned reader, int distance) {
    last = std::max(last, {schedule.time[reader] + distance * schedule.interval, distance, reader});
  };
  for (const unsigned reader : source.readers)
    note(reader, 0);
  if (source.nextOf != kNone) {
    const LoopBody::Carried& carried = body.carried[source.nextOf];
    for (const unsigned reader : body.source(carried.phi)->readers)
      note(reader, 1);
    if (carried.isLiveOut)
      note(source.node, 1);
  }
  return last;
}

/// Returns for how many intervals one register is occupied by a value and the results tied to it.
int intervalsTaken(const LoopBody& body, const ModuloSchedule& schedule, Value value) {
  const unsigned first = body.source(value)->node;
  int crossed = 0;
  for (;;) {
    const LoopBody::Source& source = *body.source(value);
    Value next = source.tiedTo;
    if (source.nextOf != kNone) {
      if (body.carried[source.nextOf].isInPlace)
        return 1;
      next = body.source(body.carried[source.nextOf].phi)->tiedTo;
      crossed += next != kNoValue ? 1 : 0;
    }
    if (next == kNoValue)
      break;
    value = next;
  }
  const LastRead last = lastRead(body, schedule, value);
  const int span = last.time + crossed * schedule.interval - schedule.time[first];
  // Within a bundle, instructions are ordered by iteration and then as in the body. The reader must
  // come before the write that takes its register.
  const int intervals = ceilDiv(span, schedule.interval);
  const int distance = last.distance + crossed;
  const bool readsTooLate = span % schedule.interval == 0 &&
                            (distance > intervals || (distance == intervals && last.node > first));
  return intervals + (readsTooLate ? 1 : 0);
}

} // namespace

std::optional<ModuloSchedule> scheduleModulo(Machine& machine, const LoopBody& body, int interval,
                                             Strategy strategy) {
  return Scheduler(machine, body, interval, strategy).run();
}

void planRegisters(const Function& function, const LoopBody& body, ModuloSchedule& schedule,
                   int multiple) {
  const int interval = schedule.interval;
  int unroll = ceilDiv(kMinLoopBody, interval);
  PerFile<std::vector<int>> live;
  for (const Kind file : kFiles)
    live[file].resize(interval);
  for (unsigned node = 0; node < body.instrs.size(); ++node)
    for (unsigned member = 0; member < body.instrs[node].results(); ++member) {
      const Value value = body.instrs[node].result(member);
      if (body.source(value)->cursor != kNone)
        continue;
      unroll = std::max(unroll, intervalsTaken(body, schedule, value));
      for (int time = lastRead(body, schedule, value).time; time-- > schedule.time[node];)
        ++live[function.file(value)][time % interval];
    }

  schedule.registerCounts.assign(body.carried.size(), 1);
  for (const Edge& edge : body.edges)
    if (edge.cursor != kNone) {
      const int gap = schedule.time[edge.from] + edge.latency - schedule.time[edge.to];
      int& count = schedule.registerCounts[edge.cursor];
      count = std::max(count, ceilDiv(gap, interval));
      unroll = std::max(unroll, count);
    }
  schedule.unroll = ceilDiv(unroll, multiple) * multiple;

  for (const Kind file : kFiles)
    schedule.pressure[file] = std::ranges::max(live[file]);
  schedule.pressure[Kind::S] += body.stepsInRegisters;
  for (size_t i = 0; i < body.carried.size(); ++i) {
    while (schedule.unroll % schedule.registerCounts[i] != 0)
      ++schedule.registerCounts[i];
    if (body.carried[i].isCursor)
      schedule.pressure[function.file(body.carried[i].phi)] += schedule.registerCounts[i];
  }
}

} // namespace tw::tpc::mir
