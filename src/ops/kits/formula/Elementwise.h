// The one device operation behind every element-wise operation.
#pragma once

#include "ops/framework/Output.h"
#include "ops/kits/formula/Formula.h"

namespace tw::ops {

/// `operands` are tiled, and broadcast to `shape`. `term` gives elements of `dtype`, except that
/// it leaves the rounding of floats to this function.
Tensor evaluate(formula::Term term, const std::vector<Tensor>& operands, const Shape& shape,
                DataFormat dtype, const Output& output);

} // namespace tw::ops
