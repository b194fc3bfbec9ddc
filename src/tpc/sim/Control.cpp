// LOOP, the jumps and HALT only note what is to happen. Interpreter.cpp acts on it where the
// block ends.

#include "support/Text.h"
#include "tpc/isa/Text.h"
#include "tpc/isa/Timing.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"

namespace tw::tpc::sim {
namespace {

void checkNesting(const Step& step, const ActiveLoop& outer, const ActiveLoop& inner) {
  if (inner.start < outer.start || inner.start > outer.last)
    throw Fault{&step,
                concat("starts while the loop of bundle ", outer.start,
                       " is still running, because a jump has left that loop's body"),
                "a hardware loop ends only at its last bundle; use jumps for a loop that breaks"};
  const uint32_t needed = inner.entered ? 1 : kNestedLoopEnds;
  if (inner.last + needed > outer.last)
    throw Fault{&step,
                concat("ends at bundle ", inner.last, ", and the loop of bundle ", outer.start,
                       " around it at bundle ", outer.last, "; the outer loop must end at least ",
                       counted(needed, "bundle"), " later",
                       inner.entered ? "" : " when the inner one is skipped"),
                "add NOP bundles between the two ends"};
}

} // namespace

void startLoop(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  if (core.depth == kMaxLoopDepth)
    throw Fault{&step, concat("would nest hardware loops more than ", kMaxLoopDepth, " deep")};
  const uint32_t start = core.word(step.a);
  ActiveLoop& loop = core.loops[core.depth];
  loop = {.start = step.bundle,
          .last = step.mode,
          .boundary = static_cast<int32_t>(core.word(step.b)),
          .step = static_cast<int32_t>(core.word(step.c)),
          .compare = static_cast<Compare>(instruction.get(Switch::Compare)),
          .repeats = (core.word(step.d) != 0) != instruction.polarity};
  loop.entered = (loop.repeats || instruction.has(Switch::AtMostOnce)) &&
                 loop.goesOn(static_cast<int32_t>(start));
  if (core.depth > 0)
    checkNesting(step, core.loops[core.depth - 1], loop);
  core.counter(core.depth++) = start;
}

void jump(Core& core, const Step& step) {
  if (step.mode != Core::kNoJump) {
    core.jumpTarget = step.mode;
    return;
  }
  // The address of each bundle is among the constants, from b on, and their number is c.
  const std::span addresses(core.at<const uint32_t>(step.b), core.word(step.c));
  const int64_t address = int64_t{static_cast<int32_t>(core.word(step.a))} +
                          (step.instruction->op == Op::Jmpr ? addresses[step.bundle] : 0);
  const std::optional<uint32_t> target = bundleAt(addresses, address);
  if (!target)
    throw Fault{&step, concat("jumps to byte ", address, ", where none of the kernel's ",
                              counted(addresses.size(), "bundle"), " begins")};
  core.jumpTarget = *target;
}

void halt(Core& core, const Step&) { core.halted = true; }

} // namespace tw::tpc::sim
