// The back end's pipeline, as one table. A step's name is what -print-before and -print-after take,
// and is also the name of its test in tests/tpc/lit.
#include "tpc/backend/Steps.h"

#include "tpc/backend/Print.h"

#include <algorithm>
#include <fmt/format.h>

namespace tw::tpc::mir {
namespace {

struct NamedStep {
  std::string_view name;
  bool (*isEnabled)(const Compilation&);
  void (*run)(Compilation&);
};

bool atEveryLevel(const Compilation&) { return true; }
bool fromO1(const Compilation& c) { return c.options.level >= 1; }
bool fromO2(const Compilation& c) { return c.options.level >= 2; }
bool ifPipelining(const Compilation& c) {
  return fromO2(c) && c.options.pipelines && c.aggressiveness.pipelinesAndHoists;
}
bool ifScheduling(const Compilation& c) {
  return fromO1(c) && c.aggressiveness.schedulesBeforeAllocation;
}

void runPrepare(Compilation& c) {
  c.reports = prepare(c.machine, c.function);
  for (const int32_t loop : c.longLoops)
    c.reports[loop].isTooLong = true;
}

void runSimplify(Compilation& c) { simplify(c.machine, c.function); }

void runHoist(Compilation& c) {
  hoistInvariants(c.machine, c.function, c.aggressiveness.pipelinesAndHoists);
}

void runHardwareLoops(Compilation& c) {
  formHardwareLoops(c.function, c.reports, c.options.allLoopsTaken);
}

void runBuildCursors(Compilation& c) {
  buildCursors(c.function);
  numberAccesses(c.machine, c.function); // No step before this one moves an access.
}

void runSurveyLoops(Compilation& c) {
  for (LoopReport& report : c.reports)
    if (!ifPipelining(c) && report.whyNotPipelined.empty())
      report.whyNotPipelined = !c.options.pipelines ? "-enable-pipeliner=0 forbids it"
                               : fromO2(c) ? "the kernel would not fit the local memory then"
                                           : "that takes -O2";
  surveyLoops(c.machine, c.function, c.reports);
}

void runCoalesce(Compilation& c) {
  leaveSsa(c.function);
  rejectAddressCopies(c.function);
}

void runAllocate(Compilation& c) { allocateRegisters(c.machine, c.function, ifScheduling(c)); }

void runBundle(Compilation& c) {
  constexpr int kUnscheduledSpacing = 7; // At -O0, six NOPs follow each instruction.
  c.blocks = bundle(c.machine, c.function, fromO1(c) ? 0 : kUnscheduledSpacing);
}

using State = Compilation&;
// clang-format off
constexpr NamedStep kSteps[]{
    // The front end has done this step. Its row gives the back end's input a name.
    {kSelectStep,       atEveryLevel, [](State) {}},

    // These steps work on SSA form.
    {"prepare",         atEveryLevel, runPrepare},
    {"simplify",        atEveryLevel, runSimplify},
    {"split-indices",   atEveryLevel, [](State c) { splitIndices(c.function); }},
    {"simplify",        atEveryLevel, runSimplify},
    {"predicate",       fromO1,       [](State c) { predicateBranches(c.machine, c.function); }},
    {"simplify",        fromO1,       runSimplify},
    {"fold-selects",    fromO1,       [](State c) { foldSelects(c.machine, c.function); }},
    {"simplify",        fromO1,       runSimplify},
    {"hoist",           fromO1,       runHoist},
    {"simplify",        fromO1,       runSimplify},
    {"hardware-loops",  fromO2,       runHardwareLoops},
    {"simplify",        fromO2,       runSimplify},
    {"build-cursors",   atEveryLevel, runBuildCursors},
    {"simplify",        atEveryLevel, runSimplify},
    {"pin-operands",    atEveryLevel, [](State c) { pinHiddenOperands(c.function); }},
    {"pipeline",        ifPipelining, [](State c) { pipelineLoops(c.machine, c.function, c.reports); }},
    {"simplify",        ifPipelining, runSimplify},
    {"hoist",           ifPipelining, runHoist},
    {"simplify",        ifPipelining, runSimplify},
    {"copy-counters",   atEveryLevel, [](State c) { copyCounters(c.machine, c.function); }},
    {"survey-loops",    atEveryLevel, runSurveyLoops},
    {"workarounds",     atEveryLevel, [](State c) { addWorkarounds(c.function); }},

    // These steps leave SSA form and assign registers.
    {"coalesce",        atEveryLevel, runCoalesce},
    {"schedule",        ifScheduling, [](State c) { scheduleBlocks(c.machine, c.function); }},
    {"allocate",        atEveryLevel, runAllocate},

    // These steps work on physical registers.
    {"place-spills",    atEveryLevel, [](State c) { c.spillBytes = placeSpillSlots(c.function); }},
    {"set-zero",        atEveryLevel, [](State c) { setZeroIfRead(c.function); }},
    {"rotate-loops",    fromO1,       [](State c) { rotateLoops(c.function); }},
    {"thread-jumps",    atEveryLevel, [](State c) { threadJumps(c.function); }},
    {"bundle",          atEveryLevel, runBundle}};
// clang-format on

/// The attempt's number, and how its settings differ from those of the first attempt.
std::string describeAttempt(const Compilation& c) {
  std::string text = fmt::format("attempt {}", c.attempt);
  if (!c.aggressiveness.schedulesBeforeAllocation)
    text += ", no scheduling before allocation";
  if (!c.aggressiveness.pipelinesAndHoists)
    text += ", no pipelining, minimal hoisting";
  if (!c.longLoops.empty())
    text += ", jumps for loops too long for LOOP";
  return text;
}

std::string dumpIr(const Compilation& c, std::string_view when, std::string_view step) {
  return fmt::format("*** IR Dump {} {} ({}) ***\n{}\n", when, step, describeAttempt(c),
                     c.blocks.empty() ? printBlocks(c.function, c.reports)
                                      : printBundles(c.function, c.reports, c.blocks));
}

} // namespace

void runSteps(Compilation& compilation, std::string& dumps) {
  const BackendOptions& options = compilation.options;
  for (const NamedStep& step : kSteps) {
    if (!step.isEnabled(compilation))
      continue;
    if (std::ranges::count(options.printBefore, step.name) != 0)
      dumps += dumpIr(compilation, "Before", step.name);
    step.run(compilation);
    if (std::ranges::count(options.printAfter, step.name) != 0)
      dumps += dumpIr(compilation, "After", step.name);
  }
}

} // namespace tw::tpc::mir

namespace tw::tpc {

std::vector<std::string> stepNames() {
  std::vector<std::string> names;
  for (const mir::NamedStep& step : mir::kSteps)
    if (std::ranges::count(names, step.name) == 0)
      names.emplace_back(step.name);
  return names;
}

} // namespace tw::tpc
