// Compiles a kernel until it fits. Each attempt runs the steps of Steps.cpp from the start. Another
// attempt follows if a hardware loop is too long, or if the registers or local memory run out.
#include "tpc/backend/Backend.h"

#include "tpc/backend/Emit.h"
#include "tpc/backend/Steps.h"
#include "tpc/isa/Encoding.h"

#include <algorithm>
#include <fmt/format.h>

namespace tw::tpc {
namespace {

using namespace mir;

/// The settings to try, in order.
constexpr std::array<Aggressiveness, 3> kSettings{{
    {},
    {.schedulesBeforeAllocation = false},
    {.schedulesBeforeAllocation = false, .pipelinesAndHoists = false},
}};

/// Finds the hardware loops whose end the LOOP instruction cannot reach. An outer loop is measured
/// with its inner loops as they are and without compression, so this may include one that would
/// just have fitted.
std::set<int32_t> findLongLoops(const Function& function, const std::deque<BundledBlock>& blocks) {
  const std::vector<uint32_t> addresses = blockAddresses(function, blocks);
  std::set<int32_t> found;
  for (const BundledBlock& block : blocks) {
    const Exit& exit = function.blocks[block.id].exit;
    if (exit.kind == Exit::Kind::LoopStart &&
        (addresses[block.label] - addresses[exit.target] + 2) * kBundleBytes > kMaxLoopBytes)
      found.insert(function.blocks[exit.target].report);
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
  check("scalar", function.scalarLocalBytes, spills[Kind::S],
        options.scalarLocalBytes.value_or(generationOf(function.arch).scalarMemoryBytes));
  const uint32_t limit = options.vectorLocalBytes.value_or(code.lookup ? kVectorMemoryBesideTables
                                                                       : kVectorMemoryBytes);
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

/// Encodes the bundles. Each memory limit that the kernel exceeds is listed among the warnings.
GeneratedCode finish(const Compilation& compilation) {
  const Function& function = compilation.function;
  const std::deque<BundledBlock>& blocks = compilation.blocks;
  const std::vector<LoopReport>& reports = compilation.reports;
  const PerFile<uint32_t>& spills = compilation.spillBytes;

  GeneratedCode code;
  code.usage = fmt::format("Total SLM used: {} bytes\nTotal VLM used: {} bytes\n",
                           uint64_t{function.scalarLocalBytes} + spills[Kind::S],
                           uint64_t{function.vectorLocalBytes} + spills[Kind::V]);
  emit(function, blocks, reports, compilation.options.compresses(), code);
  code.warnings = checkMemory(function, spills, code, compilation.options);

  std::vector<uint32_t> bundles(reports.size());
  for (const BundledBlock& block : blocks)
    if (const int32_t report = function.blocks[block.id].report; report >= 0)
      bundles[report] += block.size();
  code.remarks = writeRemarks(function, reports, bundles);
  return code;
}

} // namespace

GeneratedCode generate(const Function& function, const BackendOptions& options,
                       std::string& dumps) {
  constexpr unsigned kLongestLatency = 64;
  if (options.defaultLatency > kLongestLatency)
    throw Error(ErrorKind::Value,
                fmt::format("-tpc-default-latency may be at most {}", kLongestLatency));
  Machine machine(function.arch, options.defaultLatency.value_or(0));

  std::set<int32_t> longLoops;
  size_t setting = 0;
  for (unsigned attempt = 1;; ++attempt) {
    const bool isLast = options.level == 0 || setting + 1 == kSettings.size();
    Compilation compilation{machine, options, kSettings[setting], attempt, longLoops, function};
    try {
      runSteps(compilation, dumps);
    } catch (const OutOfRegisters&) {
      if (isLast)
        throw;
      ++setting;
      continue;
    }
    if (std::set<int32_t> found = findLongLoops(compilation.function, compilation.blocks);
        !found.empty()) {
      longLoops.merge(found);
      continue;
    }
    GeneratedCode code = finish(compilation);
    if (!code.warnings.empty() && !isLast) {
      ++setting;
      continue;
    }
    if (!code.warnings.empty() && !options.ignoreMemoryOverflow)
      throw Error(code.warnings.front());
    for (Diagnostic& warning : code.warnings)
      warning.isWarning = true;
    return code;
  }
}

} // namespace tw::tpc
