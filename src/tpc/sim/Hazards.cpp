// The figures are those of tpc/isa/Timing.h. Rules about the shape of the code hold whatever the
// predicates are. Those between two instructions hold where both take effect.

#include "tpc/sim/Hazards.h"

#include "support/Text.h"
#include "tpc/isa/Encoding.h"
#include "tpc/sim/Handlers.h"
#include "tpc/sim/Tables.h"

namespace tw::tpc::sim {
namespace {

std::string moreBundles(uint32_t count) {
  return concat("put ", counted(count, "more bundle"), " between them; a NOP will do");
}

std::string distanceText(uint32_t distance) {
  return distance == 0 ? "in the same bundle as" : counted(distance, "bundle") + " after";
}

class Inspection {
public:
  Inspection(const Code& code, const Path& path, const Outcomes& outcomes)
      : code(code), path(path), outcomes(outcomes), here(path[0]), bundle(code.bundles[here]) {}

  std::optional<Diagnostic> run() {
    if (!bundle.error.empty())
      return Diagnostic{.location = code.object.locate(here, Slot::Load),
                        .message = concat("bundle ", here, " of '", code.path, "' is no ",
                                          name(code.arch), " code: ", bundle.error)};
    checkArrival();
    for (const Instruction& instruction : bundle.slots) {
      if (instruction.isNop())
        continue;
      slot = instruction.slot;
      checkSlots(instruction);
      checkControl(instruction);
      checkLoopEnds(instruction);
      for (const Read& read : bundle.effectsOf(slot).reads)
        if (read.role == Role::Predicate || mayRun(0, slot))
          checkRead(read);
      checkDistances(instruction);
      if (mayRun(0, slot)) {
        checkWrite(instruction);
        checkSupport(instruction);
      }
    }
    return std::move(found);
  }

private:
  /// An instruction on the path.
  struct Earlier {
    uint32_t bundle;
    uint32_t distance;
    const Instruction& instruction;
    const Effects& effects;
  };

  /// From the latest, which may be in the present bundle's earlier slots.
  template <typename Visitor>
  void forEachEarlier(uint32_t nearest, Visitor visit) const {
    for (uint32_t distance = nearest; distance < path.size() && path[distance] != kNoBundle;
         ++distance) {
      const DecodedBundle& earlier = code.bundles[path[distance]];
      for (const Instruction& instruction : earlier.slots)
        if (!instruction.isNop() && (distance != 0 || instruction.slot < slot))
          visit(
              Earlier{path[distance], distance, instruction, earlier.effectsOf(instruction.slot)});
    }
  }

  bool mayRun(uint32_t distance, Slot which) const {
    return !outcomes || outcomes(distance, which);
  }
  bool mayRun(const Earlier& earlier) const {
    return mayRun(earlier.distance, earlier.instruction.slot);
  }

  /// Whether nothing is left of what was written before this write, which may have run.
  bool hidesOlderWrites(const Earlier& earlier) const {
    Instruction plain = earlier.instruction;
    if (plain.isPredicated() && (!outcomes || plain.predicate.kind == Kind::VP))
      return false;
    plain.predicate.value = 0;
    plain.polarity = false;
    return plain.dest.kind == Kind::I || !effects(code.arch, plain).write.keepsOld;
  }

  void report(const std::string& cause, std::string hint = {}) {
    if (!found)
      found = code.blame(here, slot, cause, std::move(hint));
  }

  /// "<this instruction> <verb> 3 bundles after <the other><rest>".
  void report(const std::string& verb, const Earlier& other, const std::string& rest,
              std::string hint = {}) {
    if (found)
      return;
    report(concat(verb, ' ', distanceText(other.distance), ' ',
                  code.describe(other.bundle, other.instruction.slot), rest),
           std::move(hint));
    if (const SourceLocation place = code.object.locate(other.bundle, other.instruction.slot);
        place.known())
      found->notes.push_back({place, "the other instruction"});
  }

  void checkRead(const Read& read) {
    uint8_t unknown = UINT8_MAX; // The parts whose last write has not been found yet.
    forEachEarlier(1, [&](const Earlier& writer) {
      const bool advances = overlap(writer.effects.increment, read.reg, read.dims) != 0;
      const Write& write = advances ? writer.effects.increment : writer.effects.write;
      const uint8_t parts = overlap(write, read.reg, read.dims) & unknown;
      if (parts == 0 || !mayRun(writer))
        return;
      // An access that advances its address forwards it to another of its kind.
      const uint32_t needed = advances && writer.instruction.op == bundle[slot].op
                                  ? 1
                                  : latency(write.producer, read.consumer);
      if (writer.distance < needed)
        report("reads " + toText(read.reg), writer,
               concat(" writes it, inside a latency of ", needed, " bundles"),
               "the core would read the old value: " + moreBundles(needed - writer.distance));
      else if (!advances && hidesOlderWrites(writer))
        unknown &= ~parts;
    });
  }

  void checkWrite(const Instruction& instruction) {
    const Write& write = bundle.effectsOf(slot).write;
    if (!write.reg.present())
      return;
    if (write.reg.kind == Kind::S && generationOf(code.arch).isLoopCounter(write.reg.value))
      report(concat("writes ", toText(write.reg), ", a counter that only LOOP may write"));
    forEachEarlier(0, [&](const Earlier& writer) {
      if (overlap(writer.effects.write, write.reg, write.dims) == 0 || !mayRun(writer))
        return;
      const uint32_t needed =
          writeDistance(code.arch, writer.instruction, instruction, Strictness::Hardware);
      if (writer.distance < needed)
        report("writes " + toText(write.reg), writer,
               concat(", which writes it too; they must be ", counted(needed, "bundle"), " apart"));
    });
  }

  void checkSlots(const Instruction& instruction) {
    for (const Instruction& other : bundle.slots)
      if (other.slot < slot)
        if (const char* rule = slotClash(code.arch, other, instruction, Strictness::Hardware))
          report("is", {here, 0, other, bundle.effectsOf(other.slot)}, concat(", but ", rule),
                 "move one of them to another bundle");
  }

  void checkDistances(const Instruction& instruction) {
    const auto checkAfter = [&](const Earlier& first) {
      if (const char* rule = distanceRule(code.arch, first.instruction, instruction, first.distance,
                                          Strictness::Hardware))
        report("comes", first, concat(", but ", rule), moreBundles(1));
    };
    // What may follow a jump is a rule about the next addresses, and not about its target.
    for (uint32_t distance = 1; distance <= std::min(here, kMaxRuleDistance); ++distance)
      if (const DecodedBundle& above = code.bundles[here - distance]; isJump(above.control().op))
        checkAfter({here - distance, distance, above.control(), above.effectsOf(Slot::Spu)});
    forEachEarlier(1, [&](const Earlier& first) {
      if (!isJump(first.instruction.op) && mayRun(first) && mayRun(0, slot))
        checkAfter(first);
      if (first.distance == 1 && first.instruction.op == Op::Loop)
        checkDelaySlot(instruction, first);
      if (instruction.op == Op::Loop && first.distance <= kCounterReadBeforeLoop &&
          readsCounterLate(first.effects))
        report("comes", first, ", which reads a loop counter in the vector pipe",
               moreBundles(kCounterReadBeforeLoop + 1 - first.distance));
    });
  }

  void checkDelaySlot(const Instruction& instruction, const Earlier& loop) {
    if (const char* rule = delaySlotRule(code.arch, instruction))
      report("comes", loop, concat(", but ", rule), moreBundles(1));
    Operand counter = Operand::reg(Kind::S, generationOf(code.arch).firstLoopCounter);
    for (uint32_t outer = bundle.loop; outer != kNoLoop; outer = code.loops[outer].outer)
      ++counter.value;
    if (std::ranges::count(bundle.effectsOf(slot).reads, counter, &Read::reg) != 0)
      report("reads " + toText(counter), loop,
             ", in its delay slot, where the counter may be old or new",
             "the bundle after a LOOP runs once, before the body: put a NOP there");
  }

  bool readsCounterLate(const Effects& effects) const {
    return std::ranges::any_of(effects.reads, [&](const Read& read) {
      return read.inVectorPipe && read.reg.kind == Kind::S &&
             generationOf(code.arch).isLoopCounter(read.reg.value);
    });
  }

  void checkControl(const Instruction& instruction) {
    if (instruction.op == Op::Halt && code.size() - here <= kNopsAfterHalt)
      report(concat("is followed by only ", counted(code.size() - here - 1, "bundle"),
                    ", and the core fetches ", kNopsAfterHalt, " more"),
             concat("end the kernel with ", kNopsAfterHalt, " NOP bundles"));
    if (instruction.op != Op::Loop)
      return;
    const std::optional<uint32_t> end = code.bundleFrom(here, instruction.d.value);
    const uint32_t reach = end.value_or(here) - here;
    if (!end)
      report("ends where none of the kernel's bundles begins");
    else if (code.addresses[*end] - code.addresses[*end - 1] != kBundleBytes)
      report("ends in a compressed bundle");
    else if (reach < kMinLoopBody + 2)
      report(concat("has a body of ", counted(std::max(reach, 2U) - 2, "bundle"),
                    " after its delay slot, and needs at least ", kMinLoopBody),
             "fill the body with NOP bundles");
  }

  /// Bundles from this one to the end of its innermost loop, both counted.
  uint32_t leftInLoop() const {
    return bundle.loop == kNoLoop ? UINT32_MAX : code.loops[bundle.loop].last - here + 1;
  }

  std::string loopText() const { return code.describe(code.loops[bundle.loop].start, Slot::Spu); }

  void checkLoopEnds(const Instruction& instruction) {
    const auto keepOut = [&](const char* what, uint32_t lastBundles) {
      if (leftInLoop() <= lastBundles)
        report(concat("is ", counted(leftInLoop(), "bundle"), " before the label of ", loopText(),
                      ", and ", what, " must be at least ", lastBundles + 1, " before it"),
               concat("put ", counted(lastBundles + 1 - leftInLoop(), "more bundle"),
                      " at the end of the loop"));
    };
    if (isLookup(instruction.op))
      keepOut("a lookup", 1);
    if (isJump(instruction.op))
      keepOut("a jump", kJumpBeforeLoopEnd - 1);
    if (readsCounterLate(bundle.effectsOf(slot)))
      keepOut("a read of a loop counter in the vector pipe", kCounterReadBeforeEnd);
  }

  void checkArrival() {
    const uint32_t from = path[1];
    if (from == kNoBundle || from + 1 == here || !isJump(code.bundles[from].control().op) ||
        leftInLoop() > kTargetBeforeLoopEnd)
      return;
    found =
        code.blame(from, Slot::Spu,
                   concat("goes to bundle ", here, ", but a jump's target must be at least ",
                          kTargetBeforeLoopEnd, " bundles before the last one of ", loopText()),
                   concat("put ", counted(kTargetBeforeLoopEnd + 1 - leftInLoop(), "more bundle"),
                          " at the end of the loop"));
  }

  void checkSupport(const Instruction& instruction) {
    for (const Operand& operand : {instruction.dest, instruction.a})
      if (operand.kind == Kind::V && operand.value % operand.count != 0)
        report(operand.count == 2 ? concat("uses a pair from V", operand.value,
                                           ", and a pair begins at an even register")
                                  : concat("uses four registers from V", operand.value,
                                           ", and those begin at a multiple of 4"));
    if (isLookup(instruction.op) && has(code.arch, Feature::LookupClobbersIndex) &&
        !instruction.has(Switch::LookupLane) &&
        overlap(bundle.effectsOf(slot).write, instruction.a, kAllDims) != 0)
      report(concat("writes the register of its indices, which a 32-bit lookup of ",
                    name(code.arch), " may not"));
    if (instruction.dest.kind == Kind::VSpecial && instruction.dest.value >= kLaneId32)
      report(concat("writes ", toText(instruction.dest), ", which is constant"));
    if (isLookup(instruction.op) && instruction.b.isImm() &&
        !findTable(code.arch, instruction.b.value))
      report(concat("needs lookup table ", instruction.b.value, " of ", name(code.arch),
                    ", which the simulator does not have"),
             "docs/reference/tpc-simulator.md lists the tables");
    if (const std::string why = whyUnmodelled(code.arch, instruction); !why.empty())
      report(why);
  }

  const Code& code;
  const Path& path;
  const Outcomes& outcomes;
  const uint32_t here;
  const DecodedBundle& bundle;
  Slot slot = Slot::Load; ///< Of the instruction that is being checked.
  std::optional<Diagnostic> found;
};

} // namespace

std::optional<Diagnostic> findHazard(const Code& code, const Path& path, const Outcomes& outcomes) {
  return Inspection(code, path, outcomes).run();
}

} // namespace tw::tpc::sim
