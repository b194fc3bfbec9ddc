// The same elements, in the same order, under another shape.
#pragma once

#include "ops/framework/Output.h"

namespace tw::ops {

/// `shape` has as many elements as `input`. The result shares its storage if it can.
Tensor reshape(const Tensor& input, const Shape& shape, const Output& output = {});

} // namespace tw::ops
