// The names of reductions, which data-movement kernels also use to prepare a scaler.
#pragma once

#include "tilewright/compute_abi.h"

namespace ckernel {

/// An average is a sum whose scaler does the dividing.
enum class PoolType : uint8_t { SUM, AVG, MAX };

/// Named for what is reduced: reducing each row leaves a column.
enum class ReduceDim : uint8_t {
  REDUCE_ROW = static_cast<uint8_t>(tw::abi::Part::Column),
  REDUCE_COL = static_cast<uint8_t>(tw::abi::Part::Row),
  REDUCE_SCALAR = static_cast<uint8_t>(tw::abi::Part::Element),
};
using enum ReduceDim;

} // namespace ckernel
