// Cuts an index space into boxes, and gives boxes to cores.
#pragma once

#include "tpc/isa/Clock.h"
#include "tpc/sim/Run.h"

#include <span>

namespace tw::tpc::sim {

/// A list of boxes, which may be too long to hold.
struct Cut {
  uint64_t count = 0;
  std::function<Box(uint64_t)> box;
};

/// Stops growing at the largest count.
uint64_t membersOf(const Coordinates& space);

/// The parts of each dimension, for at most this many boxes. The outer dimensions are cut first.
Coordinates partsFor(const Coordinates& space, uint64_t boxes);
/// The boxes come in the order of a nest of loops.
Cut cutInto(const Coordinates& space, Coordinates parts);
/// About `wanted` members, each a box. Along each dimension they lie side by side at the start, in
/// the middle and at the end, and they include at least the first two and the last two.
Cut sampleOf(const Coordinates& space, uint64_t wanted);

/// "member (3, 0)", "the box of size (8, 2) at (0, 2)".
std::string describe(const Box& box, const Coordinates& space);

/// Each box goes to the first core that is free. While the cores together ask for more bytes than
/// the memory gives, all slow down in proportion. Sets the boxes' cores, beginnings and waits for
/// bandwidth, and returns the cycle at which the last ends.
uint64_t giveToCores(std::span<BoxRun> boxes, const Clock& clock);

} // namespace tw::tpc::sim
