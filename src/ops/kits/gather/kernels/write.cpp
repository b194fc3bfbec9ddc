// Writes each unit to the output, as tiles or as parts of rows.

#include "walk.h"

void kernel_main() {
  const auto walk = recordAt<Walk>(0);
  const Pages output(walk.tensor);
  const uint32_t bytes = walk.padsTiles ? tileBytes(walk) : walk.elementBits / 8;
  forEachUnit(walk, [&](const Unit& unit) {
    cb_wait_front(walk.buffer, walk.pagesPerUnit);
    const uint32_t block = get_read_ptr(walk.buffer);
    if (walk.padsTiles) {
      const uint32_t first = unit.band * tilesIn(walk.width) + unit.left / kSide;
      for (uint32_t i = 0; i < tilesIn(unit.columns); ++i)
        noc_async_write(block + i * bytes, output.address(first + i), bytes);
    } else {
      for (uint32_t row = 0; row < unit.rows; ++row)
        noc_async_write(block + row * walk.unitColumns * bytes,
                        output.address(unit.firstRow + row, unit.left * bytes),
                        unit.columns * bytes);
    }
    noc_async_writes_flushed();
    cb_pop_front(walk.buffer, walk.pagesPerUnit);
  });
  noc_async_write_barrier();
}
