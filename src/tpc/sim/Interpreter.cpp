#include "tpc/sim/Interpreter.h"

#include "support/Checks.h"
#include "support/Text.h"
#include "tpc/sim/Monitor.h"

#include <utility>

namespace tw::tpc::sim {
namespace {

constexpr uint64_t kBundlesBetweenPolls = 1 << 16;

/// Whether the counter will fail the comparison before it overflows.
bool comesToAnEnd(const ActiveLoop& loop, int32_t counter) {
  if (!loop.repeats || loop.step == 0)
    return !loop.repeats;
  const int64_t room = (loop.step > 0 ? int64_t{INT32_MAX} : INT32_MIN) - counter;
  const auto furthest = static_cast<int32_t>(counter + room / loop.step * loop.step);
  if (loop.compare != Compare::NotEqual)
    return !loop.goesOn(furthest);
  const int64_t gap = int64_t{loop.boundary} - counter;
  return gap % loop.step == 0 && gap / loop.step > 0;
}

} // namespace

uint64_t Interpreter::run(const std::function<bool()>& stops) {
  now = backwardJumpTime = 0;
  for (auto& bySlot : skipped)
    bySlot.fill(UINT64_MAX);
  loopRuns.clear();
  if (stalls)
    stalls->begin();
  try {
    execute(stops);
  } catch (Fault& fault) {
    throw Error(foundBy(Check::TpcFault,
                        blocks.code.blame(fault.step->bundle, fault.step->instruction->slot,
                                          fault.cause, std::move(fault.hint))));
  }
  while (core.depth > 0)
    leaveLoop();
  for (LoopRun& loop : loopRuns) { // A box's last stalls may have cost it nothing.
    loop.end = std::min(loop.end, now + waits.total());
    loop.begin = std::min(loop.begin, loop.end);
  }
  return now;
}

void Interpreter::execute(const std::function<bool()>& stops) {
  Core& machine = core;
  const std::byte* const registers = machine.registers;
  uint64_t nextPoll = 0;
  for (const Block* block = &blocks.entry();; block = &blocks.after(*block, nextBundle(*block))) {
    if (block->isSuspect) [[unlikely]]
      confirm(*block);
    if (stalls)
      stalls->enter(now, block->first);
    for (const Step *step = block->begin, *end = block->end; step != end; ++step) {
      if (*reinterpret_cast<const uint32_t*>(registers + step->guard) != step->polarity)
          [[likely]] {
        step->run(machine, *step);
      } else {
        const uint64_t time = now + (step->bundle - block->first);
        skipped[time % skipped.size()][static_cast<size_t>(step->instruction->slot)] = time;
      }
    }
    now += block->last - block->first + 1;
    if (block->number >= runsByBlock.size()) [[unlikely]]
      runsByBlock.resize(block->number + 1);
    ++runsByBlock[block->number];
    if (now >= nextPoll) [[unlikely]] {
      checkForEnd(*block);
      if (stops())
        return;
      nextPoll = std::min(now + kBundlesBetweenPolls - 1, limits.bundles) + 1;
    }
    if (machine.halted) {
      waits = stalls ? stalls->end(block->last) : Waits{};
      return;
    }
  }
}

inline uint32_t Interpreter::nextBundle(const Block& block) {
  if (core.jumpTarget != Core::kNoJump) {
    if (core.jumpTarget <= block.last) {
      backwardJump = block.last;
      backwardJumpTime = now;
      if (std::optional<SourceOrder>& order = core.monitor->sourceOrder)
        order->endTrip(nullptr);
    }
    if (stalls)
      stalls->jump(block.last);
    return std::exchange(core.jumpTarget, Core::kNoJump);
  }
  if (block.endsInDelaySlot)
    return enterLoop();
  if (core.depth > 0 && core.loops[core.depth - 1].last == block.last) {
    const ActiveLoop& loop = core.loops[core.depth - 1];
    const uint32_t counter = core.counter(core.depth - 1) += loop.step;
    if (std::optional<SourceOrder>& order = core.monitor->sourceOrder) [[unlikely]]
      order->endTrip(factsOf(loop));
    if (loop.repeats && loop.goesOn(static_cast<int32_t>(counter)))
      return loop.start + 2;
    leaveLoop();
  }
  return block.last + 1;
}

uint32_t Interpreter::enterLoop() {
  const uint32_t depth = core.depth - 1;
  const ActiveLoop& loop = core.loops[depth];
  countIterations(loop);
  if (!loop.entered) {
    --core.depth;
    return loop.last + 1;
  }
  openRuns[depth] = loopRuns.size() < limits.loopRuns ? loopRuns.size() : SIZE_MAX;
  if (openRuns[depth] != SIZE_MAX)
    loopRuns.push_back({loop.start, depth, cycles(), cycles()});
  return loop.start + 2;
}

void Interpreter::leaveLoop() {
  if (const size_t run = std::exchange(openRuns[--core.depth], SIZE_MAX); run < loopRuns.size())
    loopRuns[run].end = cycles();
}

uint64_t Interpreter::cycles() const { return now + (stalls ? stalls->waited() : 0); }

const Facts* Interpreter::factsOf(const ActiveLoop& loop) const {
  const FactsEntry* entry = findFacts(blocks.code.object.facts, loop.start, Slot::Spu);
  return entry ? &entry->facts : nullptr;
}

/// A pipelined loop's last iterations run after its last trip, so they are counted from its bounds.
void Interpreter::countIterations(const ActiveLoop& loop) {
  const Facts* facts = factsOf(loop);
  const int64_t step = facts && facts->unroll != 0 ? loop.step / int64_t{facts->unroll} : 0;
  if (step == 0)
    return;
  const int64_t start = static_cast<int32_t>(core.counter(core.depth - 1));
  const int64_t span = (loop.boundary - start) * (step > 0 ? 1 : -1);
  const int64_t stride = std::abs(step);
  iterationsByBundle[loop.start] +=
      (std::max<int64_t>(span + facts->lookahead * stride, 0) + stride - 1) / stride;
}

void Interpreter::confirm(const Block& block) const {
  const auto takesEffect = [&](uint32_t distance, Slot slot) {
    if (const uint64_t time = now - distance; distance != 0)
      return skipped[time % skipped.size()][static_cast<size_t>(slot)] != time;
    const Instruction& instruction = blocks.code.bundles[block.first][slot];
    const Operand& predicate = instruction.predicate;
    return predicate.kind == Kind::VP || instruction.op == Op::Loop ||
           (core.word(file::kSp + predicate.value * file::kWord) != 0) != instruction.polarity;
  };
  if (std::optional<Diagnostic> hazard = findHazard(blocks.code, block.path, takesEffect))
    throw Error(foundBy(Check::TpcHazard, std::move(*hazard)));
}

void Interpreter::checkForEnd(const Block& block) const {
  if (now <= std::min(limits.patience, limits.bundles))
    return;
  const Code& code = blocks.code;
  const std::string length = concat("after ", now, " bundles");
  const char* hint = "if the kernel does need longer, give run() a larger max_bundles";
  const auto endless = [](Diagnostic finding) {
    return Error(foundBy(Check::EndlessLoop, std::move(finding)));
  };
  for (uint32_t depth = core.depth; depth-- > 0;) {
    const ActiveLoop& loop = core.loops[depth];
    const auto counter = static_cast<int32_t>(core.counter(depth));
    if (loop.entered && !comesToAnEnd(loop, counter))
      throw endless(
          code.blame(loop.start, Slot::Spu,
                     concat("is an endless loop: ", length, " its counter is ", counter,
                            ", and steps of ", loop.step, " do not take it past ", loop.boundary),
                     hint));
  }
  if (backwardJumpTime > now / 2)
    throw endless(code.blame(backwardJump, Slot::Spu,
                             concat("seems to close an endless loop: it still jumps back ", length),
                             hint));
  if (now <= limits.bundles)
    return;
  const std::string cause = concat("is still running ", length, ", which is more than max_bundles");
  if (core.depth > 0)
    throw endless(code.blame(core.loops[core.depth - 1].start, Slot::Spu, cause, hint));
  throw endless(
      {.message = concat("'", code.path, "', at bundle ", block.last, ", ", cause), .hint = hint});
}

} // namespace tw::tpc::sim
