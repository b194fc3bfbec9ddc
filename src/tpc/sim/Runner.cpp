#include "tpc/sim/Runner.h"

namespace tw::tpc::sim {
namespace {

constexpr uint32_t kPrintfWords = 1 << 22;

uint32_t printfWordsOf(const Code& code) {
  return code.object.metadata && code.object.metadata->printfUsed ? kPrintfWords : 0;
}

/// Pages that are never printed to are never mapped.
uint32_t* newPrintfBuffer(const Code& code) {
  void* buffer = std::calloc(std::max(printfWordsOf(code), 1U), sizeof(uint32_t));
  if (!buffer)
    throw std::bad_alloc();
  return static_cast<uint32_t*>(buffer);
}

std::vector<Array> withHiddenArrays(const Code& code, const Bound& bound, uint32_t* printfBuffer) {
  std::vector<Array> arrays = bound.arrays;
  if (const uint32_t words = printfWordsOf(code); words != 0)
    arrays.push_back({.name = "printf's buffer",
                      .data = reinterpret_cast<std::byte*>(printfBuffer),
                      .sizes = {1, words, 1, 1, 1},
                      .writable = true});
  if (bound.scalars.size() > kScalarArguments)
    arrays.push_back(
        {.name = "the scalar arguments",
         .data =
             reinterpret_cast<std::byte*>(const_cast<uint32_t*>(&bound.scalars[kScalarArguments])),
         .sizes = {static_cast<uint32_t>(bound.scalars.size() - kScalarArguments), 1, 1, 1, 1},
         .checkedDims = 1});
  return arrays;
}

uint32_t vectorMemoryOf(const Code& code) {
  bool looksUp = code.object.metadata && code.object.metadata->specialFunctionUsed;
  code.forEachInstruction(
      [&](uint32_t, const Instruction& instruction) { looksUp |= isLookup(instruction.op); });
  return looksUp ? kVectorMemoryBesideTables : kVectorMemoryBytes;
}

} // namespace

Runner::Runner(Blocks& blocks, const Bound& bound, const Regions& regions,
               const Severities& severities, const Limits& limits, StallModel* stalls)
    : scalars(bound.scalars), printfBuffer(newPrintfBuffer(blocks.code), std::free),
      arrays(withHiddenArrays(blocks.code, bound, printfBuffer.get())),
      records(printfBuffer.get(), printfWordsOf(blocks.code)),
      core(blocks.code.arch, blocks.steps.constants, vectorMemoryOf(blocks.code), arrays),
      findings(blocks.code, severities), monitor(blocks.code, core, arrays, regions, findings),
      interpreter(blocks, core, limits, stalls) {
  core.monitor = &monitor;
  monitor.stalls = stalls;
}

uint64_t Runner::run(const Box& box, const std::function<bool()>& stops) {
  core.reset(box, scalars);
  monitor.begin(box);
  return interpreter.run(stops);
}

} // namespace tw::tpc::sim
