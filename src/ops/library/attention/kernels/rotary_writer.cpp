// Writes the rotated rows. See rotary.h.

#include "rotary.h"
#include "tiles.h"

using namespace attention;
using namespace rotary;

void kernel_main() {
  const auto result = tensorAt<0, 0>();
  const auto plan = recordAt<Plan>(1);
  for (auto unit = get_arg_val<uint32_t>(0); unit < get_arg_val<uint32_t>(1); ++unit) {
    const uint32_t page = plan.inputRowOf(unit) * plan.width;
    const uint32_t address = get_read_ptr(kResult);
    for (uint32_t i = 0; i < plan.width; ++i) {
      cb_wait_front(kResult, i + 1);
      noc_async_write_page(page + i, result, address + i * get_tile_size(kResult));
    }
    noc_async_writes_flushed();
    cb_pop_front(kResult, plan.width);
  }
  noc_async_write_barrier();
}
