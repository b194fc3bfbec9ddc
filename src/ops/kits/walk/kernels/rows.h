// Spreads a tile's first row over a 32-bit DST. `unary_bcast` would write 16-bit rows for 16-bit
// floats and block floats, so those are added to a tile of zeros instead.
#pragma once

#include "api/compute/bcast.h"
#include "api/compute/common.h"
#include "api/compute/eltwise_unary/fill.h"
#include "store.h"

/// Leaves one tile of zeros at the front of `buffer`, for the rest of the kernel.
inline void makeZeros(uint32_t buffer) {
  tile_regs_acquire();
  fill_tile_init();
  fill_tile(0, 0);
  store(buffer);
  cb_wait_front(buffer, 1);
}

/// `zeros` is the buffer of `makeZeros` if the rows need it, and otherwise their own.
inline void spreadRowInit(uint32_t zeros, uint32_t rows) {
  reconfig_data_format(zeros, rows);
  if (zeros == rows)
    unary_bcast_init<BroadcastType::ROW>(rows);
  else
    add_bcast_rows_init(zeros, rows);
}

inline void spreadRow(uint32_t zeros, uint32_t rows, uint32_t index, uint32_t slot) {
  if (zeros == rows)
    unary_bcast<BroadcastType::ROW>(rows, index, slot);
  else
    add_tiles_bcast_rows(zeros, rows, 0, index, slot);
}
