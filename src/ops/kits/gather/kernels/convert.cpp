// Passes each unit through DST, to tilize, untilize, transpose or reformat it.

#include "api/compute/common.h"
#include "api/compute/pack_untilize.h"
#include "api/compute/tile_move_copy.h"
#include "api/compute/tilize.h"
#include "api/compute/transpose.h"

#include "arguments.h"

#include <algorithm>

using gather_arguments::kConvertedBuffer, gather_arguments::kReadBuffer;

constexpr bool kTilizes = get_compile_time_arg_val(0);
constexpr bool kTransposes = get_compile_time_arg_val(1);
/// The tiles in a unit if it is untilized, and otherwise 0. Only that needs them at compile time.
constexpr uint32_t kUntilized = get_compile_time_arg_val(2);
constexpr uint32_t kWidth = std::max<uint32_t>(kUntilized, 1);

void kernel_main() {
  const auto tiles = get_common_arg_val<uint32_t>(0);
  compute_kernel_hw_startup(kReadBuffer, kConvertedBuffer);
  if constexpr (kTilizes)
    tilize_init(kReadBuffer, tiles, kConvertedBuffer);
  else if constexpr (kTransposes)
    transpose_init(kReadBuffer);
  else
    copy_init(kReadBuffer);
  if constexpr (kUntilized != 0)
    pack_untilize_dest_init<kWidth>(kConvertedBuffer);

  const auto end = get_arg_val<uint32_t>(1);
  for (auto unit = get_arg_val<uint32_t>(0); unit < end; ++unit) {
    cb_wait_front(kReadBuffer, tiles);
    cb_reserve_back(kConvertedBuffer, tiles);
    if constexpr (kTilizes) {
      tilize_block(kReadBuffer, tiles, kConvertedBuffer);
    } else {
      tile_regs_acquire();
      for (uint32_t i = 0; i < tiles; ++i) {
        if constexpr (kTransposes)
          transpose_tile(kReadBuffer, i, i);
        else
          copy_tile(kReadBuffer, i, i);
      }
      tile_regs_commit();
      tile_regs_wait();
      if constexpr (kUntilized != 0)
        pack_untilize_dest<kWidth>(kConvertedBuffer);
      else
        pack_block(0, kConvertedBuffer, tiles);
      tile_regs_release();
    }
    cb_pop_front(kReadBuffer, tiles);
    cb_push_back(kConvertedBuffer, tiles);
  }

  if constexpr (kTilizes)
    tilize_uninit(kReadBuffer, kConvertedBuffer);
  if constexpr (kUntilized != 0)
    pack_untilize_uninit(kConvertedBuffer);
}
