// Between tiles and rows.
#pragma once

#include "ops/framework/Output.h"

namespace tw::ops {

/// Returns `input` itself if it has the layout. New padding is zero, and block floats become
/// bfloat16 in rows.
Tensor toLayout(const Tensor& input, Layout layout, const Output& output = {});

} // namespace tw::ops
