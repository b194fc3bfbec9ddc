// Tile products, added to DST. The first operand goes to SrcB and the second to SrcA.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

/// `transpose` transposes each tile of `b`.
ALWI void matmul_block_init(uint32_t a, uint32_t b, uint32_t transpose = 0, uint32_t columns = 1,
                            uint32_t rows = 1, uint32_t stride = 1, uint32_t = 0) {
  tw::fpuInitFor(a, b, tw::abi::operation(tw::FpuOp::Matmul),
                 (transpose ? tw::abi::kTranspose : 0) |
                     tw::abi::matmulShape(rows, columns, stride));
}

ALWI void matmul_init(uint32_t a, uint32_t b, uint32_t transpose = 0, uint32_t = 0) {
  matmul_block_init(a, b, transpose);
}

/// One step of K: DST[dst + r * columns + c] += a[i + r * stride] x b[j + c]. The last four
/// arguments must be those of the init.
ALWI void matmul_block(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst,
                       uint32_t transpose, uint32_t columns, uint32_t rows, uint32_t stride,
                       uint32_t = 0) {
  UNPACK(tw::host::unpackMatmul(a, b, i, j, rows, columns, stride, transpose != 0));
  MATH(tw::host::fpuRun(tw::abi::operation(tw::FpuOp::Matmul), dst));
}

ALWI void matmul_tiles(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst) {
  UNPACK(tw::host::unpackMatmul(a, b, i, j, 1, 1, 1, tw::abi::kAsInit));
  MATH(tw::host::fpuRun(tw::abi::operation(tw::FpuOp::Matmul), dst));
}

// The older generations. A full init is also a start-up; `old` is the buffer that SrcA last read.

TW_REMOVED("the form without a last argument, transpose")
ALWI void matmul_tiles(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst, uint32_t) {
  matmul_tiles(a, b, i, j, dst);
}

TW_REMOVED("compute_kernel_hw_startup<SrcOrder::Reverse>, then matmul_init")
ALWI void mm_init(uint32_t a = 0, uint32_t b = 1, uint32_t out = 16, uint32_t transpose = 0,
                  uint32_t = 0) {
  tw::fullInit(b, a, out);
  matmul_init(a, b, transpose);
}

TW_REMOVED("matmul_init")
ALWI void mm_init_short(uint32_t a = 0, uint32_t b = 1, uint32_t transpose = 0, uint32_t = 0) {
  matmul_init(a, b, transpose);
}

TW_REMOVED("reconfig_data_format_srca, then matmul_init")
ALWI void mm_init_short_with_dt(uint32_t a, uint32_t b, uint32_t old, uint32_t transpose = 0) {
  reconfig_data_format_srca(old, b);
  matmul_init(a, b, transpose);
}

TW_REMOVED("compute_kernel_hw_startup<SrcOrder::Reverse>, then matmul_block_init")
ALWI void mm_block_init(uint32_t a, uint32_t b, uint32_t out, uint32_t transpose = 0,
                        uint32_t columns = 1, uint32_t rows = 1, uint32_t stride = 1,
                        uint32_t = 0) {
  tw::fullInit(b, a, out);
  matmul_block_init(a, b, transpose, columns, rows, stride);
}

TW_REMOVED("matmul_block_init")
ALWI void mm_block_init_short(uint32_t a, uint32_t b, uint32_t transpose = 0, uint32_t columns = 1,
                              uint32_t rows = 1, uint32_t stride = 1, uint32_t = 0) {
  matmul_block_init(a, b, transpose, columns, rows, stride);
}

TW_REMOVED("reconfig_data_format_srca, then matmul_block_init")
ALWI void mm_block_init_short_with_dt(uint32_t a, uint32_t b, uint32_t old, uint32_t transpose = 0,
                                      uint32_t columns = 1, uint32_t rows = 1, uint32_t stride = 1,
                                      uint32_t = 0) {
  reconfig_data_format_srca(old, b);
  matmul_block_init(a, b, transpose, columns, rows, stride);
}

} // namespace ckernel
