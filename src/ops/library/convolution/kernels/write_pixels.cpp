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
    cb_wait_front(kResultBuffer, 1);
    uint32_t address = get_read_ptr(kResultBuffer);
    for (uint32_t pixel = unit.firstPixel; pixel < unit.endPixel; ++pixel) {
      noc_async_write(address, result.get_noc_addr(pixel, unit.firstChannel * kElementBytes),
                      unit.channels * kElementBytes);
      address += plan.pitch * kElementBytes;
    }
    noc_async_writes_flushed();
    cb_pop_front(kResultBuffer, 1);
  }
  noc_async_write_barrier();
}
