// Reverses each row of a row-major tensor of 32-bit words. A core takes a run of rows, and reads
// the next one while it turns the current one round.

#include "api/dataflow/dataflow_api.h"

#include <algorithm>

void kernel_main() {
  constexpr uint32_t width = get_named_compile_time_arg_val("width");
  constexpr auto source_args = TensorAccessorArgs<0>();
  constexpr auto result_args = TensorAccessorArgs<source_args.next_compile_time_args_offset()>();
  const auto source = TensorAccessor(source_args, get_common_arg_val<uint32_t>(0));
  const auto result = TensorAccessor(result_args, get_common_arg_val<uint32_t>(1));
  const uint32_t first = get_arg_val<uint32_t>(0);
  const uint32_t end = get_arg_val<uint32_t>(1);

  const auto place = [&](uint32_t row) {
    return get_write_ptr(tt::CBIndex::c_0) + row % 2 * source.get_aligned_page_size();
  };
  noc_async_read_page(first, source, place(first));
  for (uint32_t row = first; row < end; ++row) {
    noc_async_read_barrier();
    noc_async_writes_flushed(); // The other place is free once the previous row has left it.
    if (row + 1 < end)
      noc_async_read_page(row + 1, source, place(row + 1));
    auto* words = reinterpret_cast<uint32_t*>(place(row));
    std::reverse(words, words + width);
    noc_async_write_page(row, result, place(row));
  }
  noc_async_write_barrier();
}
