// Reads a block of tiles from DRAM, with a barrier after every BATCH of them. It pauses wherever
// the chip's NoC tracing records an event.
// Runtime arguments: the tensor's address, and the block's first page.

#include "api/dataflow/dataflow_api.h"

void kernel_main() {
  riscv_wait(TRACE_START);
  const auto tensor = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), 2048);
  const uint32_t first = get_arg_val<uint32_t>(1);
  const uint32_t local = get_write_ptr(0);
  for (uint32_t i = 0; i < ROWS * COLUMNS; ++i) {
    riscv_wait(TRACE_EVENT);
    noc_async_read_page(first + i / COLUMNS * ROW_STRIDE + i % COLUMNS, tensor, local + i * 2048);
    if ((i + 1) % BATCH == 0 || i + 1 == ROWS * COLUMNS) {
      riscv_wait(TRACE_EVENT);
      noc_async_read_barrier();
    }
  }
}
