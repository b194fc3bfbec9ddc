// From a circular buffer to DST.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

/// Copies can exchange the faces across the diagonal, transpose each face, or do both.
template <auto...>
ALWI void copy_init(uint32_t cb, uint32_t faces = 0, uint32_t withinFaces = 0, uint32_t = 0) {
  tw::fpuInitFor(cb, cb, tw::abi::operation(tw::FpuOp::Copy),
                 (faces ? tw::abi::kTransposeFaces : 0) |
                     (withinFaces ? tw::abi::kTransposeWithinFaces : 0));
}

ALWI void copy_tile_init(uint32_t cb = 0, uint32_t = 0) { copy_init(cb); }

ALWI void copy_tile_to_dst_init_short(uint32_t cb = 0, uint32_t faces = 0, uint32_t withinFaces = 0,
                                      uint32_t = 0) {
  copy_init(cb, faces, withinFaces);
}

ALWI void copy_tile_to_dst_init_short_with_dt(uint32_t old, uint32_t cb, uint32_t faces = 0) {
  reconfig_data_format_srca(old, cb);
  copy_init(cb, faces);
}

template <auto...>
ALWI void copy_tile(uint32_t cb, uint32_t index, uint32_t dst) {
  tw::fpuTile(tw::abi::operation(tw::FpuOp::Copy), cb, index, dst);
}

template <auto...>
ALWI void copy_block(uint32_t cb, uint32_t index, uint32_t dst, uint32_t tiles) {
  for (uint32_t i = 0; i < tiles; ++i)
    copy_tile(cb, index + i, dst + i);
}

TW_REMOVED("copy_block")
ALWI void copy_block_matmul_partials(uint32_t cb, uint32_t index, uint32_t dst, uint32_t tiles) {
  copy_block(cb, index, dst, tiles);
}

} // namespace ckernel
