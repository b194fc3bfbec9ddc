// From 32 rows of `32 * width` elements to `width` tiles. The block call does its own handshake.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

inline constexpr uint32_t kTilizeOperation =
    tw::abi::operation(tw::FpuOp::Copy, tw::Part::Whole, tw::Route::Tilize);

template <auto...>
ALWI void tilize_init(uint32_t in, uint32_t width, uint32_t out, uint32_t = 0) {
  tw::fpuInitFor(in, in, kTilizeOperation);
}

ALWI void tilize_init_short_with_dt(uint32_t old, uint32_t in, uint32_t width, uint32_t out) {
  reconfig_data_format_srca(old, in);
  tilize_init(in, width, out);
}

/// The rows begin at page `first` of `in`, and the tiles at page `index` of `out`.
template <auto...>
ALWI void tilize_block(uint32_t in, uint32_t width, uint32_t out, uint32_t first = 0,
                       uint32_t index = 0) {
  for (uint32_t column = 0; column < width; ++column) {
    UNPACK(tw::host::unpackRows(in, first, width, column));
    acquire_dst();
    MATH(tw::host::fpuRun(kTilizeOperation, 0));
    pack_tile<true>(0, out, index + column);
    release_dst();
  }
}

ALWI void tilize_uninit(uint32_t in, uint32_t out) { UNPACK(tw::host::unpackUninit()); }

TW_REMOVED("tilize_uninit, then reconfig_data_format_srca")
ALWI void tilize_uninit_with_dt(uint32_t old, uint32_t in, uint32_t out) {
  tilize_uninit(old, out);
  reconfig_data_format_srca(old, in);
}

// The fast form gives the same tiles, and is charged the same.

template <auto...>
ALWI void fast_tilize_init(uint32_t in, uint32_t width, uint32_t out, uint32_t = 0) {
  tilize_init(in, width, out);
}

template <auto...>
ALWI void fast_tilize_block(uint32_t in, uint32_t width, uint32_t out, uint32_t first = 0,
                            uint32_t index = 0) {
  tilize_block(in, width, out, first, index);
}

template <auto...>
ALWI void fast_tilize_uninit(uint32_t in, uint32_t out, uint32_t width = 0) {
  tilize_uninit(in, out);
}

} // namespace ckernel
