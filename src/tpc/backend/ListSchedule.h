// Packs one block into bundles. It runs before allocation, to fix an order that the registers can
// hold, and again afterwards, for the bundles that are emitted.
#pragma once

#include "tpc/backend/Pressure.h"

#include <span>

namespace tw::tpc::mir {

/// An instruction in its bundle.
struct Timed {
  const Instr* instr = nullptr;
  Issue issue;
  Slot slot = Slot::Load;
  int cycle = 0;
};

/// Whether `second` breaks a latency or a distance rule at this many bundles after `first`. With
/// `isOverwritten`, something between them has replaced all that `first` wrote.
bool isTooClose(Machine& machine, const Timed& first, const Timed& second, int distance,
                bool isOverwritten = false);

struct ScheduleGoal {
  /// What may have run just before the block, at negative cycles.
  std::span<const Timed> before;
  /// If set, the order avoids having more values live than there are registers.
  const Pressure* pressure = nullptr;
  /// If not 0, instructions keep their order and are at least this far apart.
  int spacing = 0;
};

/// Returns the instructions in an order that preserves the block's meaning. An instruction that has
/// a `cycle` is not placed before that cycle.
std::vector<Timed> scheduleBlock(Machine& machine, const Function& function, const Block& block,
                                 const ScheduleGoal& goal);

} // namespace tw::tpc::mir
