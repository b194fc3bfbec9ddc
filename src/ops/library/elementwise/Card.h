// What ttnn refuses of the types and ranks that element-wise operations take here. Each function
// draws the warning `card`. `name` is an operation's first, without "ttnn.".
#pragma once

#include "ops/kits/formula/Expression.h"

namespace tw::ops {

/// A list of activations, which remembers a name among them: ttnn takes none there.
struct ActivationList : std::vector<Activation> {
  std::string name;
};

template <>
struct Argument<ActivationList> {
  static std::string name() { return Argument<std::vector<Activation>>::name(); }
  static std::optional<ActivationList> from(const Value& value);
};

void warnOfUnary(std::string_view name, const Tensor& input);
void warnOfBinary(std::string_view name, const Operand& a, const Operand& b);
void warnOfStrings(const std::optional<ActivationList>& activations);

/// Whether ttnn takes a float such as 2.0 for an integer, beside a tensor of integers.
bool takesWholeFloats(std::string_view name);

} // namespace tw::ops
