// From allocated blocks to bundles that keep every rule along every path.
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
  BlockId label = kNoBlock; ///< Where the jump goes, or where the LOOP's body has ended.
  bool isJumpTarget = false;

  int lead = 0;   ///< NOPs before the body.
  int length = 0; ///< Of the body, with the NOPs after it.
  int trail = 0;  ///< NOPs after the exit, which a jump that is taken does not run.

  /// All of it but the trail. A LOOP stands before the last bundle, which is its delay slot.
  std::vector<Row> rows;

  int size() const { return static_cast<int>(rows.size()) + trail; }
};

/// The blocks in the order of their addresses. They point into `function`, which gets a block for
/// each branch that needs a second jump. With `spacing`, see ScheduleGoal.
std::deque<BundledBlock> bundle(Machine& machine, Function& function, int spacing);

} // namespace tw::tpc::mir
