// Feeds a compute kernel from DRAM: blocks for buffers 0 and 1 in turn, until each has its number.
// Runtime argument: the tensor's address.

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  const uint32_t bytes = get_tile_size(0);
  const auto tensor = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), bytes);
  uint32_t page = 0;
  const auto readBlock = [&](uint32_t cb, uint32_t tiles) {
    cb_reserve_back(cb, tiles);
    const uint32_t block = get_write_ptr(cb);
    for (uint32_t tile = 0; tile < tiles; ++tile)
      noc_async_read_page(page++, tensor, block + tile * bytes);
    noc_async_read_barrier();
    cb_push_back(cb, tiles);
  };
  for (int32_t turn = 0; turn < BLOCKS_0 || turn < BLOCKS_1; ++turn) {
    if (turn < BLOCKS_0)
      readBlock(0, TILES_0);
    if (turn < BLOCKS_1)
      readBlock(1, TILES_1);
  }
}
