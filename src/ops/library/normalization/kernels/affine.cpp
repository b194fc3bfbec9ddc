// Multiplies each column of this member's lines by a factor and adds an offset, in float32. A line
// runs down the columns, and has one row of each.

#include "lines/part.h"

void kernel_main() {
  using namespace lines;
  constexpr uint32_t kFactors = 1;
  constexpr uint32_t kOffsets = 2;
  const Part part;
  walk::start(kInput, kInput);
  for (uint32_t line = part.member.firstLine; line < part.member.endLine; ++line) {
    cb_wait_front(kFactors, 1);
    cb_wait_front(kOffsets, 1);
    for (uint32_t tile = 0; tile < part.member.count; ++tile) {
      tile_regs_acquire();
      part.take(kInput, tile, 0);
      load<BroadcastType::ROW>(kFactors, 0, 1);
      load<BroadcastType::ROW>(kOffsets, 0, 2);
      SFPU(mul_binary_tile, 0, 1, 0);
      SFPU(add_binary_tile, 0, 2, 0);
      storeResult();
    }
    cb_pop_front(kFactors, 1);
    cb_pop_front(kOffsets, 1);
  }
}
