// Moves loop-invariant instructions to the loop's preheader. Each hoisted result that the loop
// reads occupies a register throughout the loop, so hoisting stops once invariants fill a set
// fraction of a register file.
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <unordered_set>

namespace tw::tpc::mir {
namespace {

class Hoister {
public:
  Hoister(Machine& machine, Function& function, bool eagerly)
      : machine(machine), function(function), eagerly(eagerly), cfg(function),
        definedIn(function.values.size()) {
    const Definitions definitions(function, cfg);
    for (Value value = 0; value < definedIn.size(); ++value)
      definedIn[value] = definitions.block(value);
  }

  void run() {
    for (int loop = 0; loop < static_cast<int>(cfg.loops.size()); ++loop)
      hoistFrom(loop);
  }

private:
  /// Index and address registers are made where they are used; see Cursors.cpp.
  bool isMovable(const Instr& instr) const {
    return instr.results() != 0 && instr.dest.kind != Kind::I && instr.dest.kind != Kind::AD &&
           function.values[instr.result()].fixed < 0 && isPure(machine, function, instr) &&
           isSpeculable(machine, instr);
  }

  bool runsEveryIteration(int loop, BlockId id) const {
    return cfg.loopOf[id] == loop && cfg.dominates(id, cfg.loops[loop].latch) &&
           function.blocks[id].length == 0;
  }

  template <class IsInvariant>
  static bool allUses(const Instr& instr, IsInvariant&& isInvariant) {
    bool all = true;
    Instr::forEachUse(instr, [&](Value value) { all &= isInvariant(value); });
    return all;
  }

  void hoistFrom(int index) {
    const Loop& loop = cfg.loops[index];
    const auto isOutside = [&](Value value) { return !cfg.contains(index, definedIn[value]); };

    // Find the instructions that could be hoisted, and the values that the loop would still read.
    std::unordered_set<Value> candidates, read;
    for (const BlockId id : loop.blocks) {
      const Block& block = function.blocks[id];
      for (const Instr& instr : block.instrs) {
        const auto couldBeOutside = [&](Value v) { return isOutside(v) || candidates.contains(v); };
        if (runsEveryIteration(index, id) && allUses(instr, couldBeOutside) && isMovable(instr)) {
          for (unsigned member = 0; member < instr.results(); ++member)
            candidates.insert(instr.result(member));
        } else {
          Instr::forEachUse(instr, [&](Value value) { read.insert(value); });
        }
      }
      Exit::forEachUse(block.exit, [&](Value value) { read.insert(value); });
    }
    PerFile<int> held;
    for (const Value value : read)
      held[function.file(value)] += isOutside(value) ? 1 : 0;

    std::vector<Instr>& preheader = function.blocks[loop.preheader].instrs;
    for (const BlockId id : loop.blocks)
      std::erase_if(function.blocks[id].instrs, [&](const Instr& instr) {
        if (instr.results() == 0 || !candidates.contains(instr.result()) ||
            !allUses(instr, isOutside))
          return false;
        // Scalar invariants of a header are always hoisted, because a hardware loop needs its bound
        // and step outside the loop.
        const Kind file = instr.dest.kind;
        if ((!eagerly || held[file] >= machine.capacity(file) * 3 / 5) &&
            (id != loop.header || file != Kind::S))
          return false;
        // Outside an innermost loop, a constant is cheaper to make again than to keep.
        if (isConstant(instr) && file == Kind::V && !loop.isInnermost &&
            held[file] >= machine.capacity(file) / 3)
          return false;
        for (unsigned member = 0; member < instr.results(); ++member) {
          definedIn[instr.result(member)] = loop.preheader;
          held[file] += read.contains(instr.result(member)) ? 1 : 0;
        }
        preheader.push_back(instr);
        return true;
      });
  }

  Machine& machine;
  Function& function;
  const bool eagerly;
  const Cfg cfg;
  std::vector<BlockId> definedIn;
};

} // namespace

void hoistInvariants(Machine& machine, Function& function, bool eagerly) {
  Hoister(machine, function, eagerly).run();
}

} // namespace tw::tpc::mir
