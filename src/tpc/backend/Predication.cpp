// Replaces short branches with predicates. A jump costs several bundles and ends the block that the
// scheduler sees, and only a loop of one block can be pipelined.
//
// Both arms run. Instructions that can be speculated run unconditionally, and the rest are
// predicated on the branch's condition. Each phi becomes a select, which `foldSelects` then merges
// into the instruction that computes one of its inputs.
#include "tpc/backend/Builder.h"
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>

namespace tw::tpc::mir {
namespace {

/// In an innermost loop an arm costs about its busiest slot, as pipelining hides its latencies.
constexpr unsigned kLongestArmInLoop = 14;
/// Elsewhere each instruction may cost its whole latency.
constexpr unsigned kLongestArm = 5;

bool isShort(Machine& machine, const Block& arm, bool inInnermostLoop) {
  std::array<unsigned, kSlots.size()> load{};
  unsigned total = 0;
  for (const Instr& instr : arm.instrs) {
    if (footprint(machine, instr).isBarrier)
      return false;
    if (isGather(instr) || isConstant(instr))
      continue;
    const unsigned slots = machine.shape(instr).slots;
    load[slots == 0 ? 0 : std::bit_width(slots) - 1] +=
        instr.op == Op::Udiv4Step || instr.op == Op::Udiv ? 7 : 1;
    ++total;
  }
  return inInnermostLoop ? std::ranges::max(load) <= kLongestArmInLoop : total <= kLongestArm;
}

class Predicator {
public:
  Predicator(Machine& machine, Function& function)
      : machine(machine), function(function), cfg(function) {
    for (const std::vector<BlockId>& from : cfg.predecessors)
      entries.push_back(from.size());
  }

  /// Blocks are visited in reverse, so inner branches are converted first and leave arms of one
  /// block for the outer ones.
  void run() {
    for (auto head = cfg.order.rbegin(); head != cfg.order.rend(); ++head)
      if (isConvertible(*head))
        convert(*head);
    normalize(function);
  }

private:
  bool isConvertible(BlockId head) const {
    const Exit& exit = function.blocks[head].exit;
    if (exit.kind != Exit::Kind::Branch)
      return false;
    const Block &yes = function.blocks[exit.target], &no = function.blocks[exit.other];
    if (yes.exit.kind != Exit::Kind::Jump || no.exit.kind != Exit::Kind::Jump ||
        yes.exit.target != no.exit.target || !yes.phis.empty() || !no.phis.empty())
      return false;
    for (const Phi& phi : function.blocks[yes.exit.target].phis)
      if (function.file(phi.result) == Kind::AD)
        return false;
    const int loop = cfg.loopOf[head];
    const bool inInnermostLoop = loop != kNoLoop && cfg.loops[loop].isInnermost;
    return isShort(machine, yes, inInnermostLoop) && isShort(machine, no, inInnermostLoop);
  }

  void convert(BlockId head) {
    Block& block = function.blocks[head];
    const Exit exit = block.exit;
    const BlockId join = function.blocks[exit.target].exit.target;
    for (const BlockId arm : {exit.target, exit.other})
      for (const Instr& instr : std::exchange(function.blocks[arm], {}).instrs) {
        if (isSpeculable(machine, instr))
          block.instrs.push_back(instr);
        else
          Builder(function, block.instrs, instr.place)
              .guarded(instr, exit.condition, arm == exit.other);
      }
    Builder build(function, block.instrs, exit.place);
    for (Phi& phi : function.blocks[join].phis) {
      const Value yes = phi.from(exit.target), no = phi.from(exit.other);
      std::erase_if(phi.inputs, [&](const Phi::Input& input) {
        return input.from == exit.target || input.from == exit.other;
      });
      phi.inputs.push_back({head, yes == no ? yes : build.select(exit.condition, false, yes, no)});
    }
    block.exit = Exit::jump(join, exit.place);
    // A long join block is left for `normalize` to merge once. Merging it here would copy it again
    // at each branch of a long sequence.
    constexpr size_t kLongestTail = 8 * kLongestArmInLoop;
    if (--entries[join] == 1 && function.blocks[join].instrs.size() <= kLongestTail)
      absorb(function, head, join);
  }

  Machine& machine;
  Function& function;
  const Cfg cfg;
  std::vector<size_t> entries; ///< How many predecessors each block has by now.
};

/// Returns `producer` under the select's predicate, with `kept` as its tied operand, if the machine
/// has such an instruction.
std::optional<Instr> merged(Machine& machine, const Function& function, const Instr& select,
                            Instr producer, Value kept, bool polarity) {
  if (producer.isPredicated() || producer.results() != 1 || !isPure(machine, function, producer) ||
      (producer.tied[0] != kNoValue && producer.tied[0] != kept))
    return std::nullopt;
  // Conversions interpret a vector predicate differently from a move.
  if (select.predicate.kind == Kind::VP && isConvert(producer.op))
    return std::nullopt;
  if (producer.tied[0] == kNoValue && machine.shape(producer).read(Role::Dest).dims != 0)
    return std::nullopt;
  producer.dest = select.dest;
  producer.predicate = select.predicate;
  producer.polarity = polarity;
  producer.tied[0] = kept;
  return machine.exists(producer) ? std::optional(producer) : std::nullopt;
}

} // namespace

void predicateBranches(Machine& machine, Function& function) {
  Predicator(machine, function).run();
}

void foldSelects(Machine& machine, Function& function) {
  const Cfg cfg(function);
  const Definitions definitions(function, cfg);
  std::vector<uint32_t> uses(function.values.size());
  for (const BlockId id : cfg.order)
    forEachUse(function, id, [&](Value value, BlockId) { ++uses[value]; });

  for (const BlockId id : cfg.order)
    for (Instr& select : function.blocks[id].instrs) {
      Instr plain = select;
      plain.predicate = Operand::reg(Kind::SP, kNoValue);
      plain.polarity = false;
      if (!select.isPredicated() || select.tied[0] == kNoValue || !isCopy(plain))
        continue;
      for (const bool swapped : {false, true}) {
        const Value chosen = swapped ? plain.tied[0] : plain.a.value;
        const Value kept = swapped ? plain.a.value : plain.tied[0];
        const Instr* producer = definitions.instr(chosen);
        if (!producer || uses[chosen] != 1 || definitions.block(chosen) != id)
          continue;
        if (const auto one =
                merged(machine, function, select, *producer, kept, select.polarity != swapped)) {
          select = *one;
          break;
        }
      }
    }
}

} // namespace tw::tpc::mir
