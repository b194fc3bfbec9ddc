// Reductions into DST. Between init and uninit the packer zeroes all but the result.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

/// An average is a sum whose scaler does the dividing.
enum class PoolType : uint8_t { SUM, AVG, MAX };

/// Named for what is reduced: reducing each row leaves a column.
enum class ReduceDim : uint8_t {
  REDUCE_ROW = static_cast<uint8_t>(tw::Part::Column),
  REDUCE_COL = static_cast<uint8_t>(tw::Part::Row),
  REDUCE_SCALAR = static_cast<uint8_t>(tw::Part::Element),
};
using enum ReduceDim;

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
  tw::fpuInit(kReduceOperation<Pool, Dim>);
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
