// Tile products, added to DST. The first operand goes to SrcB and the second to SrcA.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

/// `transpose` transposes each tile of `b`.
ALWI void matmul_init(uint32_t a, uint32_t b, uint32_t transpose = 0) {
  tw::fpuInit(tw::FpuOp::Matmul, tw::Part::Whole, transpose);
}

ALWI void matmul_block_init(uint32_t a, uint32_t b, uint32_t transpose = 0, uint32_t columns = 1,
                            uint32_t rows = 1, uint32_t stride = 1) {
  matmul_init(a, b, transpose);
}

/// One step of K: DST[dst + r * columns + c] += a[i + r * stride] x b[j + c].
ALWI void matmul_block(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst,
                       uint32_t transpose, uint32_t columns, uint32_t rows, uint32_t stride) {
  UNPACK(tw::host::unpackMatmul(a, b, i, j, rows, columns, stride));
  MATH(tw::host::fpuRun(tw::abi::operation(tw::FpuOp::Matmul), dst));
}

ALWI void matmul_tiles(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst) {
  matmul_block(a, b, i, j, dst, 0, 1, 1, 1);
}

} // namespace ckernel
