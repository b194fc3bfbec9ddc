// Live ranges, as segments of one numbering that runs through all blocks. A variable is a value or
// a spill slot, and may have several definitions.
#pragma once

#include "tpc/backend/Cfg.h"

namespace tw::tpc::mir {

/// Each instruction, and each block's exit, has two positions: it reads at the first and writes at
/// the second.
using Position = uint32_t;

struct Segment {
  Position start, end; ///< The end is not part of it.
};

class Liveness {
public:
  /// The function must have no phis.
  static Liveness ofValues(const Function& function, const Cfg& cfg);
  static Liveness ofSpillSlots(const Function& function, const Cfg& cfg);

  Position readPosition(BlockId block, size_t index) const {
    return blockStart[block] + 2 * static_cast<Position>(index);
  }

  /// Each variable's segments, sorted and disjoint.
  std::vector<std::vector<Segment>> segments;
  std::vector<std::vector<uint32_t>> liveIn, liveOut; ///< Indexed by block.

private:
  struct Event {
    Position position; ///< Odd for a write.
    BlockId block;
  };

  Liveness(const Function& function, const Cfg& cfg, size_t variables);
  void solve(const Cfg& cfg);

  std::vector<BlockId> order;
  std::vector<Position> blockStart, blockEnd;
  std::vector<std::vector<Event>> events;
};

} // namespace tw::tpc::mir
