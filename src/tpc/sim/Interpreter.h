// Runs boxes of the index space on one core.
#pragma once

#include "tpc/sim/Blocks.h"
#include "tpc/sim/Core.h"

namespace tw::tpc::sim {

/// One pass through a hardware loop, in bundles since the box began.
struct LoopRun {
  uint32_t start = 0; ///< The bundle of the LOOP.
  uint32_t depth = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
};

struct Limits {
  /// After this many bundles, a box that is in a loop with no end in sight is taken to be endless.
  uint64_t patience = UINT64_MAX;
  /// No box may run longer, whatever it is doing.
  uint64_t bundles = UINT64_MAX;
  size_t loopRuns = 0; ///< To record for each box.
};

class Interpreter {
public:
  Interpreter(Blocks& blocks, Core& core, const Limits& limits)
      : blocks(blocks), core(core), limits(limits) {}

  /// Runs a core that has been reset until it halts, or until `stops`, which is asked now and
  /// then. Returns the bundles that it ran, and throws an `Error` for a fault.
  uint64_t run(const std::function<bool()>& stops);

  std::vector<uint64_t> runsByBlock; ///< Over all boxes.
  std::vector<LoopRun> loopRuns;     ///< Of the latest box, by their beginnings.

private:
  void execute(const std::function<bool()>& stops);
  uint32_t nextBundle(const Block& block);
  uint32_t enterLoop();
  void leaveLoop();
  void confirm(const Block& block) const;
  void checkForEnd(const Block& block) const;

  Blocks& blocks;
  Core& core;
  const Limits limits;

  uint64_t now = 0; ///< Bundles run, up to the present block.
  /// By time modulo the path's length, and by slot: when a predicate last stopped an instruction.
  std::array<std::array<uint64_t, kSlots.size()>, std::tuple_size_v<Path>> skipped{};
  uint32_t backwardJump = 0; ///< The bundle of the latest, and its time.
  uint64_t backwardJumpTime = 0;
  std::array<size_t, kMaxLoopDepth> openRuns{}; ///< Indices into `loopRuns`.
};

} // namespace tw::tpc::sim
