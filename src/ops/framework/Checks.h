// How an operation refuses an argument. The framework puts the operation's name in front and the
// user's line above:
//
//   ttnn.add: 'input_tensor_b' must be of shape (32, 64), not (32, 65)
#pragma once

#include "ops/tensor/Tensor.h"
#include "support/Text.h"

namespace tw::ops {

/// "'ARGUMENT' must be EXPECTED, not GOT", as a ValueError.
[[noreturn]] void refuse(std::string_view argument, std::string_view expected, std::string_view got,
                         std::string hint = {});

/// For what ttnn does and Tilewright does not: "Tilewright lacks WHAT".
[[noreturn]] void lacks(std::string_view what, std::string hint = {});

/// For what Tilewright does and ttnn refuses: the check `card`, with ttnn's reason. It is silent
/// within `call`.
void warnCard(std::string_view reason, std::string hint = {});

void requireLayout(std::string_view argument, const Tensor& tensor, Layout layout);
void requireDtype(std::string_view argument, const Tensor& tensor,
                  std::initializer_list<DataFormat> allowed);
/// Any type but the integers.
void requireFloat(std::string_view argument, const Tensor& tensor);
void requireShape(std::string_view argument, const Tensor& tensor, const Shape& shape);
void requireRank(std::string_view argument, const Tensor& tensor, size_t least,
                 size_t most = SIZE_MAX);

/// A dimension as Python counts it, from either end, as an index. Refuses one out of range.
uint32_t normalizeDim(std::string_view argument, int64_t dim, size_t rank);

} // namespace tw::ops
