// Reads the tiles of each unit, whole, from wherever the pieces say, and overwrites their padding.

#include "padding.h"
#include "walk.h"

#include <algorithm>

void kernel_main() {
  const auto walk = recordAt<Walk>(0);
  const uint32_t bytes = tileBytes(walk);
  Source source;
  forEachUnit(walk, [&](const Unit& unit) {
    cb_reserve_back(walk.buffer, walk.pagesPerUnit);
    const uint32_t block = get_write_ptr(walk.buffer);
    const uint32_t first = unit.left / kSide;
    const uint32_t count = tilesIn(unit.columns);
    source.forEachPiece(walk, [&] {
      const uint32_t origin = source.originOf(unit.band);
      const Axis& axis = source.columns();
      const uint32_t end = origin == Source::kOutside ? 0 : std::min(first + count, axis.end);
      for (uint32_t tile = std::max(first, axis.begin); tile < end; ++tile)
        noc_async_read(source.pages.address(origin + axis.steps(tile) * axis.stride),
                       block + (tile - first) * bytes, bytes);
    });
    noc_async_read_barrier();

    for (uint32_t i = 0; walk.padsTiles && i < count; ++i) {
      const uint32_t columns = std::min(unit.columns - i * kSide, kSide);
      if (unit.rows < kSide || columns < kSide)
        fillPadding(block + i * bytes, walk.elementBits, walk.isBlockFloat,
                    walk.transposes ? columns : unit.rows, walk.transposes ? unit.rows : columns,
                    walk.fill);
    }
    cb_push_back(walk.buffer, walk.pagesPerUnit);
  });
}
