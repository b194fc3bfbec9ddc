// Register allocation, by one method for every register file. Tuples are assigned in the order in
// which their live ranges start. A tuple that finds no free register evicts tuples of lower spill
// weight, which is the number of uses divided by the length of the live range. Tuples that end up
// with no register are spilled, and allocation runs again.
#include "tpc/backend/ListSchedule.h"
#include "tpc/backend/Liveness.h"
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"
#include "tpc/backend/Spill.h"

#include <algorithm>
#include <map>
#include <set>

namespace tw::tpc::mir {
namespace {

constexpr int kUnassigned = -1;
constexpr double kUnspillable = 1e100, kFixed = 1e200;

class Assignment {
public:
  /// With `spread`, a register is not reused at once, which leaves the scheduler more freedom but
  /// packs less tightly.
  Assignment(const Machine& machine, const Function& function, const Cfg& cfg, const Liveness& live,
             const Spiller& spiller, bool spread)
      : machine(machine), function(function), live(live), spread(spread),
        tuples(function.values.size()) {
    for (const Kind file : kFiles)
      registers[file].resize(fileSize(file));
    weigh(cfg, spiller);
    for (Value value = 1; value < tuples.size(); ++value) {
      if (function.values[value].fixed >= 0)
        occupy(value, function.values[value].fixed);
      else if (tuples[value].length != 0)
        queue.emplace(tuples[value].start, value);
    }
    while (!queue.empty())
      assign(queue.extract(queue.begin()).value().second);
  }

  int registerOf(Value value) const {
    const int first = tuples[tupleOf(value)].reg;
    return first == kUnassigned ? first : first + function.values[value].lane;
  }

  std::vector<Value> spilled;

private:
  struct Tuple {
    Position start = ~Position{0};
    uint32_t length = 0;
    double weight = 0;
    int reg = kUnassigned;
    /// The copies to or from this tuple, each as the member and the other value of the copy.
    std::vector<std::pair<Value, Value>> copies;
  };
  struct Occupant {
    Position end;
    Value tuple;
  };

  Value tupleOf(Value value) const { return value - function.values[value].lane; }

  void weigh(const Cfg& cfg, const Spiller& spiller) {
    std::vector<bool> isComputed(tuples.size());
    for (const BlockId id : cfg.order) {
      // A reload in a pipelined loop would upset its whole schedule.
      const double frequency = cfg.frequency(id) * (function.blocks[id].length != 0 ? 64 : 1);
      const auto use = [&](Value value) { tuples[tupleOf(value)].weight += frequency; };
      for (const Instr& instr : function.blocks[id].instrs) {
        Instr::forEachUse(instr, use);
        if (instr.results() != 0) {
          use(instr.result());
          isComputed[tupleOf(instr.result())] =
              isComputed[tupleOf(instr.result())] || !isConstant(instr);
        }
        if (isCopy(instr)) {
          tuples[tupleOf(instr.result())].copies.emplace_back(instr.result(), instr.a.value);
          tuples[tupleOf(instr.a.value)].copies.emplace_back(instr.a.value, instr.result());
        }
      }
      Exit::forEachUse(function.blocks[id].exit, use);
    }
    for (Value value = 1; value < tuples.size(); ++value)
      for (const Segment& segment : live.segments[value]) {
        Tuple& tuple = tuples[tupleOf(value)];
        tuple.start = std::min(tuple.start, segment.start);
        tuple.length += segment.end - segment.start;
      }
    constexpr double kLeastLength = 16, kConstantDiscount = 4;
    for (Value value = 1; value < tuples.size(); ++value) {
      const ValueInfo& info = function.values[value];
      Tuple& tuple = tuples[value];
      tuple.weight /= (tuple.length + kLeastLength) * (isComputed[value] ? 1 : kConstantDiscount);
      if (info.file == Kind::AD || spiller.span(value) == Span::Instruction)
        tuple.weight = kUnspillable * info.width;
      if (info.fixed >= 0)
        tuple.weight = kFixed;
    }
  }

  template <class Visit>
  void forEachSegment(Value tuple, int reg, Visit&& visit) {
    const ValueInfo& info = function.values[tuple];
    for (unsigned lane = 0; lane < info.width; ++lane)
      for (const Segment& segment : live.segments[tuple + lane])
        visit(registers[info.file][reg + lane], segment);
  }

  void occupy(Value tuple, int reg) {
    tuples[tuple].reg = reg;
    forEachSegment(tuple, reg, [&](auto& occupants, const Segment& segment) {
      occupants[segment.start] = {segment.end, tuple};
    });
  }

  void evict(Value tuple) {
    forEachSegment(tuple, std::exchange(tuples[tuple].reg, kUnassigned),
                   [](auto& occupants, const Segment& segment) { occupants.erase(segment.start); });
    queue.emplace(tuples[tuple].start, tuple);
  }

  struct Fit {
    std::set<Value> conflicts;
    /// The distance to the nearest other live range in the register. More than 32 is no better.
    Position gap = 32;
    bool isHopeless = false;
  };

  Fit fit(Value tuple, int reg, bool listConflicts) {
    Fit result{.isHopeless = machine.isCounter(function.file(tuple), reg)};
    forEachSegment(tuple, reg, [&](auto& occupants, const Segment& segment) {
      if (result.isHopeless)
        return;
      auto occupant = occupants.lower_bound(segment.end);
      if (occupant != occupants.end())
        result.gap = std::min(result.gap, occupant->first - segment.end);
      while (occupant != occupants.begin() && !result.isHopeless) {
        const Occupant& other = (--occupant)->second;
        if (other.end <= segment.start) {
          result.gap = std::min(result.gap, segment.start - other.end);
          break;
        }
        result.isHopeless = !listConflicts || tuples[other.tuple].weight >= tuples[tuple].weight;
        if (!result.isHopeless)
          result.conflicts.insert(other.tuple);
      }
    });
    return result;
  }

  void assign(Value tuple) {
    const ValueInfo& info = function.values[tuple];
    const auto first = static_cast<int>(Machine::firstRegister(info.file));
    const int last = static_cast<int>(machine.endRegister(info.file)) - info.width;
    for (const auto& [member, other] : tuples[tuple].copies) {
      const int reg = registerOf(other) - function.values[member].lane;
      if (reg >= first && reg <= last && reg % info.width == 0 &&
          !fit(tuple, reg, false).isHopeless)
        return occupy(tuple, reg);
    }

    int best = kUnassigned;
    Position widest = 0;
    for (int reg = first; reg <= last && (best == kUnassigned || (spread && widest < Fit{}.gap));
         reg += info.width)
      if (const Fit found = fit(tuple, reg, false);
          !found.isHopeless && (best == kUnassigned || found.gap > widest)) {
        best = reg;
        widest = found.gap;
      }
    if (best != kUnassigned)
      return occupy(tuple, best);

    double cheapest = 0;
    for (int reg = first; reg <= last; reg += info.width) {
      const Fit found = fit(tuple, reg, true);
      double cost = 0;
      for (const Value other : found.conflicts)
        cost += tuples[other].weight;
      if (!found.isHopeless && (best == kUnassigned || cost < cheapest)) {
        best = reg;
        cheapest = cost;
      }
    }
    if (best == kUnassigned)
      return spilled.push_back(tuple);
    for (const Value other : fit(tuple, best, true).conflicts)
      evict(other);
    occupy(tuple, best);
  }

  const Machine& machine;
  const Function& function;
  const Liveness& live;
  const bool spread;
  std::vector<Tuple> tuples;
  PerFile<std::vector<std::map<Position, Occupant>>> registers;
  std::set<std::pair<Position, Value>> queue;
};

/// Replaces every value with the one that stands for its register.
void apply(Function& function, const Cfg& cfg, const Assignment& assignment) {
  function.isAllocated = true;
  PerFile<Value> first;
  for (const Kind file : kFiles) {
    first[file] = function.newValue(file, fileSize(file));
    for (unsigned reg = 0; reg < fileSize(file); ++reg)
      function.values[first[file] + reg].fixed = static_cast<int8_t>(reg);
  }
  const auto rename = [&](Value& value) {
    value = first[function.file(value)] + assignment.registerOf(value);
  };
  if (function.zero != kNoValue)
    rename(function.zero);
  for (const BlockId id : cfg.order) {
    Block& block = function.blocks[id];
    forEachUse(function, id, [&](Value& value, BlockId) { rename(value); });
    for (Instr& instr : block.instrs)
      if (instr.results() != 0)
        rename(instr.dest.value);
    if (block.exit.kind == Exit::Kind::LoopTest)
      rename(block.exit.counter);
    std::erase_if(block.instrs,
                  [](const Instr& instr) { return isCopy(instr) && instr.a == instr.dest; });
  }
}

[[noreturn]] void failForAddresses(const Function& function, Place place) {
  throw OutOfRegisters(Diagnostic{
      .location = function.places[place],
      .message = "this global pointer cannot stay in one of the eight address registers, which can "
                 "be neither copied nor spilled",
      .hint = "call gen_addr right before each access; in a kernel that writes to MMIO registers, "
              "the compiler cannot do that for you",
  });
}

void checkSpillable(const Function& function, const Cfg& cfg, const Spiller& spiller,
                    std::span<const Value> spilled) {
  for (const Value tuple : spilled) {
    if (function.file(tuple) != Kind::AD && spiller.span(tuple) != Span::Instruction)
      continue;
    Place place = function.place;
    for (const BlockId id : cfg.order)
      for (const Instr& instr : function.blocks[id].instrs)
        place = instr.results() != 0 && instr.result() == tuple ? instr.place : place;
    if (function.file(tuple) == Kind::AD)
      failForAddresses(function, place);
    throw OutOfRegisters(
        Diagnostic{.location = function.places[place],
                   .message = "this needs more registers at once than the core has"});
  }
}

} // namespace

void rejectAddressCopies(const Function& function) {
  if (has(function.arch, Feature::GlobalAddressing))
    return;
  const Cfg cfg(function);
  for (const BlockId id : cfg.order)
    for (const Instr& instr : function.blocks[id].instrs)
      if (instr.op == Op::Mov && instr.dest.kind == Kind::AD && instr.a.kind == Kind::AD)
        failForAddresses(function, instr.place);
}

void scheduleBlocks(Machine& machine, Function& function) {
  const Cfg cfg(function);
  const Liveness live = Liveness::ofValues(function, cfg);
  for (const BlockId id : cfg.order) {
    Block& block = function.blocks[id];
    if (block.length != 0)
      continue;
    const Pressure pressure(machine, function, block, live.liveIn[id], live.liveOut[id]);
    std::vector<Instr> ordered;
    for (const Timed& timed : scheduleBlock(machine, function, block, {.pressure = &pressure}))
      ordered.push_back(*timed.instr);
    block.instrs = std::move(ordered);
  }
}

void allocateRegisters(Machine& machine, Function& function, bool reschedule) {
  const Cfg cfg(function);
  Spiller spiller(function);
  constexpr int kScheduledRounds = 3;
  for (int round = 0;; ++round) {
    // Scheduling again moves reloads earlier, which is safe only while they can be spilled again.
    if (reschedule && round > 0 && round < kScheduledRounds && !spiller.hasShortest())
      scheduleBlocks(machine, function);
    const Liveness live = Liveness::ofValues(function, cfg);
    std::vector<Value> spilled;
    for (const bool spread : {true, false}) {
      const Assignment assignment(machine, function, cfg, live, spiller, spread);
      if (assignment.spilled.empty())
        return apply(function, cfg, assignment);
      if (spread || assignment.spilled.size() < spilled.size())
        spilled = assignment.spilled;
    }
    checkSpillable(function, cfg, spiller, spilled);
    spiller.spill(cfg, spilled);
  }
}

} // namespace tw::tpc::mir
