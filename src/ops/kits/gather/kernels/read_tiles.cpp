// Reads the tiles of each unit, whole, from wherever the pieces say, and overwrites their padding.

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
      const uint32_t origin = source.rowsFrom(unit.band, 1).origin;
      const Axis& axis = source.columns();
      const uint32_t end = origin == Source::kOutside ? 0 : std::min(first + count, axis.end);
      for (uint32_t tile = std::max(first, axis.begin), run = 0; tile < end; tile += run) {
        const uint32_t steps = axis.steps(tile);
        const uint32_t here = block + (tile - first) * bytes;
        run = std::min(end - tile, Source::runFrom(axis, tile, steps));
        source.pages.forEachPage(origin + steps * axis.stride, axis.stride, run, 0, bytes, here,
                                 bytes, ownTurn(), kRead);
      }
    });
    noc_async_read_barrier();
    if (const Padding padding(walk, unit, block); padding.exists()) {
      padding.startClearing();
      padding.fillRest();
      noc_async_read_barrier();
    }
    cb_push_back(walk.buffer, walk.pagesPerUnit);
  });
}
