#include "tpc/sim/Watches.h"

#include "tpc/sim/Core.h"
#include "tpc/sim/Monitor.h"

#include <cstring>
#include <utility>

namespace tw::tpc::sim {
namespace {

constexpr uint32_t kLanes = kVectorBytes / file::kWord;

uint32_t scalarOf(const Core& core, const Operand& operand) {
  return operand.isImm() ? operand.value : core.word(registerPlace(operand));
}

void watchFence(Core& core, const Step& step) { core.monitor->fence(step); }

void watchPrefetch(Core& core, const Step& step) {
  const Address& address = *core.at<Address>(registerPlace(step.instruction->a));
  if (address.element)
    core.monitor->prefetch(step, *address.array, address.element);
}

void watchLookup(Core& core, const Step& step) {
  StallModel* stalls = core.monitor->stalls;
  if (!stalls)
    return;
  constexpr uint32_t kLargest = 256, kUsers = 1U << 31;
  const Instruction& lookup = *step.instruction;
  const uint32_t table = scalarOf(core, lookup.b);
  const uint32_t size = lookup.b.isImm() ? table >> core.generation.tableNumberBits : table;
  stalls->lookUp(step.bundle, lookup.b.isImm() ? table : table | kUsers, kLargest >> (size & 3),
                 lookup.has(Switch::LookupLane) ? core.generation.narrowTableEntries
                                                : Clock::kLookupEntries);
}

void watchDivisor(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  const Operand& divisor = is(instruction.op, OpClass::DivideStep) ? instruction.a : instruction.b;
  uint64_t lanes = 0;
  if (divisor.kind == Kind::V) {
    const uint32_t* words = core.at<uint32_t>(registerPlace(divisor));
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      lanes |= uint64_t{words[lane] == 0} << lane;
  } else if (scalarOf(core, divisor) << (32 - 8 * laneBytes(instruction.type)) == 0) {
    lanes = UINT64_MAX;
  }
  if (lanes != 0 && instruction.predicate.kind == Kind::VP && instruction.predicate.value != 0) {
    const uint32_t* mask = core.at<uint32_t>(registerPlace(instruction.predicate));
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      lanes &= ~(uint64_t{(mask[lane] != 0) == instruction.polarity} << lane);
  }
  core.monitor->zeroDivisors[static_cast<size_t>(instruction.slot)] = lanes;
}

void watchQuotient(Core& core, const Step& step) {
  Monitor& monitor = *core.monitor;
  const Operand& dest = step.instruction->dest;
  const uint64_t lanes =
      std::exchange(monitor.zeroDivisors[static_cast<size_t>(step.instruction->slot)], 0);
  if (lanes == 0 || !monitor.doubtsQuotient(step, lanes))
    return;
  uint32_t* words = core.at<uint32_t>(registerPlace(dest));
  if (dest.kind == Kind::SP)
    *words ^= 1;
  else if (dest.kind == Kind::V || dest.kind == Kind::S)
    for (uint32_t lane = 0; lane < (dest.kind == Kind::V ? kLanes : dest.count); ++lane)
      if (lanes >> lane & 1)
        std::memset(&words[lane], static_cast<int>(monitor.findings.poison->filler), file::kWord);
}

Handler watchOf(const Instruction& instruction, bool divides) {
  const Op op = instruction.op;
  if (is(op, OpClass::Cache))
    return watchFence;
  if (op == Op::Prefetch && instruction.a.kind == Kind::AD)
    return watchPrefetch;
  if (isLookup(op))
    return watchLookup;
  const bool hasDivisor = instruction.dest.present() && instruction.b.present();
  return (divides && hasDivisor) || is(op, OpClass::DivideStep) || op == Op::Udiv ? watchDivisor
                                                                                  : nullptr;
}

} // namespace

Steps withWatches(Steps steps, const Code& code) {
  const std::vector<FactsEntry>& facts = code.object.facts;
  const std::vector<Step> own = std::exchange(steps.all, {});
  for (uint32_t bundle = 0; bundle < code.size(); ++bundle) {
    const uint32_t first = std::exchange(steps.firstOf[bundle], steps.all.size());
    std::vector<Step> after;
    for (const Instruction& instruction : code.bundles[bundle].slots) {
      if (instruction.isNop())
        continue;
      const FactsEntry* entry = findFacts(facts, bundle, instruction.slot);
      Step watch{.run = watchOf(instruction, entry && entry->facts.divides),
                 .bundle = bundle,
                 .instruction = &instruction};
      if (!watch.run)
        continue;
      if (watch.run == watchDivisor)
        after.emplace_back(watch).run = watchQuotient;
      if (instruction.predicate.kind == Kind::SP || instruction.predicate.value == 0) {
        watch.guard = file::kSp + instruction.predicate.value * file::kWord;
        watch.polarity = instruction.polarity;
      }
      steps.all.push_back(watch);
    }
    for (uint32_t index = first; index < steps.firstOf[bundle + 1]; ++index) {
      Step& step = steps.all.emplace_back(own[index]);
      if (const FactsEntry* entry = findFacts(facts, bundle, step.instruction->slot))
        step.facts = entry - facts.data() + 1;
    }
    steps.all.insert(steps.all.end(), after.begin(), after.end());
  }
  steps.firstOf.back() = steps.all.size();
  return steps;
}

} // namespace tw::tpc::sim
