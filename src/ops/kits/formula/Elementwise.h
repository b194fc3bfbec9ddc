// The one device operation behind every element-wise operation.
#pragma once

#include "ops/framework/Output.h"
#include "ops/kits/formula/Formula.h"

namespace tw::ops {

/// `operands` broadcast to `shape`, and are all tiled or all as Rows.h takes them. `term` gives
/// elements of `dtype`, except that it leaves the rounding of floats to this function.
///
/// `fast` says whether the FPU may make a sum, a difference or a product of 16-bit tiles. By
/// default, as in ttnn, it gets no products, since it rounds those once for each phase.
Tensor evaluate(formula::Term term, const std::vector<Tensor>& operands, const Shape& shape,
                DataFormat dtype, const Output& output, std::optional<bool> fast = {});

} // namespace tw::ops
