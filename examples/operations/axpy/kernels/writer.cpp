// Writes this core's tiles of the result.

#include "api/dataflow/dataflow_api.h"
#include "api/dataflow/dataflow_buffer.h"
#include "api/dataflow/noc.h"
#include "api/tensor/noc_traits.h"
#include "experimental/kernel_args.h"

void kernel_main() {
  const auto out = TensorAccessor(tensor::out);
  DataflowBuffer tiles(dfb::out);
  const Noc noc;

  const uint32_t first = get_arg(args::first);
  for (uint32_t tile = first; tile < first + get_arg(args::count); ++tile) {
    tiles.wait_front(1);
    noc.async_write(tiles, out, tiles.get_entry_size(), {}, {.page_id = tile});
    noc.async_write_barrier();
    tiles.pop_front(1);
  }
}
