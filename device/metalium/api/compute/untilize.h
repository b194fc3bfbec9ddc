// From `width` tiles to 32 rows of `32 * width` elements. The block call does its own handshake.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

inline constexpr uint32_t kUntilizeOperation =
    tw::abi::operation(tw::FpuOp::Copy, tw::Part::Whole, tw::Route::Untilize);

template <auto...>
ALWI void untilize_init(uint32_t in, uint32_t = 0) {
  tw::fpuInitFor(in, in, kUntilizeOperation);
}

/// `Step` tiles share a section of DST. The rows follow what was last packed in order.
template <uint32_t Step = 1, auto...>
ALWI void untilize_block(uint32_t in, uint32_t width, uint32_t out) {
  for (uint32_t first = 0; first + Step <= width; first += Step) {
    acquire_dst();
    for (uint32_t i = 0; i < Step; ++i) {
      tw::fpuTile(kUntilizeOperation, in, first + i, i);
      PACK(tw::host::packRows(i, out, tw::abi::kInOrder, width, first + i));
    }
    release_dst();
  }
}

ALWI void untilize_uninit(uint32_t in) { UNPACK(tw::host::unpackUninit()); }

} // namespace ckernel
