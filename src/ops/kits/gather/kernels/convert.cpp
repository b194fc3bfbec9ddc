// Passes each unit through DST, to tilize, untilize, transpose or reformat it.

#include "api/compute/common.h"
#include "api/compute/pack_untilize.h"
#include "api/compute/tile_move_copy.h"
#include "api/compute/tilize.h"
#include "api/compute/transpose.h"

#include "arguments.h"

#include <algorithm>

using namespace gather_arguments;

namespace {

constexpr bool kTilizes = get_compile_time_arg_val(0);
constexpr bool kTransposes = get_compile_time_arg_val(1);
/// The tiles in a unit if it is untilized, and otherwise 0. Only that needs them at compile time.
constexpr uint32_t kUntilized = get_compile_time_arg_val(2);
constexpr uint32_t kWidth = std::max<uint32_t>(kUntilized, 1);

/// Rows that are to be transposed take two steps, each of which sets the engines up anew.
constexpr bool kTwoSteps = kTilizes && kTransposes;
constexpr uint32_t kTiles = kTwoSteps ? kTilizedBuffer : kReadBuffer;

void tilize(uint32_t tiles, uint32_t to) {
  cb_wait_front(kReadBuffer, tiles);
  cb_reserve_back(to, tiles);
  tilize_block(kReadBuffer, tiles, to);
  cb_pop_front(kReadBuffer, tiles);
  cb_push_back(to, tiles);
}

void copyOrTranspose(uint32_t tiles) {
  cb_wait_front(kTiles, tiles);
  cb_reserve_back(kConvertedBuffer, tiles);
  tile_regs_acquire();
  for (uint32_t i = 0; i < tiles; ++i) {
    if constexpr (kTransposes)
      transpose_tile(kTiles, i, i);
    else
      copy_tile(kTiles, i, i);
  }
  tile_regs_commit();
  tile_regs_wait();
  if constexpr (kUntilized != 0)
    pack_untilize_dest<kWidth>(kConvertedBuffer);
  else
    pack_block(0, kConvertedBuffer, tiles);
  tile_regs_release();
  cb_pop_front(kTiles, tiles);
  cb_push_back(kConvertedBuffer, tiles);
}

void tilizeAndTranspose(uint32_t tiles) {
  pack_reconfig_data_format(kTiles);
  tilize_init(kReadBuffer, tiles, kTiles);
  tilize(tiles, kTiles);
  tilize_uninit(kReadBuffer, kTiles);
  pack_reconfig_data_format(kConvertedBuffer);
  transpose_init(kTiles);
  copyOrTranspose(tiles);
}

} // namespace

void kernel_main() {
  const auto tiles = get_common_arg_val<uint32_t>(0);
  compute_kernel_hw_startup(kReadBuffer, kConvertedBuffer);
  if constexpr (kTilizes && !kTransposes)
    tilize_init(kReadBuffer, tiles, kConvertedBuffer);
  else if constexpr (kTransposes && !kTilizes)
    transpose_init(kReadBuffer);
  else if constexpr (!kTwoSteps)
    copy_init(kReadBuffer);
  if constexpr (kUntilized != 0)
    pack_untilize_dest_init<kWidth>(kConvertedBuffer);

  const auto end = get_arg_val<uint32_t>(1);
  for (auto unit = get_arg_val<uint32_t>(0); unit < end; ++unit) {
    if constexpr (kTwoSteps)
      tilizeAndTranspose(tiles);
    else if constexpr (kTilizes)
      tilize(tiles, kConvertedBuffer);
    else
      copyOrTranspose(tiles);
  }

  if constexpr (kTilizes && !kTransposes)
    tilize_uninit(kReadBuffer, kConvertedBuffer);
  if constexpr (kUntilized != 0)
    pack_untilize_uninit(kConvertedBuffer);
}
