// Writes the outcome of a keeper's steps to the result on its own chip.

#include "api/dataflow/dataflow_api.h"
#include "steps.h"

using namespace exchange;

constexpr uint32_t kBuffer = get_compile_time_arg_val(0);

void kernel_main() {
  const auto result = TensorAccessor(TensorAccessorArgs<1>(), get_common_arg_val<uint32_t>(0));
  const auto pages = recordAt<Pages>(1);
  forEachStep([&](const Step& step) {
    Cursor cursor(pages, step.target, step.firstPiece);
    forEachBatch(step, pages.batch, [&](uint32_t count) {
      cb_wait_front(kBuffer, pages.batch);
      for (uint32_t from = get_read_ptr(kBuffer); count != 0; --count, from += pages.pieceBytes) {
        noc_async_write(from, result.get_noc_addr(cursor.page, cursor.offset), cursor.bytes());
        cursor.advance();
      }
      noc_async_writes_flushed();
      cb_pop_front(kBuffer, pages.batch);
    });
  });
  noc_async_write_barrier();
}
