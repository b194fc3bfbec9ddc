// A card's kernels are built by another compiler, against other headers, so a size here is a range.
// A kernel whose least size passes a limit cannot load. One whose greatest does may not.

#include "tensix/observe/Footprint.h"

#include "support/Text.h"

namespace tw::tensix {
namespace {

struct Estimate {
  uint32_t least = 0;
  uint32_t likely = 0;
  uint32_t greatest = 0;

  Estimate operator+(const Estimate& other) const {
    return {least + other.least, likely + other.likely, greatest + other.greatest};
  }
};

constexpr Estimate exactly(uint32_t bytes) { return {bytes, bytes, bytes}; }

// docs/reference/card.md says how near these come to the sizes that Metalium's compiler gives.
Estimate codeOf(const Footprint& footprint) {
  constexpr uint32_t kEntryCode = 250;
  const uint32_t likely = kEntryCode + footprint.ownCode + footprint.apiCode;
  return {likely / 10 * 6, likely, likely / 10 * 14};
}

Estimate dataOf(const Footprint& footprint) {
  constexpr uint32_t kLibraryTables = 384; // Of formats, of SFPU functions, and for soft floats.
  return {footprint.data, footprint.data, footprint.data + kLibraryTables};
}

Estimate stackOf(const Footprint& footprint) {
  // Longer code saves and spills more registers.
  const uint32_t registers = 64 + std::min(footprint.ownCode / 32, 256U);
  return {footprint.stack, footprint.stack + registers, footprint.stack + registers + 64};
}

constexpr const char* kProcessorNames[] = {"NCRISC", "BRISC", "the unpack processor",
                                           "the math processor", "the pack processor"};
constexpr const char* kLessCode =
    "use loops rather than unrolled code, or split the work between launches";
constexpr const char* kLessData = "keep large tables and arrays in a circular buffer or a tensor";

/// `explain` is called with what the kernels need, in words.
void check(Machine& machine, Estimate size, uint32_t limit, const auto& explain) {
  if (size.greatest <= limit)
    return;
  const bool certain = size.least > limit;
  Diagnostic finding =
      explain(concat(size.least == size.likely ? "" : "about ", size.likely, " bytes"));
  finding.location = machine.program.location;
  finding.message.insert(0, certain ? "a card cannot load this: " : "a card may not load this: ");
  machine.addFinding(certain ? Check::KernelSize : Check::KernelSizeEstimate, std::move(finding));
}

void checkProcessor(Machine& machine, const Processor& processor) {
  const Footprint& footprint = processor.image->footprint;
  const ProcessorMemory& memory = machine.chip.processorMemories[processor.lane()];
  const auto fits = [&](Estimate size, uint32_t limit, const char* what, const char* where,
                        const char* hint) {
    check(machine, size, limit, [&](const std::string& need) {
      return Diagnostic{.message = concat("kernel '", processor.kernel->name, "' has ", need,
                                          " of ", what, ", and ", kProcessorNames[processor.lane()],
                                          " of ", machine.chip.name, " has ", limit, " bytes of ",
                                          where, " memory for that"),
                        .hint = hint};
    });
  };
  fits(dataOf(footprint), memory.data, "constants and static data", "local", kLessData);
  fits(dataOf(footprint) + stackOf(footprint), memory.data + memory.leastStack,
       "stack and static data", "local", kLessData);
  if (memory.instructions != 0)
    fits(codeOf(footprint), memory.instructions, "code", "instruction", kLessCode);
}

Estimate inKernelBuffer(const Processor& processor) {
  const Footprint& footprint = processor.image->footprint;
  // A compute kernel's three processors share one copy of its arguments.
  const size_t words = processor.kind > ProcessorKind::Unpack
                           ? 0
                           : processor.arguments[0].size() + processor.arguments[1].size();
  const uint32_t data = footprint.data; // Only what does not start as zero is stored.
  return codeOf(footprint) + Estimate{0, data, data} + exactly(words * sizeof(uint32_t));
}

void checkNode(Machine& machine, const Core& core) {
  Estimate total;
  for (const Processor& processor : core.processors)
    if (processor.kernel)
      total = total + inKernelBuffer(processor);
  check(machine, total, kKernelBufferBytes, [&](const std::string& need) {
    Diagnostic finding = {.message = concat("the kernels of ", core.describe(), " have ", need,
                                            " of code and arguments, and share ",
                                            kKernelBufferBytes, " bytes of memory"),
                          .hint = kLessCode};
    for (const Processor& processor : core.processors)
      if (processor.kernel)
        finding.notes.push_back({.message = concat("'", processor.kernel->name, "' on ",
                                                   kProcessorNames[processor.lane()], ": about ",
                                                   inKernelBuffer(processor).likely, " bytes")});
    return finding;
  });
}

} // namespace

void FootprintCheck::on(const event::LaunchBegins&) const {
  for (const Core& core : machine.cores()) {
    for (const Processor& processor : core.processors)
      if (processor.kernel)
        checkProcessor(machine, processor);
    checkNode(machine, core);
  }
}

} // namespace tw::tensix
