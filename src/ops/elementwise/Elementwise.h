// The one device operation behind every element-wise operation.
#pragma once

#include "ops/elementwise/Formula.h"
#include "ops/framework/Output.h"

namespace tw::ops {

/// `operands` are tiled, and broadcast to `shape`. `formula` gives elements of `dtype`, except that
/// it leaves the rounding of floats to this function.
Tensor evaluate(Formula formula, const std::vector<Tensor>& operands, const Shape& shape,
                DataFormat dtype, const Output& output);

} // namespace tw::ops
