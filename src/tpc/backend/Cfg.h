// The shape of a function: order, predecessors, dominators and loops, and where values are
// defined. These are snapshots; a pass that changes the graph takes a new one.
#pragma once

#include "tpc/backend/Mir.h"

#include <span>

namespace tw::tpc::mir {

std::vector<BlockId> successors(const Block& block);

inline constexpr int kNoLoop = -1;

struct Loop {
  BlockId header = kNoBlock;
  BlockId preheader = kNoBlock, latch = kNoBlock; ///< In normal form there is one of each.
  int parent = kNoLoop;
  unsigned depth = 1;
  bool isInnermost = true;
  std::vector<BlockId> blocks; ///< Those of inner loops too, in the graph's order.
};

class Cfg {
public:
  explicit Cfg(const Function& function);

  bool dominates(BlockId a, BlockId b) const {
    return enter[a] <= enter[b] && leave[b] <= leave[a];
  }
  bool contains(int loop, BlockId block) const;
  unsigned depth(BlockId block) const {
    return loopOf[block] == kNoLoop ? 0 : loops[loopOf[block]].depth;
  }
  /// A guess at how often the block runs.
  double frequency(BlockId block) const;

  std::vector<BlockId> order; ///< The reachable blocks in reverse postorder.
  std::vector<uint32_t> rank; ///< Each block's index in that order.
  std::vector<std::vector<BlockId>> predecessors;
  std::vector<Loop> loops; ///< Inner loops come before outer ones.
  std::vector<int> loopOf; ///< The innermost loop of each block.

private:
  void findDominators();
  void findLoops();

  /// When a walk of the dominator tree enters and leaves each block.
  std::vector<uint32_t> enter, leave;
};

/// The order in which blocks are emitted: each loop in one piece, and a hardware loop between the
/// block that starts it and the one that it falls into.
std::vector<BlockId> layOut(const Function& function, const Cfg& cfg);

/// Brings the graph into normal form: no unreachable block, no jump to a block with no other
/// predecessor, no critical edge, and a preheader and a single latch for each loop.
void normalize(Function& function);

/// Makes the phis of `block` name `to` as their predecessor in place of `from`.
void renamePredecessor(Block& block, BlockId from, BlockId to);

/// Moves block `second`, whose only predecessor is `first`, to the end of `first`.
void absorb(Function& function, BlockId first, BlockId second);

/// Calls `visit(Value&, BlockId)` for every use in a block, with the block in which the value is
/// needed: for a phi's input that is the predecessor.
template <class Visit>
void forEachUse(Function& function, BlockId id, Visit&& visit) {
  Block& block = function.blocks[id];
  for (Phi& phi : block.phis)
    for (Phi::Input& input : phi.inputs)
      visit(input.value, input.from);
  for (Instr& instr : block.instrs)
    Instr::forEachUse(instr, [&](Value& value) { visit(value, id); });
  Exit::forEachUse(block.exit, [&](Value& value) { visit(value, id); });
}

/// Where each value of a function in SSA form is defined. Inputs belong to the entry block, and so
/// do values that are made after the snapshot.
class Definitions {
public:
  Definitions(const Function& function, const Cfg& cfg);

  BlockId block(Value value) const { return value < sites.size() ? sites[value].block : 0; }
  /// Null for a phi, a counter or an input.
  const Instr* instr(Value value) const;

private:
  struct Site {
    BlockId block = 0;
    int32_t index = -1;
  };
  const Function& function;
  std::vector<Site> sites;
};

} // namespace tw::tpc::mir
