// Reductions into DST. Between init and uninit the packer zeroes all but the result.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

enum class PoolType : uint8_t { SUM, AVG, MAX };

/// Named for what is reduced: reducing each row leaves a column.
enum class ReduceDim : uint8_t {
  REDUCE_ROW = static_cast<uint8_t>(tw::Part::Column),
  REDUCE_COL = static_cast<uint8_t>(tw::Part::Row),
  REDUCE_SCALAR = static_cast<uint8_t>(tw::Part::Element),
};

template <PoolType Pool, ReduceDim Dim>
ALWI void reduce_init(uint32_t in, uint32_t scaler, uint32_t out) {
  tw::fpuInit(Pool == PoolType::MAX ? tw::FpuOp::Max : tw::FpuOp::Sum, static_cast<tw::Part>(Dim));
  PACK(tw::host::packPart(static_cast<uint32_t>(Dim)));
}

template <PoolType Pool, ReduceDim Dim>
ALWI void reduce_tile(uint32_t in, uint32_t scaler, uint32_t i, uint32_t j, uint32_t dst) {
  tw::fpuTile(Pool == PoolType::MAX ? tw::FpuOp::Max : tw::FpuOp::Sum, static_cast<tw::Part>(Dim),
              in, scaler, i, j, dst);
}

ALWI void reduce_uninit() { PACK(tw::host::packPart(static_cast<uint32_t>(tw::Part::Whole))); }

} // namespace ckernel
