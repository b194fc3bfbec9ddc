// Makes tiles whose column c of the tensor holds start + c * step, and whose padding is zero.

#include "walk/tiles.h"

#include <tt-metalium/constants.hpp>

namespace {

using namespace walk;

/// Of `start` and `step`: Float32, Int32 or UInt32.
constexpr DataFormat kFormat = DataFormat::NUMBER_FORMAT;
constexpr bool kRamps = get_compile_time_arg_val(0);

enum : uint8_t { kStart, kStep, kRows, kColumns };

void ramp(uint32_t firstColumn) {
  load<BroadcastType::ROW>(kGuides, kColumnIndex, 0);
  binop_with_scalar_tile_init();
  add_unary_tile_int32(0, firstColumn);
  if constexpr (kFormat == DataFormat::Float32)
    convert<DataFormat::Int32, kFormat>(0);
}

void constant(uint32_t slot, uint32_t argument) {
  fill_tile_init();
  if constexpr (kFormat == DataFormat::Float32)
    fill_tile_bitcast(slot, get_common_arg_val<uint32_t>(argument));
  else
    fill_tile_int<DataFormat::Int32>(slot, get_common_arg_val<uint32_t>(argument));
}

/// Slot 0 times slot 1, plus slot 2.
void multiplyAndAdd() {
  if constexpr (kFormat == DataFormat::Float32) {
    SFPU(mul_binary_tile, 0, 1, 0);
    SFPU(add_binary_tile, 0, 2, 0);
  } else {
    mul_int_tile_init<DataFormat::Int32>();
    mul_int_tile<DataFormat::Int32>(0, 1, 0);
    add_int_tile_init();
    add_int_tile<DataFormat::Int32>(0, 2, 0);
  }
}

} // namespace

void kernel_main() {
  using tt::constants::TILE_HEIGHT, tt::constants::TILE_WIDTH;
  const auto rows = get_common_arg_val<uint32_t>(kRows);
  const auto columns = get_common_arg_val<uint32_t>(kColumns);
  const uint32_t down = (rows + TILE_HEIGHT - 1) / TILE_HEIGHT;
  const uint32_t across = (columns + TILE_WIDTH - 1) / TILE_WIDTH;

  start(kGuides, kGuides);
  cb_wait_front(kGuides, kGuideCount);
  const auto last = get_arg_val<uint32_t>(1);
  for (auto tile = get_arg_val<uint32_t>(0); tile < last; ++tile) {
    const uint32_t row = tile / across % down * TILE_HEIGHT;
    const uint32_t column = tile % across * TILE_WIDTH;
    tile_regs_acquire();
    if constexpr (kRamps) {
      ramp(column);
      constant(1, kStep);
      constant(2, kStart);
      multiplyAndAdd();
    } else {
      constant(0, kStart);
    }
    if (columns - column < TILE_WIDTH)
      keepOnly<kRealColumns>(0, 0);
    if (rows - row < TILE_HEIGHT)
      keepOnly<kRealRows>(0, 0);
    storeResult<kFormat>();
  }
}
