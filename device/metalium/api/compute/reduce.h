// Reductions into DST. Between init and uninit the packer zeroes all but the result.
#pragma once

#include "api/compute/common.h"
#include "llk_defs.h"

namespace ckernel {

template <PoolType Pool, ReduceDim Dim>
inline constexpr uint32_t kReduceOperation = tw::abi::operation(
    Pool == PoolType::MAX ? tw::FpuOp::Max : tw::FpuOp::Sum, static_cast<tw::Part>(Dim));

// Older kernels define the reduction by two macros before they include this header.
#if defined(REDUCE_OP) && defined(REDUCE_DIM)
#define TW_REDUCTION template <PoolType Pool = REDUCE_OP, ReduceDim Dim = REDUCE_DIM, auto...>
#else
#define TW_REDUCTION template <PoolType Pool, ReduceDim Dim, auto...>
#endif

TW_REDUCTION
ALWI void reduce_init(uint32_t in, uint32_t scaler, uint32_t out, uint32_t = 0) {
  tw::fpuInitFor(in, scaler, kReduceOperation<Pool, Dim>);
  PACK(tw::host::packPart(static_cast<uint32_t>(Dim)));
}

TW_REDUCTION
ALWI void reduce_tile(uint32_t in, uint32_t scaler, uint32_t i, uint32_t j, uint32_t dst) {
  tw::fpuTile(kReduceOperation<Pool, Dim>, in, scaler, i, j, dst);
}

#undef TW_REDUCTION

template <auto...>
ALWI void reduce_uninit(uint32_t in = 0) {
  PACK(tw::host::packPart(static_cast<uint32_t>(tw::Part::Whole)));
}

} // namespace ckernel
