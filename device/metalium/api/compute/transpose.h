// From a circular buffer to DST, with rows and columns exchanged.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <auto...>
ALWI void transpose_init(uint32_t cb, uint32_t = 0) {
  tw::fpuInitFor(cb, cb, tw::abi::operation(tw::FpuOp::Transpose), tw::abi::kTranspose);
}

template <auto...>
ALWI void transpose_tile(uint32_t cb, uint32_t index, uint32_t dst) {
  tw::fpuTile(tw::abi::operation(tw::FpuOp::Transpose), cb, index, dst);
}

template <auto...>
ALWI void transpose_block(uint32_t cb, uint32_t index, uint32_t dst, uint32_t tiles) {
  for (uint32_t i = 0; i < tiles; ++i)
    transpose_tile(cb, index + i, dst + i);
}

// The older generations, which find this header as transpose_wh.h.

TW_REMOVED("compute_kernel_hw_startup, then transpose_init")
ALWI void transpose_wh_init(uint32_t in, uint32_t out = 16, uint32_t = 0) {
  tw::fullInit(in, in, out);
  transpose_init(in);
}

TW_REMOVED("transpose_init") ALWI void transpose_wh_init_short(uint32_t cb, uint32_t = 0) {
  transpose_init(cb);
}

TW_REMOVED("transpose_tile")
ALWI void transpose_wh_tile(uint32_t cb, uint32_t index, uint32_t dst) {
  transpose_tile(cb, index, dst);
}

} // namespace ckernel
