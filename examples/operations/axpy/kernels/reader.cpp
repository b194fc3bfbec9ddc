// Reads this core's tiles of x and y.

#include "api/dataflow/dataflow_api.h"
#include "api/dataflow/dataflow_buffer.h"
#include "api/dataflow/noc.h"
#include "api/tensor/noc_traits.h"
#include "experimental/kernel_args.h"

// [reader]
void kernel_main() {
  const auto x = TensorAccessor(tensor::x);
  const auto y = TensorAccessor(tensor::y);
  DataflowBuffer x_tiles(dfb::x);
  DataflowBuffer y_tiles(dfb::y);
  const Noc noc;

  const uint32_t first = get_arg(args::first);
  for (uint32_t tile = first; tile < first + get_arg(args::count); ++tile) {
    x_tiles.reserve_back(1);
    y_tiles.reserve_back(1);
    noc.async_read(x, x_tiles, x_tiles.get_entry_size(), {.page_id = tile}, {});
    noc.async_read(y, y_tiles, y_tiles.get_entry_size(), {.page_id = tile}, {});
    noc.async_read_barrier();
    x_tiles.push_back(1);
    y_tiles.push_back(1);
  }
}
// [end]
