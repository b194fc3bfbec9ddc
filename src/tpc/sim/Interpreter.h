// Runs boxes of the index space on one core.
#pragma once

#include "tpc/sim/Blocks.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Run.h"

namespace tw::tpc::sim {

struct Limits {
  /// After this many bundles, a box that is in a loop with no end in sight is taken to be endless.
  uint64_t patience = UINT64_MAX;
  /// No box may run longer, whatever it is doing.
  uint64_t bundles = UINT64_MAX;
  size_t loopRuns = 0; ///< To record for each box.
};

class StallModel;

class Interpreter {
public:
  /// Without `stalls`, it keeps no time.
  Interpreter(Blocks& blocks, Core& core, const Limits& limits, StallModel* stalls)
      : iterationsByBundle(blocks.code.size()), blocks(blocks), core(core), limits(limits),
        stalls(stalls) {}

  /// Runs a core that has been reset until it halts, or until `stops`, which is asked now and
  /// then. Returns the bundles that it ran, and throws an `Error` for a fault.
  uint64_t run(const std::function<bool()>& stops);

  uint64_t bundles() const { return now; } ///< Of the latest box, also after a fault.

  std::vector<uint64_t> runsByBlock; ///< Over all boxes, as is the next.
  std::vector<uint64_t> iterationsByBundle;
  trace::Waits waits;            ///< Of the latest box.
  std::vector<LoopRun> loopRuns; ///< Likewise, by their beginnings.

private:
  void execute(const std::function<bool()>& stops);
  uint32_t nextBundle(const Block& block);
  uint32_t enterLoop();
  void leaveLoop();
  void countIterations(const ActiveLoop& loop);
  const Facts* factsOf(const ActiveLoop& loop) const;
  uint64_t cycles() const;
  void confirm(const Block& block) const;
  void checkForEnd(const Block& block) const;

  Blocks& blocks;
  Core& core;
  const Limits limits;
  StallModel* const stalls;

  uint64_t now = 0; ///< Bundles run, up to the present block.
  /// By time modulo the path's length, and by slot: when a predicate last stopped an instruction.
  std::array<std::array<uint64_t, kSlots.size()>, std::tuple_size_v<Path>> skipped{};
  uint32_t backwardJump = 0; ///< The bundle of the latest, and its time.
  uint64_t backwardJumpTime = 0;
  std::array<size_t, kMaxLoopDepth> openRuns{}; ///< Indices into `loopRuns`.
};

} // namespace tw::tpc::sim
