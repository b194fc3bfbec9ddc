// Folds the pages of a unit's taps into their maximum, or their scaled sum.

#include "arguments.h"
#include "formula/functions.h"
#include "gather/records.h"

#include <algorithm>

using namespace pool_arguments;

namespace {

constexpr bool kAverages = get_compile_time_arg_val(0);

// The first slots of DST hold a unit's pages, and the next is for what joins one of them.

void fold(uint32_t taps, uint32_t pages, bool isFirst) {
  reconfig_data_format_srca(kTapsBuffer);
  copy_init(kTapsBuffer);
  if constexpr (kAverages)
    add_binary_tile_init();
  else
    binary_max_tile_init();
  for (uint32_t tap = 0; tap < taps; ++tap)
    for (uint32_t page = 0; page < pages; ++page) {
      const bool begins = isFirst && tap == 0;
      copy_tile(kTapsBuffer, tap * pages + page, begins ? page : pages);
      if (!begins && kAverages)
        add_binary_tile(page, pages, page);
      else if (!begins)
        binary_max_tile(page, pages, page);
    }
}

void scale(const Plan& plan) {
  const uint32_t pages = plan.unitPages;
  if (plan.scale != 0) {
    binop_with_scalar_tile_init();
    for (uint32_t page = 0; page < pages; ++page)
      mul_unary_tile(page, plan.scale);
    return;
  }
  cb_wait_front(kScalesBuffer, pages);
  reconfig_data_format_srca(kScalesBuffer);
  copy_init(kScalesBuffer);
  mul_binary_tile_init();
  for (uint32_t page = 0; page < pages; ++page) {
    copy_tile(kScalesBuffer, page, pages);
    mul_binary_tile(page, pages, page);
  }
  cb_pop_front(kScalesBuffer, pages);
}

} // namespace

void kernel_main() {
  const auto plan = recordAt<Plan>(0);
  const uint32_t pages = plan.unitPages;
  compute_kernel_hw_startup(kTapsBuffer, kResultBuffer);
  const auto end = get_arg_val<uint32_t>(1);
  for (auto unit = get_arg_val<uint32_t>(0); unit < end; ++unit) {
    tile_regs_acquire();
    for (uint32_t y = 0; y < plan.axes[0].kernel; ++y)
      for (uint32_t x = 0; x < plan.axes[1].kernel; x += plan.group) {
        cb_wait_front(kTapsBuffer, plan.group * pages);
        fold(std::min(plan.group, plan.axes[1].kernel - x), pages, x + y == 0);
        cb_pop_front(kTapsBuffer, plan.group * pages);
      }
    if constexpr (kAverages)
      scale(plan);
    tile_regs_commit();
    cb_reserve_back(kResultBuffer, pages);
    tile_regs_wait();
    pack_block(0, kResultBuffer, pages);
    tile_regs_release();
    cb_push_back(kResultBuffer, pages);
  }
}
