// The back end's steps, in order, and the limits of local memory.
#include "tpc/backend/Backend.h"

#include "tpc/backend/Emit.h"
#include "tpc/backend/Passes.h"
#include "tpc/isa/Encoding.h"

#include <algorithm>
#include <fmt/format.h>

namespace tw::tpc {
namespace {

using namespace mir;

constexpr uint32_t kVectorLocalBytes = 80 * 1024, kVectorLocalBytesWithLookup = 16 * 1024;
/// At -O0, six NOPs follow each instruction.
constexpr int kUnscheduledSpacing = 7;

/// What trades registers for speed. If a kernel does not fit, it is compiled again with less.
struct Ambition {
  bool reorders, overlaps;
};

void optimise(Machine& machine, Function& function, std::vector<LoopReport>& reports,
              const BackendOptions& options, Ambition ambition) {
  const auto tidy = [&] { simplify(machine, function); };
  tidy();
  splitIndices(function);
  tidy();
  if (options.level >= 1) {
    predicateBranches(machine, function);
    tidy();
    foldSelects(machine, function);
    tidy();
    hoistInvariants(machine, function, ambition.overlaps);
    tidy();
  }
  if (options.level >= 2) {
    formHardwareLoops(function, reports, options.allLoopsTaken);
    tidy();
  }
  buildCursors(function);
  tidy();
  pinHiddenOperands(function);
  if (options.level >= 2 && ambition.overlaps) {
    pipelineLoops(machine, function, reports);
    tidy();
    hoistInvariants(machine, function, true);
    tidy();
  } else {
    for (LoopReport& report : reports)
      if (report.whyNotPipelined.empty())
        report.whyNotPipelined =
            options.level < 2 ? "that takes -O2" : "the kernel would not fit the local memory then";
  }
  copyCounters(machine, function);
  surveyLoops(machine, function, reports);
  addWorkarounds(function);
}

void setZeroIfRead(Function& function) {
  bool isRead = false;
  for (BlockId id = 0; id < function.blocks.size(); ++id)
    forEachUse(function, id, [&](Value value, BlockId) { isRead |= value == function.zero; });
  std::vector<Instr>& entry = function.blocks[0].instrs;
  if (isRead)
    entry.insert(entry.begin(), function.constant(function.zero, 0, function.place));
}

/// Marks the hardware loops whose end the LOOP instruction cannot reach. An outer one is judged
/// with its inner ones as they are, so this may mark one that would just have fitted.
bool markLongLoops(const Function& function, const std::deque<BundledBlock>& blocks,
                   std::vector<LoopReport>& reports) {
  const std::vector<uint32_t> addresses = blockAddresses(function, blocks);
  bool found = false;
  for (const BundledBlock& block : blocks) {
    const Exit& exit = function.blocks[block.id].exit;
    if (exit.kind == Exit::Kind::LoopStart &&
        (addresses[block.label] - addresses[exit.target] + 2) * kBundleBytes > kMaxLoopBytes)
      found = reports[function.blocks[exit.target].report].isTooLong = true;
  }
  return found;
}

std::vector<Diagnostic> checkMemory(const Function& function, const PerFile<uint32_t>& spills,
                                    const GeneratedCode& code, const BackendOptions& options) {
  std::vector<Diagnostic> problems;
  const auto check = [&](const char* memory, uint32_t own, uint32_t spilled, uint32_t limit) {
    const bool isOver = uint64_t{own} + spilled > limit;
    if (isOver)
      problems.push_back({
          .location = function.places[function.place],
          .message = fmt::format("the kernel needs {} bytes of {} local memory ({} for variables, "
                                 "{} for spilled registers), but the limit is {}",
                                 uint64_t{own} + spilled, memory, own, spilled, limit),
          .hint = own > limit ? "make the local arrays smaller"
                              : "keep fewer values live at once, for example by unrolling less",
      });
    return isOver;
  };
  check("scalar", function.scalarLocalBytes, spills[Kind::S], options.scalarLocalBytes);
  const uint32_t limit = options.vectorLocalBytes.value_or(code.lookup ? kVectorLocalBytesWithLookup
                                                                       : kVectorLocalBytes);
  if (check("vector", function.vectorLocalBytes, spills[Kind::V], limit) && code.lookup &&
      !options.vectorLocalBytes)
    problems.back().notes.push_back({*code.lookup, "the lookup tables take the rest of it"});
  if (options.vectorSpillBytes && spills[Kind::V] > *options.vectorSpillBytes)
    problems.push_back({
        .location = function.places[function.place],
        .message = fmt::format("spilled registers need {} bytes of vector local memory, but "
                               "-spill-vlm allows {}",
                               spills[Kind::V], *options.vectorSpillBytes),
    });
  return problems;
}

/// Nothing if a loop was too long; `reports` then says which.
std::optional<GeneratedCode> attempt(Machine& machine, Function function,
                                     std::vector<LoopReport>& known, const BackendOptions& options,
                                     Ambition ambition) {
  std::vector<LoopReport> reports = known;
  optimise(machine, function, reports, options, ambition);
  leaveSsa(function);
  allocateRegisters(machine, function, options.level >= 1 && ambition.reorders);
  const PerFile<uint32_t> spills = placeSpillSlots(function);
  setZeroIfRead(function);
  if (options.level >= 1)
    rotateLoops(function);
  threadJumps(function);
  const std::deque<BundledBlock> blocks =
      bundle(machine, function, options.level == 0 ? kUnscheduledSpacing : 0);
  if (markLongLoops(function, blocks, known))
    return std::nullopt;

  GeneratedCode code;
  code.usage = fmt::format("Total SLM used: {} bytes\nTotal VLM used: {} bytes\n",
                           uint64_t{function.scalarLocalBytes} + spills[Kind::S],
                           uint64_t{function.vectorLocalBytes} + spills[Kind::V]);
  emit(function, blocks, code);
  code.warnings = checkMemory(function, spills, code, options);

  std::vector<uint32_t> bundles(reports.size());
  for (const BundledBlock& block : blocks)
    if (const int32_t report = function.blocks[block.id].report; report >= 0)
      bundles[report] += block.size();
  code.remarks = writeRemarks(function, reports, bundles);
  return code;
}

} // namespace

GeneratedCode generate(Function function, const BackendOptions& options) {
  constexpr unsigned kLongestLatency = 64;
  if (options.defaultLatency > kLongestLatency)
    throw Error(ErrorKind::Value,
                fmt::format("-tpc-default-latency may be at most {}", kLongestLatency));
  Machine machine(function.arch, options.defaultLatency.value_or(0));
  std::vector<LoopReport> reports = prepare(machine, function);

  constexpr std::array<Ambition, 3> kAmbitions{{{true, true}, {false, true}, {false, false}}};
  for (const Ambition* ambition = kAmbitions.begin();;) {
    const bool isLast = options.level == 0 || ambition + 1 == kAmbitions.end();
    std::optional<GeneratedCode> code;
    try {
      code = attempt(machine, function, reports, options, *ambition);
    } catch (const OutOfRegisters&) {
      if (isLast)
        throw;
      ++ambition;
    }
    if (!code)
      continue;
    if (!code->warnings.empty() && !isLast) {
      ++ambition;
      continue;
    }
    if (!code->warnings.empty() && !options.ignoreMemoryOverflow)
      throw Error(code->warnings.front());
    for (Diagnostic& warning : code->warnings)
      warning.isWarning = true;
    return std::move(*code);
  }
}

} // namespace tw::tpc
