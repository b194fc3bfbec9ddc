// Adds the partial sums that have come to a step's own tiles. Sums in 16 bits are the FPU's, and
// those in 32 bits the SFPU's, since the FPU would round its operands.

#include "api/compute/eltwise_binary.h"
#include "steps.h"
#include "walk/tiles.h"

using namespace exchange;

constexpr uint32_t kOutcome = get_compile_time_arg_val(0);
constexpr uint32_t kBatch = get_compile_time_arg_val(1);
constexpr DataFormat kSums = DataFormat::NUMBER_FORMAT;
constexpr bool kIsWide = DST_ACCUM_MODE;

namespace {

void addWide(uint32_t buffer, uint32_t tile) {
  walk::load(buffer, tile, 1);
  if constexpr (kSums == DataFormat::Float32) {
    SFPU(add_binary_tile, 0, 1, 0);
  } else {
    add_int_tile_init();
    add_int_tile<DataFormat::Int32>(0, 1, 0);
  }
}

/// `first` and `second` are buffers of partial sums, or `kOwn` for none.
void sum(uint32_t first, uint32_t second, uint32_t tile) {
  if (kIsWide || first == kOwn) {
    walk::load(kOwn, tile, 0);
  } else {
    add_init(kOwn, first);
    add_tiles(kOwn, first, tile, tile, 0);
  }
  if constexpr (kIsWide) {
    for (const uint32_t buffer : {first, second})
      if (buffer != kOwn)
        addWide(buffer, tile);
    if constexpr (kSums != DataFormat::RESULT_FORMAT)
      walk::convert<kSums, DataFormat::RESULT_FORMAT>(0);
  } else if (second != kOwn) {
    add_reuse_dest_init<EltwiseBinaryReuseDestType::DEST_TO_SRCA>(second);
    add_reuse_dest_tiles<EltwiseBinaryReuseDestType::DEST_TO_SRCA>(second, tile, 0);
  }
}

} // namespace

void kernel_main() {
  compute_kernel_hw_startup(kOwn, kOwn, kOutcome);
  forEachStep([&](const Step& step) {
    uint32_t buffers[1 + kWays] = {kOwn, kOwn, kOwn};
    uint32_t terms = 1;
    for (uint32_t way = 0; way < kWays; ++way)
      if (step.partials[way] != 0)
        buffers[terms++] = kPartial + way;
    forEachBatch(step, kBatch, [&](uint32_t count) {
      for (uint32_t i = 0; i < terms; ++i)
        cb_wait_front(buffers[i], kBatch);
      cb_reserve_back(kOutcome, kBatch);
      for (uint32_t tile = 0; tile < count; ++tile) {
        tile_regs_acquire();
        sum(buffers[1], buffers[2], tile);
        tile_regs_commit();
        tile_regs_wait();
        pack_tile(0, kOutcome);
        tile_regs_release();
      }
      cb_push_back(kOutcome, kBatch);
      for (uint32_t i = 0; i < terms; ++i)
        cb_pop_front(buffers[i], kBatch);
    });
  });
}
