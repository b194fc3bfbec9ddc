// x * cos + turned(x) * sin, where turning takes each pair (a, b) to (-b, a). See rotary.h.

#include "api/compute/bcast.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/matmul.h"
#include "gather/records.h"
#include "rotary.h"
#include "sections.h"

namespace {

using namespace attention;
using namespace rotary;

constexpr bool kByMatrix = static_cast<Turn>(get_compile_time_arg_val(0)) != Turn::Tiles;

/// Adds the product of a tile and a table's tile to a slot.
void multiply(const Plan& plan, uint32_t buffer, uint32_t tile, uint32_t table, uint32_t column,
              uint32_t slot) {
  reconfig_data_format(buffer, table);
  if (plan.spreadRow == kNone) {
    mul_init(buffer, table);
    mul_tiles(buffer, table, tile, column, slot);
  } else {
    mul_bcast_rows_init(buffer, table);
    mul_tiles_bcast_rows(buffer, table, tile, column, slot, plan.spreadRow);
  }
}

void rotateByMatrix(const Plan& plan) {
  reconfig_data_format<SrcOrder::Reverse>(kInput, kMatrix);
  matmul_init(kInput, kMatrix);
  send(kTurned, plan.width, plan.width, [](uint32_t done, uint32_t tiles) {
    for (uint32_t slot = 0; slot < tiles; ++slot)
      matmul_tiles(kInput, kMatrix, done + slot, 0, slot);
  });
  cb_wait_front(kTurned, plan.width);
  send(kResult, plan.width, plan.width, [&](uint32_t done, uint32_t tiles) {
    for (uint32_t slot = 0; slot < tiles; ++slot) {
      multiply(plan, kInput, done + slot, kCosines, done + slot, slot);
      multiply(plan, kTurned, done + slot, kSines, done + slot, slot);
    }
  });
  cb_pop_front(kTurned, plan.width);
}

/// The FPU can only add a product to DST, so the first half's differences are the SFPU's.
void rotateTiles(const Plan& plan) {
  const uint32_t half = plan.width / 2;
  const auto rotate = [&](uint32_t column) {
    multiply(plan, kInput, column, kCosines, column, 0);
    if (column >= half) {
      multiply(plan, kInput, column - half, kSines, column, 0);
      return;
    }
    multiply(plan, kInput, column + half, kSines, column, 1);
    sub_binary_tile_init();
    sub_binary_tile<DstRoundingMode::NearestEven>(0, 1, 0);
  };
  for (uint32_t column = 0; column < plan.width; ++column)
    send(kResult, 1, 1, [&](uint32_t, uint32_t) { rotate(column); });
}

} // namespace

void kernel_main() {
  const auto plan = recordAt<Plan>(0);
  const auto end = get_arg_val<uint32_t>(1);
  compute_kernel_hw_startup(kInput, kCosines, kResult);
  if constexpr (kByMatrix)
    cb_wait_front(kMatrix, 1);
  for (auto unit = get_arg_val<uint32_t>(0); unit < end; ++unit) {
    for (const Buffer buffer : {kInput, kCosines, kSines})
      cb_wait_front(buffer, plan.width);
    if constexpr (kByMatrix)
      rotateByMatrix(plan);
    else
      rotateTiles(plan);
    cb_pop_front(kInput, plan.width);
    if (unit + 1 == end || plan.tableRowOf(unit + 1) != plan.tableRowOf(unit))
      for (const Buffer table : {kCosines, kSines})
        cb_pop_front(table, plan.width);
  }
}
