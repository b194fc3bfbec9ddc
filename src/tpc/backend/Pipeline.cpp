// Software pipelining of each innermost hardware loop of one block. It searches upwards from the
// lower bound for the shortest initiation interval whose schedule also fits the registers. If
// invariants take too many registers, some are demoted: they are kept in local memory and reloaded
// in each iteration, where the schedule hides the latency of the loads.
//
// The aim is cycles. Where the load port and not the interval sets them, a load for an iteration
// that does not exist costs as much as a real one, so such a loop's loads are not speculated.
// They still are if the loop runs to the end of a tensor, since loads beyond that move nothing.
#include "tpc/backend/Bounds.h"
#include "tpc/backend/Builder.h"
#include "tpc/backend/ListSchedule.h"
#include "tpc/backend/ModuloSchedule.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace tw::tpc::mir {
namespace {

constexpr size_t kMostInstructions = 600;
/// Each iteration of the lookahead takes a predicate in the tail.
constexpr int kMostLookahead = 12;
/// A longer tail is not worth a shorter interval if the loop waits for its loads anyway.
constexpr int kLongLookahead = 8;
constexpr int kLongestKernel = 1200;
/// `loop_unroll` is followed while the kernel stays this short.
constexpr int kLongestHintedKernel = 96;
/// Keeps the counter's arithmetic far from overflow.
constexpr int64_t kLargestStep = 1 << 24;

/// The registers that a schedule may use. A few are held back, because live ranges that wrap around
/// the loop do not pack perfectly.
int usable(const Machine& machine, Kind file) {
  return machine.capacity(file) - (file == Kind::V || file == Kind::S ? 3
                                   : file == Kind::AD                 ? 0
                                                                      : 2);
}

/// The bundles that an iteration takes without pipelining, not counting NOPs for the back edge.
int plainLength(Machine& machine, const Function& function, const std::vector<Instr>& instrs) {
  const std::vector<Timed> schedule = scheduleBlock(machine, function, {.instrs = instrs}, {});
  return std::max<int>(kMinLoopBody, schedule.empty() ? 0 : schedule.back().cycle + 1);
}

void guardLoads(LoopBody& body) {
  for (size_t node = 0; node < body.instrs.size(); ++node)
    if (isTensorLoad(body.instrs[node].op))
      body.needsGuard[node] = true;
}

class Pipeliner {
public:
  Pipeliner(Machine& machine, Function& function)
      : machine(machine), function(function), cfg(function) {
    const Definitions definitions(function, cfg);
    for (const BlockId id : cfg.order) {
      forEachUse(function, id, [&](Value value, BlockId from) {
        const int loop = cfg.loopOf[definitions.block(value)];
        if (loop != kNoLoop && !cfg.contains(loop, from))
          liveOut.insert(value);
      });
      for (const Instr& instr : function.blocks[id].instrs) {
        if (isConstant(instr))
          constants.emplace(instr.result(), instr);
        if (instr.op == Op::LdL && instr.has(Switch::Mmio))
          tensorSizes.insert(instr.result());
      }
    }
  }

  /// Later loops are handled first, so splitting the block after a loop affects no loop that is
  /// still to be pipelined.
  void run(std::vector<LoopReport>& reports) {
    for (const Loop& loop : cfg.loops) {
      const Block& header = function.blocks[loop.header];
      if (header.exit.kind != Exit::Kind::LoopTest || !loop.isInnermost)
        continue;
      LoopReport& report = reports[header.report];
      report.whyNotPipelined = obstacle(loop);
      if (report.whyNotPipelined.empty())
        pipeline(loop, report);
    }
  }

private:
  std::string obstacle(const Loop& loop) const {
    const Block& header = function.blocks[loop.header];
    const std::vector<Instr>& instrs = function.blocks[loop.latch].instrs;
    if (loop.blocks.size() != 2)
      return "it holds a branch that predicates cannot replace";
    if (!header.exit.step.isImm())
      return "its step is not a constant";
    if (header.exit.compare == Compare::NotEqual)
      return "it compares with != and its step is not 1";
    if (std::abs(int64_t{static_cast<int32_t>(header.exit.step.value)}) > kLargestStep)
      return "its step is too large";
    if (instrs.size() > kMostInstructions)
      return fmt::format("it has more than {} instructions", kMostInstructions);
    for (const Phi& phi : header.phis)
      if (function.file(phi.result) == Kind::AD)
        return "a global pointer lives from one iteration to the next";
    for (const Instr& instr : instrs)
      if (footprint(machine, instr).isBarrier)
        return "it holds a volatile access, or a cache or semaphore operation";
    return {};
  }

  bool runsToTensorEnd(const Loop& loop) const {
    const Operand& bound = function.blocks[loop.header].exit.bound;
    return bound.isRegister() && tensorSizes.contains(bound.value);
  }

  /// Returns the invariants that the body reads, sorted with the cheapest to demote first.
  PerFile<std::vector<Value>> invariantsOf(const LoopBody& body) const {
    std::map<Value, int> uses;
    for (const Instr& instr : body.instrs)
      Instr::forEachUse(instr, [&](Value value) {
        if (!body.source(value) && function.values[value].fixed < 0)
          ++uses[value];
      });
    PerFile<std::vector<Value>> invariants;
    for (const auto& [value, count] : uses)
      invariants[function.file(value)].push_back(value);
    for (const Kind file : kFiles)
      std::ranges::sort(invariants[file], {}, [&](Value value) {
        return std::tuple(!constants.contains(value), uses[value], value);
      });
    return invariants;
  }

  /// Rematerialises or reloads each of the values before each instruction that reads it.
  void demote(std::span<const Value> values, std::vector<Instr>& instrs,
              std::map<Value, uint32_t>& slots) {
    std::vector<Instr> out;
    for (Instr instr : instrs) {
      std::map<Value, Value> fresh;
      Instr::forEachUse(instr, [&](Value& value) {
        if (std::ranges::find(values, value) == values.end())
          return;
        const auto [entry, isNew] = fresh.try_emplace(value);
        if (isNew) {
          entry->second = function.newValue(function.file(value));
          if (const auto constant = constants.find(value); constant != constants.end()) {
            out.emplace_back(constant->second).dest.value = entry->second;
          } else {
            if (!slots.contains(value))
              slots[value] = newSpillSlots(function, function.file(value));
            Builder(function, out, instr.place).reload(entry->second, slots[value]);
          }
        }
        value = entry->second;
      });
      out.push_back(instr);
    }
    instrs = std::move(out);
  }

  /// Stores the demoted values in the preheader: right after the definition if that is in the
  /// preheader, and otherwise at its top.
  void storeDemoted(const Loop& loop, std::map<Value, uint32_t> slots) {
    Block& preheader = function.blocks[loop.preheader];
    std::vector<Instr> late, early;
    for (const Instr& instr : preheader.instrs) {
      late.push_back(instr);
      for (unsigned member = 0; member < instr.results(); ++member)
        if (const auto slot = slots.extract(instr.result(member)))
          Builder(function, late, instr.place).spill(slot.mapped(), slot.key());
    }
    for (const auto& [value, slot] : slots)
      Builder(function, early, preheader.exit.place).spill(slot, value);
    early.insert(early.end(), late.begin(), late.end());
    preheader.instrs = std::move(early);
  }

  bool fits(const ModuloSchedule& schedule, const PerFile<std::vector<Value>>& invariants) const {
    return schedule.lookahead() <= kMostLookahead &&
           schedule.unroll * schedule.interval <= kLongestKernel &&
           std::ranges::all_of(kFiles,
                               [&](Kind file) { return excess(schedule, invariants, file) <= 0; });
  }

  int excess(const ModuloSchedule& schedule, const PerFile<std::vector<Value>>& invariants,
             Kind file) const {
    return schedule.pressure[file] + static_cast<int>(invariants[file].size()) -
           usable(machine, file);
  }

  /// Constants are cheap to rematerialise, so they are demoted freely. Other values are demoted
  /// only while invariants take more than half of the register file.
  std::vector<Value> chooseDemoted(const ModuloSchedule& schedule,
                                   const PerFile<std::vector<Value>>& invariants) const {
    std::vector<Value> chosen;
    for (const Kind file : {Kind::V, Kind::S, Kind::VP, Kind::SP}) {
      int over = excess(schedule, invariants, file);
      int held = static_cast<int>(invariants[file].size());
      for (const Value value : invariants[file])
        if (over-- > 0 && (constants.contains(value) || held-- > usable(machine, file) / 2))
          chosen.push_back(value);
    }
    return chosen;
  }

  struct Attempt {
    std::optional<ModuloSchedule> schedule;
    /// If there is no schedule, the invariants to demote before trying again.
    std::vector<Value> demoted;
    bool exceedsRegisters = false;
  };

  Attempt tryInterval(const LoopBody& body, int interval, int hint) const {
    const PerFile<std::vector<Value>> invariants = invariantsOf(body);
    Attempt attempt;
    for (const Strategy strategy : {Strategy::Eager, Strategy::Paced}) {
      std::optional<ModuloSchedule> schedule = scheduleModulo(machine, body, interval, strategy);
      if (!schedule)
        continue;
      planRegisters(function, body, *schedule, hint);
      if (!fits(*schedule, invariants) || schedule->unroll * interval > kLongestHintedKernel)
        planRegisters(function, body, *schedule, 1);
      if (fits(*schedule, invariants))
        return {std::move(schedule)};
      std::vector<Value> demoted = chooseDemoted(*schedule, invariants);
      if (!std::exchange(attempt.exceedsRegisters, true) || demoted.size() < attempt.demoted.size())
        attempt.demoted = std::move(demoted);
    }
    return attempt;
  }

  void pipeline(const Loop& loop, LoopReport& report) {
    const int hint = static_cast<int>(
        std::clamp<uint32_t>(function.blocks[loop.header].hints.unroll, 1, kMostLookahead));
    std::vector<Instr> instrs = function.blocks[loop.latch].instrs;
    std::map<Value, uint32_t> slots;
    report.whyNotPipelined = "its iterations would gain nothing by overlapping";

    constexpr int kMostDemotions = 8;
    for (int demotions = 0; demotions <= kMostDemotions; ++demotions) {
      LoopBody asItIs = analyseLoop(machine, function, loop, instrs, liveOut);
      if (asItIs.instrs.empty())
        return;
      LoopBody stepped = withStepsInRegisters(machine, function, asItIs);
      const bool hasSteps = stepped.stepsInRegisters != 0;
      const Bound resources = resourceBound(machine, stepped.instrs, stepped.issues);
      const Bound recurrences = recurrenceBound(function, asItIs);
      report.bound = recurrences.bundles > resources.bundles ? recurrences : resources;
      const int least = static_cast<int>(report.bound->bundles);
      const int portBound = static_cast<int>(portCycles(function.arch, asItIs.instrs).loads);
      if (portBound > least && !runsToTensorEnd(loop)) {
        guardLoads(asItIs);
        guardLoads(stepped);
      }
      const int leastAsItIs =
          hasSteps ? resourceBound(machine, asItIs.instrs, asItIs.issues).bundles : least;
      const int plain = std::max(least, plainLength(machine, function, asItIs.instrs));

      Attempt attempt;
      int longest = plain + int{kMaxRuleDistance} / 2;
      // The first few intervals are tried one by one.
      for (int interval = least; attempt.demoted.empty();
           interval += 1 + (interval - least) / 4 + interval / 64) {
        if (interval > longest)
          return;
        attempt = interval >= leastAsItIs ? tryInterval(asItIs, interval, hint) : Attempt{};
        const bool movesSteps = hasSteps && !attempt.schedule && !attempt.exceedsRegisters;
        if (movesSteps)
          attempt = tryInterval(stepped, interval, hint);
        if (attempt.exceedsRegisters) {
          report.whyNotPipelined = "overlapping its iterations takes more registers than there are";
          longest = plain + plain / 2; // The plain loop would be short of registers too.
        }
        if (!attempt.schedule || (attempt.schedule->lookahead() > kLongLookahead &&
                                  interval < std::min(portBound, plain)))
          continue;

        storeDemoted(loop, slots);
        expandLoop(machine, function, loop, movesSteps ? stepped : asItIs, *attempt.schedule);
        report.whyNotPipelined.clear();
        report.stages = attempt.schedule->stages;
        report.unroll = attempt.schedule->unroll;
        report.lookahead = attempt.schedule->lookahead();
        return;
      }
      demote(attempt.demoted, instrs, slots);
    }
  }

  Machine& machine;
  Function& function;
  const Cfg cfg;
  std::unordered_set<Value> liveOut;     ///< Read outside the loop that defines them.
  std::unordered_set<Value> tensorSizes; ///< Read from descriptors.
  std::map<Value, Instr> constants;
};

} // namespace

void pipelineLoops(Machine& machine, Function& function, std::vector<LoopReport>& reports) {
  Pipeliner(machine, function).run(reports);
  normalize(function);
}

} // namespace tw::tpc::mir
