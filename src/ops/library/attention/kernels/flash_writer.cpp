// Writes the results of flash attention. In a decode step, jobs share tiles and write only their
// own rows. See flash.h.

#include "flash.h"
#include "tiles.h"

using namespace attention;
using namespace flash;

void kernel_main() {
  constexpr bool kSharesTiles = (get_compile_time_arg_val(0) & kDecodes) != 0;
  const auto result = tensorAt<0, 1>();
  const auto plan = recordAt<Plan>(1);
  const auto member = recordAt<Member, false>(0);
  const uint32_t width = tilesFor(plan.width);
  const uint32_t height = tilesFor(plan.queries);
  const uint32_t bytes = get_tile_size(kResult);
  for (uint32_t round = 0; member.part == 0 && member.jobAt(plan, round) < plan.jobs; ++round) {
    const Job job(plan, member.jobAt(plan, round), kSharesTiles);
    for (uint32_t row = job.firstTile(); row < tilesFor(job.endRow); ++row) {
      const uint32_t page =
          width * (plan.joinsHeads != 0 ? (job.user * height + row) * plan.heads + job.head
                                        : job.matrix * height + row);
      const uint32_t first = elementsIn(row, job.firstRow);
      const uint32_t count = elementsIn(row, job.endRow) - first;
      cb_wait_front(kResult, width);
      for (uint32_t i = 0, tile = get_read_ptr(kResult); i < width; ++i, tile += bytes) {
        if (count == elementsIn(row, plan.queries))
          noc_async_write_page(page + i, result, tile);
        else
          writeRows(tile, bytes, first, result.get_noc_addr(page + i), first, count);
      }
      noc_async_writes_flushed();
      cb_pop_front(kResult, width);
    }
  }
  noc_async_write_barrier();
}
