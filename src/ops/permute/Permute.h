// Reorders a tensor's axes.
#pragma once

#include "ops/framework/Output.h"

namespace tw::ops {

/// Axis i of the result is axis `order[i]` of `input`. For `fill`, see `fillBits`.
Tensor permute(const Tensor& input, const std::vector<uint32_t>& order, const Output& output = {},
               uint32_t fill = 0);

/// Exchanges two axes, which count from either end.
Tensor transpose(const Tensor& input, int64_t dim1, int64_t dim2, const Output& output = {},
                 uint32_t fill = 0);

} // namespace tw::ops
