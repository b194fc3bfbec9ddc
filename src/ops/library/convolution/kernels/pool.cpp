// Folds the pages of a unit's taps into their maximum, or their scaled sum.

#include "arguments.h"
#include "formula/functions.h"
#include "gather/records.h"
#include "walk/store.h"

#include <algorithm>

using namespace pool_arguments;

namespace {

constexpr bool kAverages = get_compile_time_arg_val(0);

void fold(uint32_t taps, bool isFirst) {
  reconfig_data_format_srca(kTapsBuffer);
  copy_init(kTapsBuffer);
  if constexpr (kAverages)
    add_binary_tile_init();
  else
    binary_max_tile_init();
  for (uint32_t tap = 0; tap < taps; ++tap) {
    const bool begins = isFirst && tap == 0;
    copy_tile(kTapsBuffer, tap, !begins);
    if (!begins && kAverages)
      add_binary_tile(0, 1, 0);
    else if (!begins)
      binary_max_tile(0, 1, 0);
  }
}

void scale(const Plan& plan) {
  if (plan.scale != 0) {
    binop_with_scalar_tile_init();
    return mul_unary_tile(0, plan.scale);
  }
  cb_wait_front(kScalesBuffer, 1);
  reconfig_data_format_srca(kScalesBuffer);
  copy_init(kScalesBuffer);
  copy_tile(kScalesBuffer, 0, 1);
  cb_pop_front(kScalesBuffer, 1);
  mul_binary_tile_init();
  mul_binary_tile(0, 1, 0);
}

} // namespace

void kernel_main() {
  const auto plan = recordAt<Plan>(0);
  compute_kernel_hw_startup(kTapsBuffer, kResultBuffer);
  const auto end = get_arg_val<uint32_t>(1);
  for (auto unit = get_arg_val<uint32_t>(0); unit < end; ++unit) {
    tile_regs_acquire();
    for (uint32_t y = 0; y < plan.axes[0].kernel; ++y)
      for (uint32_t x = 0; x < plan.axes[1].kernel; x += plan.group) {
        cb_wait_front(kTapsBuffer, plan.group);
        fold(std::min(plan.group, plan.axes[1].kernel - x), x + y == 0);
        cb_pop_front(kTapsBuffer, plan.group);
      }
    if constexpr (kAverages)
      scale(plan);
    store(kResultBuffer);
  }
}
