// Packs allocated blocks into bundles that obey every latency and distance rule on every path.
#pragma once

#include "tpc/backend/Cfg.h"
#include "tpc/backend/ListSchedule.h"

namespace tw::tpc::mir {

struct BundledBlock {
  using Row = std::array<const Timed*, kSlots.size()>;

  BlockId id = kNoBlock;
  std::vector<Timed> body;
  std::optional<Instr> exitInstr; ///< A jump, a LOOP or HALT.
  Timed exit;
  /// The jump's target, or the first block after the LOOP's body.
  BlockId label = kNoBlock;
  bool isJumpTarget = false;

  int lead = 0;   ///< NOPs before the body.
  int length = 0; ///< The bundles of the body, including the NOPs after it.
  int trail = 0;  ///< NOPs after the exit, which a jump that is taken does not run.

  /// Every bundle but the trailing NOPs. A LOOP comes before the last bundle, its delay slot.
  std::vector<Row> rows;

  int size() const { return static_cast<int>(rows.size()) + trail; }
};

/// Returns the blocks in address order. They point into `function`, which gains a block for each
/// branch that needs a second jump. ScheduleGoal explains `spacing`.
std::deque<BundledBlock> bundle(Machine& machine, Function& function, int spacing);

} // namespace tw::tpc::mir
