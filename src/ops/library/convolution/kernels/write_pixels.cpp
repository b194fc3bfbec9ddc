// Writes the pixels of each unit to their rows of the result.

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"
#include "gather/records.h"

using namespace pool_arguments;

constexpr uint32_t kElementBytes = get_tile_size(kResultBuffer) / kPageElements;

void kernel_main() {
  const auto result = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0));
  const auto plan = recordAt<Plan>(1);
  const auto end = get_arg_val<uint32_t>(1);
  for (auto index = get_arg_val<uint32_t>(0); index < end; ++index) {
    const Unit unit(plan, index);
    cb_wait_front(kResultBuffer, plan.unitPages);
    const uint32_t pages = get_read_ptr(kResultBuffer);
    unit.forEachRow(plan, [&](uint32_t row, uint32_t begin, uint32_t end, uint32_t first) {
      forEachColumn(plan, begin, end, first, [&](uint32_t x, uint32_t slot) {
        noc_async_write(
            pages + slot * plan.pitch * kElementBytes,
            result.get_noc_addr(row * plan.axes[1].result + x, unit.firstChannel * kElementBytes),
            unit.channels * kElementBytes);
        return 1;
      });
    });
    noc_async_writes_flushed();
    cb_pop_front(kResultBuffer, plan.unitPages);
  }
  noc_async_write_barrier();
}
