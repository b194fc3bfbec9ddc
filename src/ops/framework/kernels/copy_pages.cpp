// One end of a copy through a circular buffer. A node has a range of pieces, which are pages or
// parts of long ones, and passes them on in batches.

#include "api/dataflow/dataflow_api.h"

#include <algorithm>

constexpr bool kReads = get_compile_time_arg_val(0);
constexpr uint32_t kBatches = 0;

void kernel_main() {
  const auto tensor = TensorAccessor(TensorAccessorArgs<1>(), get_common_arg_val<uint32_t>(0));
  const auto pageBytes = get_common_arg_val<uint32_t>(1);
  const auto pieceBytes = get_common_arg_val<uint32_t>(2);
  const auto batch = get_common_arg_val<uint32_t>(3);
  const auto first = get_arg_val<uint32_t>(0);
  const uint32_t piecesPerPage = (pageBytes - 1) / pieceBytes + 1;
  uint32_t page = first / piecesPerPage;
  uint32_t offset = first % piecesPerPage * pieceBytes;

  for (uint32_t left = get_arg_val<uint32_t>(1) - first; left != 0;) {
    kReads ? cb_reserve_back(kBatches, 1) : cb_wait_front(kBatches, 1);
    uint32_t here = kReads ? get_write_ptr(kBatches) : get_read_ptr(kBatches);
    for (uint32_t count = std::min(batch, left); count != 0; --count, --left, here += pieceBytes) {
      const uint64_t there = tensor.get_noc_addr(page, offset);
      const uint32_t bytes = std::min(pieceBytes, pageBytes - offset);
      kReads ? noc_async_read(there, here, bytes) : noc_async_write(here, there, bytes);
      offset += bytes;
      if (offset == pageBytes) {
        offset = 0;
        ++page;
      }
    }
    kReads ? noc_async_read_barrier() : noc_async_writes_flushed();
    kReads ? cb_push_back(kBatches, 1) : cb_pop_front(kBatches, 1);
  }
  if constexpr (!kReads)
    noc_async_write_barrier();
}
