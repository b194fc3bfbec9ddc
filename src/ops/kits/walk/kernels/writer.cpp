// Writes the result's tiles at this node's positions.

#include "pages.h"
#include "protocol.h"

namespace {

// The common runtime arguments.
enum : uint8_t { kAddress, kAxes };

} // namespace

void kernel_main() {
  using namespace walk;
  const auto result =
      TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(kAddress));
  const auto last = get_arg_val<uint32_t>(1);
  for (auto position = get_arg_val<uint32_t>(0); position < last; ++position) {
    cb_wait_front(kResult, 1);
    noc_async_write_page(pageAt(position, kAxes, 1, 0), result, get_read_ptr(kResult));
    noc_async_writes_flushed();
    cb_pop_front(kResult, 1);
  }
  noc_async_write_barrier();
}
