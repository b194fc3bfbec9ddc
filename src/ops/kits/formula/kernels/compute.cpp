// Evaluates a formula on each of this node's tiles. See ../Code.h.

#include "functions.h"
#include "walk/tiles.h"

#define LOAD_A(slot) load<BroadcastType::SPREAD_A>(0, 0, slot)
#define LOAD_B(slot) load<BroadcastType::SPREAD_B>(1, 0, slot)
#define LOAD_C(slot) load<BroadcastType::SPREAD_C>(2, 0, slot)

namespace {

using namespace walk;

constexpr uint32_t kOperands = get_compile_time_arg_val(0);
constexpr bool kClearsPadding = get_compile_time_arg_val(1);

enum : uint8_t { kTilesAcross, kWords };

template <uint32_t Index>
uint32_t word() {
  return get_common_arg_val<uint32_t>(kWords + Index);
}

} // namespace

void kernel_main() {
  start(0, kOperands > 1 ? 1 : 0);
  SETUP
  if constexpr (kClearsPadding)
    cb_wait_front(kGuides, kGuideCount);
  const auto across = get_common_arg_val<uint32_t>(kTilesAcross);
  const auto last = get_arg_val<uint32_t>(1);
  for (auto tile = get_arg_val<uint32_t>(0); tile < last; ++tile) {
    for (uint32_t operand = 0; operand < kOperands; ++operand)
      cb_wait_front(operand, 1);
    constexpr uint32_t slot = 0;
    tile_regs_acquire();
    FORMULA
    if (kClearsPadding && (tile + 1) % across == 0)
      keepOnly<kRealColumns>(slot, 0);
    store(kResult);
    for (uint32_t operand = 0; operand < kOperands; ++operand)
      cb_pop_front(operand, 1);
  }
}
