// Schedules each block with knowledge of the instructions that its predecessors leave in flight.
// That does not cover back edges or the exit instructions, so a second phase follows every path out
// of each block and adds NOPs, where they run least often, until no hazard remains. The same phase
// enforces the rules about the ends of hardware loops.
#include "tpc/backend/Bundling.h"

#include <algorithm>

namespace tw::tpc::mir {
namespace {

using Row = BundledBlock::Row;

bool isEmpty(const Row& row) { return row == Row{}; }

bool alwaysRuns(const Exit& start) {
  if (start.isEntered || !start.start.isImm() || !start.bound.isImm())
    return start.isEntered;
  const auto first = static_cast<int32_t>(start.start.value);
  const auto bound = static_cast<int32_t>(start.bound.value);
  return first != bound && (start.compare == Compare::NotEqual ||
                            (start.compare == Compare::Less) == (first < bound));
}

/// Gives each branch a successor to fall into.
std::vector<BlockId> layOutWithJumps(Function& function) {
  const std::vector<BlockId> order = layOut(function, Cfg(function));
  std::vector<BlockId> result;
  for (size_t i = 0; i < order.size(); ++i) {
    result.push_back(order[i]);
    const Exit exit = function.blocks[order[i]].exit;
    const BlockId next = i + 1 < order.size() ? order[i + 1] : kNoBlock;
    if (exit.kind != Exit::Kind::Branch || exit.target == next || exit.other == next)
      continue;
    const BlockId jump = result.emplace_back(function.newBlock());
    function.blocks[jump].exit = Exit::jump(exit.other, exit.place);
    function.blocks[order[i]].exit.other = jump;
  }
  return result;
}

class Bundler {
public:
  Bundler(Machine& machine, Function& function, int spacing)
      : machine(machine), function(function), spacing(spacing), order(layOutWithJumps(function)),
        cfg(function), indexOf(function.blocks.size()), blocks(order.size()),
        horizon(static_cast<int>(machine.horizon())) {
    for (size_t i = 0; i < order.size(); ++i)
      indexOf[blocks[i].id = order[i]] = i;
  }

  std::deque<BundledBlock> run() && {
    for (size_t i = 0; i < blocks.size(); ++i)
      chooseExit(i);
    for (size_t i = 0; i < blocks.size(); ++i) {
      schedule(i);
      while (padLoopEnd(i) || padForExit(i) || padPaths(i, false)) {
      }
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t i = 0; i < blocks.size(); ++i)
        while (padLoopEnd(i) || padForExit(i) || padAfterJump(i) || padPaths(i, true))
          changed = true;
    }
    return std::move(blocks);
  }

private:
  const Exit& exitOf(size_t index) const { return function.blocks[order[index]].exit; }

  bool endsHardwareLoop(size_t index) const {
    return exitOf(index).kind == Exit::Kind::Jump &&
           function.blocks[exitOf(index).target].exit.kind == Exit::Kind::LoopTest;
  }

  void chooseExit(size_t index) {
    BundledBlock& block = blocks[index];
    const Exit& exit = exitOf(index);
    const BlockId next = index + 1 < order.size() ? order[index + 1] : kNoBlock;
    Instr instr;
    instr.place = exit.place;
    instr.op = Op::Jmpr;
    instr.a = Operand::imm(0);
    switch (exit.kind) {
    case Exit::Kind::LoopTest:
      return;
    case Exit::Kind::Halt:
      instr.op = Op::Halt;
      instr.a = {};
      break;
    case Exit::Kind::Jump:
      if (exit.target == next || endsHardwareLoop(index))
        return;
      block.label = exit.target;
      break;
    case Exit::Kind::Branch:
      instr.predicate = function.operand(exit.condition);
      instr.polarity = exit.target == next;
      block.label = instr.polarity ? exit.other : exit.target;
      break;
    case Exit::Kind::LoopStart:
      instr.op = Op::Loop;
      instr.d = std::exchange(instr.a, exit.start);
      instr.b = exit.bound;
      instr.c = exit.step;
      instr.set(Switch::Compare, exit.compare);
      block.label = function.blocks[exit.target].exit.other;
      break;
    }
    if (instr.op == Op::Jmpr)
      blocks[indexOf[block.label]].isJumpTarget = true;
    block.exitInstr = instr;
    block.exit = {&*block.exitInstr, machine.issue(function, instr), Slot::Spu};
    if (instr.op != Op::Loop)
      block.trail =
          std::max<int>(spacing - 1, instr.op == Op::Halt || next == kNoBlock ? kNopsAfterHalt : 0);
  }

  /// The NOPs that run between a block's rows and its successor.
  int gapBetween(size_t from, size_t to) const {
    return to == from + 1 && exitOf(from).kind == Exit::Kind::Branch ? blocks[from].trail : 0;
  }

  void collectInFlight(size_t index, int distance, std::vector<Timed>& found) const {
    for (const BlockId predecessor : cfg.predecessors[order[index]]) {
      const size_t from = indexOf[predecessor];
      // Back edges are skipped, except that of a hardware loop that is already scheduled: its last
      // iteration leads to the code after the loop.
      if (from >= index && !(endsHardwareLoop(from) && from < scheduled))
        continue;
      int back = distance + gapBetween(from, index);
      const std::vector<Row>& rows = blocks[from].rows;
      for (auto row = rows.rbegin(); row != rows.rend() && ++back < horizon; ++row)
        for (const Timed* timed : *row)
          if (timed && (!isJump(timed->instr->op) || (from + 1 == index && distance == 0)))
            found.emplace_back(*timed).cycle = -back;
      constexpr size_t kPlenty = 200;
      if (back + 1 < horizon && found.size() < kPlenty && from < index)
        collectInFlight(from, back, found);
    }
  }

  void schedule(size_t index) {
    BundledBlock& block = blocks[index];
    // The first block of a loop ignores what is in flight on entry. Any NOPs for that go before the
    // loop, where they run once.
    const bool startsLoop = (index != 0 && exitOf(index - 1).kind == Exit::Kind::LoopTest) ||
                            std::ranges::any_of(cfg.predecessors[block.id], [&](BlockId from) {
                              return indexOf[from] >= index;
                            });
    std::vector<Timed> inFlight;
    scheduled = index;
    if (!startsLoop)
      collectInFlight(index, 0, inFlight);
    const Block& source = function.blocks[block.id];
    block.body = scheduleBlock(machine, function, source, {.before = inFlight, .spacing = spacing});
    block.length = std::max<int>(
        source.length, block.body.empty() ? 0 : block.body.back().cycle + std::max(1, spacing));
    arrange(block);
  }

  static void arrange(BundledBlock& block) {
    std::vector<Row>& rows = block.rows;
    rows.assign(block.lead + block.length, {});
    for (const Timed& timed : block.body)
      rows[block.lead + timed.cycle][static_cast<size_t>(timed.slot)] = &timed;
    if (!block.exitInstr)
      return;
    Row exit{};
    exit[static_cast<size_t>(Slot::Spu)] = &block.exit;
    if (block.exitInstr->op != Op::Loop)
      return rows.push_back(exit);
    if (rows.empty())
      rows.emplace_back();
    if (rows.size() >= 2 && isEmpty(rows.end()[-2]))
      rows.end()[-2] = exit;
    else
      rows.insert(rows.end() - 1, exit);
  }

  bool append(size_t index) {
    ++blocks[index].length;
    arrange(blocks[index]);
    return true;
  }

  /// Adds a NOP if the block's last bundle cannot go in the delay slot of its LOOP. Like the other
  /// `pad` functions, it returns whether it added one.
  bool padForExit(size_t index) {
    const BundledBlock& block = blocks[index];
    if (exitOf(index).kind != Exit::Kind::LoopStart)
      return false;
    const Value counter = exitOf(index + 1).counter;
    bool fits = true;
    for (const Timed* timed : block.rows.back()) {
      if (!timed)
        continue;
      Instruction placed = *timed->instr;
      placed.slot = timed->slot;
      fits &= !delaySlotRule(machine.arch, placed) && !isTooClose(machine, *timed, block.exit, 0);
      Instr::forEachUse(*timed->instr, [&](Value value) { fits &= value != counter; });
    }
    return !fits && append(index);
  }

  bool padLoopEnd(size_t index) {
    if (!endsHardwareLoop(index))
      return false;
    const size_t header = indexOf[exitOf(index).target];
    int after = 0; // The bundles between a block and the end of the loop.
    for (size_t i = index; i > header && after <= int{kJumpBeforeLoopEnd}; --i) {
      const BundledBlock& block = blocks[i];
      const Timed* last = block.rows.empty() ? nullptr : block.rows.back()[size_t(Slot::Load)];
      int needed = last && isLookup(last->instr->op) ? 1 : 0;
      if (block.exitInstr && isJump(block.exitInstr->op))
        needed = int{kJumpBeforeLoopEnd} - block.trail;
      if (i != index && endsHardwareLoop(i))
        needed = alwaysRuns(exitOf(indexOf[exitOf(i).target] - 1)) ? 1 : kNestedLoopEnds;
      if (after < needed)
        return append(index);
      after += block.size();
      if (block.isJumpTarget && after <= int{kTargetBeforeLoopEnd})
        return append(index);
    }
    return after < int{kMinLoopBody} && append(index);
  }

  /// Enforces the rules about the bundles at the addresses after a jump, which apply whether or not
  /// those bundles run next.
  bool padAfterJump(size_t index) {
    BundledBlock& block = blocks[index];
    if (!block.exitInstr || !isJump(block.exitInstr->op))
      return false;
    int distance = block.trail;
    for (size_t i = index + 1; i < blocks.size() && distance < horizon;
         distance += blocks[i++].trail)
      for (auto row = blocks[i].rows.begin(); row != blocks[i].rows.end() && ++distance < horizon;
           ++row)
        for (const Timed* timed : *row)
          if (timed && isTooClose(machine, block.exit, *timed, distance)) {
            ++block.trail;
            return true;
          }
    return false;
  }

  /// The state of a search for hazards between one instruction and the bundles that follow it.
  struct Walk {
    const Timed* from;
    int distance = 0;
    bool isOverwritten = false;
  };

  /// Advances the walk by one row, and returns whether that row has a hazard. Only `suspect` rows
  /// are checked, because the scheduler has already checked the others.
  bool advance(Walk& walk, const Row& row, bool suspect) const {
    ++walk.distance;
    const bool wasOverwritten = walk.isOverwritten;
    for (const Timed* timed : row) {
      if (!timed)
        continue;
      if (suspect && isTooClose(machine, *walk.from, *timed, walk.distance, wasOverwritten))
        return true;
      walk.isOverwritten |=
          timed->instr->dest == walk.from->instr->dest && !timed->issue.shape->keepsOld;
    }
    return false;
  }

  /// Searches the paths that leave the last block of `path`. If it finds a hazard, `path` is
  /// extended with the blocks that lead to it.
  bool findHazard(const Walk& start, std::vector<size_t>& path) const {
    const size_t from = path.back();
    for (const BlockId successor : successors(function.blocks[order[from]])) {
      Walk walk = start;
      const size_t to = path.emplace_back(indexOf[successor]);
      walk.distance += gapBetween(from, to);
      for (auto row = blocks[to].rows.begin();
           row != blocks[to].rows.end() && walk.distance < horizon; ++row)
        if (advance(walk, *row, true))
          return true;
      if (walk.distance + 1 < horizon && findHazard(walk, path))
        return true;
      path.pop_back();
    }
    return false;
  }

  bool padPaths(size_t index, bool beyondBlock) {
    const BundledBlock& block = blocks[index];
    const int count = static_cast<int>(block.rows.size());
    const int exitRow = count - (!block.exitInstr ? 0 : block.exitInstr->op == Op::Loop ? 2 : 1);
    for (int row = std::max(0, count - horizon - 2); row < count; ++row)
      for (const Timed* timed : block.rows[row]) {
        if (!timed || timed == &block.exit)
          continue;
        Walk walk{timed};
        for (int later = row + 1; later < count; ++later)
          if (advance(walk, block.rows[later], later >= exitRow))
            return append(index);
        if (std::vector path{index}; beyondBlock && findHazard(walk, path))
          return padCheapest(path);
      }
    return false;
  }

  bool padCheapest(const std::vector<size_t>& path) {
    size_t best = 0;
    for (size_t i = 1; i < path.size(); ++i)
      if (exitOf(path[i]).kind != Exit::Kind::LoopTest &&
          cfg.depth(order[path[i]]) < cfg.depth(order[path[best]]))
        best = i;
    if (best == 0)
      return append(path[0]);
    ++blocks[path[best]].lead;
    arrange(blocks[path[best]]);
    return true;
  }

  Machine& machine;
  Function& function;
  const int spacing;
  const std::vector<BlockId> order;
  const Cfg cfg;
  std::vector<size_t> indexOf;
  std::deque<BundledBlock> blocks;
  const int horizon;
  size_t scheduled = 0; ///< The blocks before this one have their rows.
};

} // namespace

std::deque<BundledBlock> bundle(Machine& machine, Function& function, int spacing) {
  return Bundler(machine, function, spacing).run();
}

} // namespace tw::tpc::mir
