// The unary operations that others can fuse, by name.
#pragma once

#include "ops/Operation.h"
#include "ops/kits/formula/Formula.h"

namespace tw::ops {

struct Activation {
  formula::Function function;
  std::vector<double> parameters;
};

/// A name, or a list of a name and parameters.
template <>
struct Argument<Activation> {
  static std::string name() { return "ttnn.UnaryWithParam | ttnn.UnaryOpType | the name of one"; }
  static std::optional<Activation> from(const Value& value);
};

/// Makes the function an activation under each of `names`, such as "silu|swish".
void registerActivation(std::string_view names, const formula::Function& function,
                        const std::vector<Parameter>& parameters);

/// The chip's fast approximation of the unary operation `name`; `function` itself if it has none.
formula::Function fastFormOf(std::string_view name, const formula::Function& function);

/// They become `ttnn.UnaryOpType`.
std::vector<std::string> activationNames();

} // namespace tw::ops
