// Reads the pages of each step, and the partial sums for them once a neighbour says that they have
// come. A keeper then waits for all that other chips write to the result.

#include "api/dataflow/dataflow_api.h"
#include "steps.h"

using namespace exchange;

constexpr auto kSourceArguments = TensorAccessorArgs<0>();
constexpr auto kInboxArguments =
    TensorAccessorArgs<kSourceArguments.next_compile_time_args_offset()>();

namespace {

template <typename Accessor>
void readBatch(const Accessor& tensor, const Pages& pages, Cursor& cursor, uint32_t buffer,
               uint32_t count) {
  cb_reserve_back(buffer, pages.batch);
  for (uint32_t to = get_write_ptr(buffer); count != 0; --count, to += pages.pieceBytes) {
    noc_async_read(tensor.get_noc_addr(cursor.page, cursor.offset), to, cursor.bytes());
    cursor.advance();
  }
}

} // namespace

void kernel_main() {
  const auto source = TensorAccessor(kSourceArguments, get_common_arg_val<uint32_t>(0));
  const auto inbox = TensorAccessor(kInboxArguments, get_common_arg_val<uint32_t>(1));
  const auto own = recordAt<Pages>(2);
  const auto partial = recordAt<Pages>(2 + kWordsOf<Pages>);
  uint32_t heard[kWays] = {};

  forEachStep([&](const Step& step) {
    Cursor cursor(own, step.source, step.firstPiece);
    Cursor sums[] = {{partial, step.partials[kForward] - 1, step.firstPiece},
                     {partial, step.partials[kBackward] - 1, step.firstPiece}};
    forEachBatch(step, own.batch, [&](uint32_t count) {
      readBatch(source, own, cursor, kOwn, count);
      for (uint32_t way = 0; way < kWays; ++way) {
        if (step.partials[way] == 0)
          continue;
        noc_semaphore_wait_min(semaphoreAt(own, arrivals(way)), ++heard[way]);
        readBatch(inbox, partial, sums[way], kPartial + way, count);
      }
      noc_async_read_barrier();
      cb_push_back(kOwn, own.batch);
      for (uint32_t way = 0; way < kWays; ++way)
        if (step.partials[way] != 0)
          cb_push_back(kPartial + way, own.batch);
    });
  });

  const auto duties = recordAt<Duties, false>(0);
  for (uint32_t way = 0; way < kWays; ++way) {
    if (const uint32_t all = heard[way] + duties.finals[way]) {
      noc_semaphore_wait_min(semaphoreAt(own, arrivals(way)), all);
      noc_semaphore_set(semaphoreAt(own, arrivals(way)), 0);
    }
  }
}
