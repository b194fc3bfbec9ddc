// Takes out jumps that the normal form of the graph needed, once registers are allocated.
#include "tpc/backend/Passes.h"

namespace tw::tpc::mir {

// A loop that tests at its top jumps twice in each iteration. With a copy of the test at its
// bottom it jumps once, and the test is scheduled with the body.
void rotateLoops(Function& function) {
  constexpr size_t kLongestTest = 12;
  const Cfg cfg(function);
  for (int index = 0; index < static_cast<int>(cfg.loops.size()); ++index) {
    const Loop& loop = cfg.loops[index];
    Block &header = function.blocks[loop.header], &latch = function.blocks[loop.latch];
    // The simulator's report finds a loop's source line from its backward jump.
    if (header.hints.place != 0) {
      latch.exit.place = header.hints.place;
      if (header.exit.kind == Exit::Kind::Branch)
        header.exit.place = header.hints.place;
    }
    if (header.exit.kind != Exit::Kind::Branch || header.instrs.size() > kLongestTest ||
        (latch.instrs.empty() && loop.blocks.size() == 2) ||
        cfg.contains(index, header.exit.target) == cfg.contains(index, header.exit.other))
      continue;
    for (Instr instr : header.instrs) {
      // The coordinates and the order belong to one iteration, and the copy runs for the next.
      instr.access.at.reset();
      instr.facts.order += instr.facts.order != 0 ? 1U << 31 : 0;
      latch.instrs.push_back(instr);
    }
    latch.exit = header.exit;
    header.report = function.blocks[loop.preheader].report;
  }
}

void threadJumps(Function& function) {
  const auto isForwardingBlock = [&](BlockId id) {
    const Block& block = function.blocks[id];
    return block.instrs.empty() && block.exit.kind == Exit::Kind::Jump &&
           function.blocks[block.exit.target].exit.kind != Exit::Kind::LoopTest;
  };
  // The search is bounded, because an empty endless loop forwards to itself.
  constexpr int kMostHops = 16;
  const auto shorten = [&](BlockId& target) {
    for (int hop = 0; hop < kMostHops && isForwardingBlock(target); ++hop)
      target = function.blocks[target].exit.target;
  };
  for (Block& block : function.blocks) {
    Exit& exit = block.exit;
    if (exit.kind == Exit::Kind::Jump || exit.kind == Exit::Kind::Branch)
      shorten(exit.target);
    if (exit.kind == Exit::Kind::Branch)
      shorten(exit.other);
    if (exit.kind == Exit::Kind::Branch && exit.target == exit.other)
      exit = Exit::jump(exit.target, exit.place);
  }
}

} // namespace tw::tpc::mir
