// Copies a part of each of this core's shards straight from, or to, the same pages of another
// tensor.

#include "api/dataflow/dataflow_api.h"

constexpr bool kReads = get_compile_time_arg_val(0);

enum : uint8_t { kLocal, kRemote, kPageBytes, kShardStep, kFirstPage, kEndPage };

void kernel_main() {
  constexpr auto kLocalArgs = TensorAccessorArgs<1>();
  constexpr auto kRemoteArgs = TensorAccessorArgs<kLocalArgs.next_compile_time_args_offset()>();
  const auto local = TensorAccessor(kLocalArgs, get_common_arg_val<uint32_t>(kLocal));
  const auto remote = TensorAccessor(kRemoteArgs, get_common_arg_val<uint32_t>(kRemote));
  const auto bytes = get_common_arg_val<uint32_t>(kPageBytes);
  const auto step = get_common_arg_val<uint32_t>(kShardStep);
  const auto first = get_common_arg_val<uint32_t>(kFirstPage);
  const auto last = get_common_arg_val<uint32_t>(kEndPage);

  const auto end = get_arg_val<uint32_t>(1);
  for (auto shard = get_arg_val<uint32_t>(0); shard < end; shard += step) {
    for (const auto& page : local.shard_pages(shard, first, last)) {
      const auto here = static_cast<uint32_t>(page.noc_addr());
      const uint64_t there = remote.get_noc_addr(page.page_id());
      kReads ? noc_async_read(there, here, bytes) : noc_async_write(here, there, bytes);
    }
  }
  kReads ? noc_async_read_barrier() : noc_async_write_barrier();
}
