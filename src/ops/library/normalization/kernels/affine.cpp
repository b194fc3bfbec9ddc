// Multiplies each column of this member's lines by a factor and adds an offset, in float32. A line
// runs down the columns, and has one row of each.

#include "lines/part.h"

#ifdef TRISC_MATH
/// Slot 1 has the factors, and slot 2 the offsets. Their rows are all alike.
inline void scaleAndShift() {
  using namespace lines::vectors;
#pragma GCC unroll 4
  for (int quarter = 0; quarter < 4; ++quarter) {
    const vFloat factor = dst_reg[kInSlot + at(0, quarter)];
    const vFloat offset = dst_reg[2 * kInSlot + at(0, quarter)];
#pragma GCC unroll 8
    for (int group = 0; group < kGroups; ++group)
      dst_reg[at(group, quarter)] = vFloat(dst_reg[at(group, quarter)]) * factor + offset;
  }
}
#endif

void kernel_main() {
  using namespace lines;
  constexpr uint32_t kCoefficients = 1;
  const Part part;
  walk::start(kInput, kInput);
  for (uint32_t line = part.member.firstLine; line < part.member.endLine; ++line) {
    cb_wait_front(kCoefficients, 2);
    for (uint32_t tile = 0; tile < part.member.count; ++tile) {
      tile_regs_acquire();
      part.take(kInput, tile, 0);
      load<BroadcastType::ROW>(kCoefficients, 0, 1);
      load<BroadcastType::ROW>(kCoefficients, 1, 2);
      ON_VECTORS(0, scaleAndShift);
      storeResult();
    }
    cb_pop_front(kCoefficients, 2);
  }
}
