// Turns counted loops into hardware loops, whose counter is stepped and tested at no cost.
//
//   header: i = phi 0, next                  before: loop 0, n, 1, <
//           branch i < n, body, done    =>   header: loop_test counter, body, done
//   body:   ...                              body:   i = counter
//           next = i + 1                             ...
//
// The counter stands for the value that the source compares, so the loop runs exactly as often as
// in the source, zero times included. The header keeps only its phis, which are also the values
// after the loop. The innermost four levels of a nest are converted, and outer levels keep their
// jumps.
#include "tpc/backend/Builder.h"
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <map>

namespace tw::tpc::mir {
namespace {

/// Adding this to both sides turns an unsigned comparison into a signed one.
constexpr uint32_t kSignBit = 0x80000000;

/// A counted loop. It continues while `compare` holds between `phi + offset` and `bound`.
struct Counted {
  Value phi = kNoValue;
  uint32_t offset = 0;
  Op compare = Op::CmpLess;
  bool isUnsigned = false;
  Operand first, bound, step;
  BlockId exiting = kNoBlock, inside = kNoBlock, outside = kNoBlock;
  bool testsAtEnd = false;
};

Op negated(Op compare) {
  constexpr std::array opposite{Op::CmpNeq, Op::CmpEq,  Op::CmpGeq,
                                Op::CmpGrt, Op::CmpLeq, Op::CmpLess};
  return opposite[static_cast<size_t>(compare) - static_cast<size_t>(Op::CmpEq)];
}

Op mirrored(Op compare) {
  constexpr std::array swapped{Op::CmpEq,  Op::CmpNeq,  Op::CmpGrt,
                               Op::CmpGeq, Op::CmpLess, Op::CmpLeq};
  return swapped[static_cast<size_t>(compare) - static_cast<size_t>(Op::CmpEq)];
}

bool countsUp(Op compare) { return compare == Op::CmpLess || compare == Op::CmpLeq; }

class LoopFormer {
public:
  LoopFormer(Function& function, std::vector<LoopReport>& reports, bool allTaken)
      : function(function), reports(reports), allTaken(allTaken), cfg(function),
        definitions(function, cfg), counted(cfg.loops.size()), afterLoop(cfg.loops.size()) {}

  void run() {
    choose();
    // Uses after a loop are renamed first, while the snapshots of the graph still hold.
    for (const BlockId id : cfg.order)
      forEachUse(function, id, [&](Value& value, BlockId from) { leaveLoops(value, from); });
    for (std::optional<Counted>& loop : counted)
      if (loop)
        for (Operand* operand : {&loop->first, &loop->bound, &loop->step})
          if (operand->isRegister())
            leaveLoops(operand->value, loop->exiting);
    for (size_t loop = 0; loop < cfg.loops.size(); ++loop)
      if (counted[loop])
        finishExit(static_cast<int>(loop));
    for (size_t loop = 0; loop < cfg.loops.size(); ++loop)
      if (counted[loop])
        convert(static_cast<int>(loop));
    normalize(function);
  }

private:
  void choose() {
    std::vector<unsigned> levels(cfg.loops.size());
    for (size_t index = 0; index < cfg.loops.size(); ++index) {
      const Loop& loop = cfg.loops[index];
      const int32_t report = function.blocks[loop.header].report;
      std::string why;
      if (report < 0 || reports[report].isTooLong)
        why = "it is too long for a hardware loop";
      else if (levels[index] == kMaxLoopDepth)
        why = "its inner loops take all four hardware loops";
      else
        why = analyse(static_cast<int>(index));
      if (report >= 0)
        reports[report].whyNotPipelined = why;
      if (loop.parent != kNoLoop)
        levels[loop.parent] = std::max(levels[loop.parent], levels[index] + (why.empty() ? 1 : 0));
    }
  }

  bool isInvariant(int loop, const Operand& operand) const {
    return operand.isImm() || !cfg.contains(loop, definitions.block(operand.value));
  }

  Operand folded(const Operand& operand) const {
    const Instr* instr = operand.isRegister() ? definitions.instr(operand.value) : nullptr;
    return instr && isConstant(*instr) && laneBytes(instr->type) == kWordBytes ? instr->a : operand;
  }

  /// Fills in the phi, offset and step if `tested` is an induction variable plus a constant.
  bool findInduction(int index, Operand tested, Counted& found) const {
    const Loop& loop = cfg.loops[index];
    if (!tested.isRegister())
      return false;
    found.offset = 0;
    if (const Instr* sum = definitions.instr(tested.value);
        sum && isScalar(*sum, Op::Add) && sum->b.isImm()) {
      tested = sum->a;
      found.offset = sum->b.value;
    }
    const std::vector<Phi>& phis = function.blocks[loop.header].phis;
    const auto phi = std::ranges::find(phis, tested.value, &Phi::result);
    const Instr* next = phi == phis.end() ? nullptr : definitions.instr(phi->from(loop.latch));
    if (!next || !isScalar(*next, Op::Add) || (next->a != tested && next->b != tested))
      return false;
    found.phi = phi->result;
    found.first = folded(function.operand(phi->from(loop.preheader)));
    found.step = folded(next->a == tested ? next->b : next->a);
    return isInvariant(index, found.step);
  }

  /// Why the loop cannot be a hardware loop; empty if it can.
  std::string analyse(int index) {
    const Loop& loop = cfg.loops[index];
    Counted found;
    for (const BlockId id : loop.blocks)
      for (const BlockId next : successors(function.blocks[id])) {
        if (cfg.rank[next] <= cfg.rank[id] && !cfg.dominates(next, id))
          return "a goto leads into the middle of a cycle in it";
        if (cfg.contains(index, next))
          continue;
        if (found.exiting != kNoBlock)
          return "it has more than one way out";
        found.exiting = id;
        found.outside = next;
      }
    constexpr const char* kUncounted = "its number of iterations is not known when it starts";
    if (found.exiting == kNoBlock || cfg.loopOf[found.exiting] != index)
      return kUncounted;
    const Exit& branch = function.blocks[found.exiting].exit;
    found.inside = branch.target == found.outside ? branch.other : branch.target;
    const Instr* test = definitions.instr(branch.condition);
    if (!test || !isCompare(test->op) || !isScalar(*test, test->op))
      return kUncounted;
    found.compare = branch.target == found.inside ? test->op : negated(test->op);
    found.isUnsigned = test->type == Type::U32;
    found.bound = folded(test->b);
    if (!findInduction(index, test->a, found)) {
      found.compare = mirrored(found.compare);
      found.bound = folded(test->a);
      if (!findInduction(index, test->b, found))
        return kUncounted;
    }
    if (!isInvariant(index, found.bound) || found.compare == Op::CmpEq ||
        !function.blocks[found.outside].phis.empty())
      return kUncounted;

    const auto step = static_cast<int32_t>(found.step.value);
    const bool isUnit = found.step.isImm() && (step == 1 || step == -1);
    if (found.step.isImm() && found.compare != Op::CmpNeq &&
        (step == 0 || (step > 0) != countsUp(found.compare)))
      return kUncounted;
    found.testsAtEnd = found.inside == loop.latch && function.blocks[loop.latch].instrs.empty() &&
                       found.step.isImm() && (found.compare != Op::CmpNeq || isUnit);
    if (!found.testsAtEnd && found.exiting != loop.header)
      return "it is left from the middle of its body";
    counted[index] = found;
    return {};
  }

  /// Renames a use of `value` outside the hardware loops that define it. If a loop tests at its
  /// end, a new phi holds the value from the last iteration. If it tests at its top, the header's
  /// instructions run once more after the loop.
  void leaveLoops(Value& value, BlockId from) {
    BlockId definedIn = definitions.block(value);
    for (int loop = cfg.loopOf[definedIn]; loop != kNoLoop && !cfg.contains(loop, from);
         loop = cfg.loops[loop].parent) {
      if (!counted[loop])
        continue;
      const BlockId header = cfg.loops[loop].header;
      if (!counted[loop]->testsAtEnd && (definedIn != header || !definitions.instr(value)))
        continue;
      Value& renamed = afterLoop[loop][value];
      if (renamed == kNoValue)
        renamed = function.newValue(function.file(value));
      value = renamed;
      definedIn = counted[loop]->outside;
    }
  }

  void finishExit(int index) {
    const Loop& loop = cfg.loops[index];
    Block& header = function.blocks[loop.header];
    if (counted[index]->testsAtEnd) {
      for (const auto& [inner, outer] : afterLoop[index]) {
        const Kind file = function.file(inner);
        Builder build(function, function.blocks[loop.preheader].instrs, header.exit.place);
        const Value unused = file == Kind::AD ? function.newValue(file) : build.constant(file, 0);
        header.phis.push_back({outer, {{loop.preheader, unused}, {loop.latch, inner}}});
      }
      return;
    }
    std::vector<Instr> again;
    std::map<Value, Value> repeated;
    for (Instr instr : header.instrs) {
      Instr::forEachUse(instr, [&](Value& value) {
        if (const auto entry = repeated.find(value); entry != repeated.end())
          value = entry->second;
      });
      const Value first = instr.result();
      renameResults(function, instr);
      for (unsigned member = 0; member < instr.results(); ++member)
        repeated[first + member] = instr.result(member);
      again.push_back(instr);
    }
    for (const auto& [inner, outer] : afterLoop[index])
      again.push_back(function.copy(outer, repeated.at(inner), header.exit.place));
    std::vector<Instr>& after = function.blocks[counted[index]->outside].instrs;
    after.insert(after.begin(), again.begin(), again.end());
  }

  /// Sets the LOOP's operands in `start`. Returns the constant by which the counter exceeds the
  /// induction variable, or nothing if the counter only counts iterations.
  static std::optional<uint32_t> computeRange(Builder& build, const Counted& loop, Exit& start) {
    const Operand& first = loop.first;
    const auto plus = [&](const Operand& operand, uint32_t amount) {
      return operand.isImm() ? Operand::imm(operand.value + amount)
                             : build.scalar(Op::Add, operand, Operand::imm(amount));
    };
    const uint32_t step = loop.step.value;
    uint32_t ahead = loop.offset - (loop.testsAtEnd ? step : 0);
    start.step = loop.step;
    if (loop.compare == Op::CmpNeq && loop.step.isImm() && (step == 1 || step == ~0U)) {
      // Pipelining needs < or >, so the counter counts iterations. It starts at the least signed
      // number, because there may be more than 2^31 of them.
      const Operand from = plus(first, ahead);
      start.start = Operand::imm(kSignBit);
      start.bound = plus(step == 1 ? build.scalar(Op::Sub, loop.bound, from)
                                   : build.scalar(Op::Sub, from, loop.bound),
                         kSignBit);
      start.step = Operand::imm(1);
      return std::nullopt;
    }
    start.bound = loop.bound;
    if (loop.compare == Op::CmpNeq) {
      start.start = plus(first, ahead);
      start.compare = Compare::NotEqual;
      return ahead;
    }

    const bool isUp = countsUp(loop.compare);
    const auto isSmall = [](const Operand& x) { return x.isImm() && x.value < kSignBit / 2; };
    if (loop.isUnsigned &&
        !(isUp && isSmall(plus(first, ahead)) && isSmall(loop.bound) && isSmall(loop.step))) {
      ahead += kSignBit;
      start.bound = plus(loop.bound, kSignBit);
    }
    start.start = plus(first, ahead);
    start.compare = isUp ? Compare::Less : Compare::Greater;
    const Op onward = isUp ? Op::Add : Op::Sub;
    if (loop.compare == Op::CmpLeq || loop.compare == Op::CmpGeq)
      start.bound = build.saturating(onward, start.bound, Operand::imm(1));
    if (loop.testsAtEnd)
      start.bound = build.scalar(isUp ? Op::Max : Op::Min, start.bound,
                                 build.saturating(onward, start.start, Operand::imm(1)));
    return ahead;
  }

  void convert(int index) {
    const Loop& loop = cfg.loops[index];
    const Counted& found = *counted[index];
    const BlockId top = function.newBlock();
    Block& header = function.blocks[loop.header];
    Block& body = function.blocks[top];
    const Place place = header.hints.place != 0 ? header.hints.place : header.exit.place;

    Exit start{.kind = Exit::Kind::LoopStart, .target = loop.header, .place = place};
    Builder before(function, function.blocks[loop.preheader].instrs, place);
    const bool counterIsPhi = computeRange(before, found, start) == 0;
    start.isEntered = allTaken || header.hints.taken;
    function.blocks[loop.preheader].exit = start;

    Exit test = start;
    test.kind = Exit::Kind::LoopTest;
    test.start = {};
    test.target = top;
    test.other = found.outside;
    test.counter = counterIsPhi ? found.phi : function.newValue(Kind::S);
    std::erase_if(header.phis, [&](const Phi& phi) { return phi.result == test.counter; });
    unsigned depth = 0;
    for (int outer = loop.parent; outer != kNoLoop; outer = cfg.loops[outer].parent)
      depth += counted[outer] ? 1 : 0;
    function.values[test.counter].fixed =
        static_cast<int8_t>(generationOf(function.arch).firstLoopCounter + depth);

    function.blocks[found.exiting].exit = Exit::jump(found.inside, place);
    body.instrs = std::exchange(header.instrs, {});
    body.exit = std::exchange(header.exit, test);
    for (const BlockId next : successors(body))
      renamePredecessor(function.blocks[next], loop.header, top);
  }

  Function& function;
  std::vector<LoopReport>& reports;
  const bool allTaken;
  const Cfg cfg;
  const Definitions definitions;
  std::vector<std::optional<Counted>> counted;
  std::vector<std::map<Value, Value>> afterLoop;
};

} // namespace

void formHardwareLoops(Function& function, std::vector<LoopReport>& reports, bool allTaken) {
  LoopFormer(function, reports, allTaken).run();
}

} // namespace tw::tpc::mir
