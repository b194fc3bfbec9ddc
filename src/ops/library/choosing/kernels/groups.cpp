// The reader brings whole tiles to groups_compute.cpp, two at a time, and the writer takes its
// results.

#include "worker.h"

namespace {

using namespace choosing;

constexpr bool kDescending = get_compile_time_arg_val(1);
enum Tensor : uint8_t { kInput, kBest, kTensors };
constexpr uint32_t kFace = 256;
constexpr uint32_t kFaceBytes = kFace * sizeof(uint16_t);

void padColumns(uint16_t* tile, uint32_t from) {
  for (uint32_t column = from; column < kGroup; ++column)
    for (uint32_t row = 0; row < 32; ++row)
      tile[(row / 16 * 2 + column / 16) * kFace + row % 16 * 16 + column % 16] =
          worstOf(kDescending);
}

} // namespace

void kernel_main() {
  const auto plan = recordAt<GroupSearch>(kTensors);
  const uint32_t groups = plan.input.tileColumns();
  const auto input = accessorOf<kInput>();
  const auto best = accessorOf<kBest>();
  const auto read = [&](uint32_t job) {
    const uint32_t first = plan.firstOf(job);
    const uint32_t start = job / plan.jobsInRow() * groups + first;
    for (uint32_t turn = 0, all = plan.countOf(job); turn < all; turn += 2) {
      const uint32_t count = std::min<uint32_t>(2, all - turn);
      const uint32_t group = GroupSearch::groupAt(job, all, turn);
      for (uint32_t i = 0; i < count; ++i) {
        cb_reserve_back(kRaw + i, 1);
        noc_async_read_page(start + group + i, input, get_write_ptr(kRaw + i));
      }
      awaitReads();
      if (first + group + count == groups)
        padColumns(reinterpret_cast<uint16_t*>(get_write_ptr(kRaw + count - 1)),
                   plan.input.width - (groups - 1) * kGroup);
      fence();
      for (uint32_t i = 0; i < count; ++i)
        cb_push_back(kRaw + i, 1);
    }
  };
  const auto write = [&](uint32_t job) {
    const uint32_t first = plan.firstOf(job);
    const uint32_t page = job / plan.jobsInRow() * ((groups + 31) / 32) + first / 32;
    cb_wait_front(kSorted, 1);
    for (uint32_t face = 0; face < 4; face += 2)
      noc_async_write(get_read_ptr(kSorted) + face * kFaceBytes,
                      best.get_noc_addr(page, (face + first / 16 % 2) * kFaceBytes), kFaceBytes);
    noc_async_writes_flushed();
    cb_pop_front(kSorted, 1);
  };
  const auto end = get_arg_val<uint32_t>(1);
  for (auto job = get_arg_val<uint32_t>(0); job < end; ++job) {
    if constexpr (kWorker == 0)
      read(job);
    else
      write(job);
  }
  noc_async_write_barrier();
}
