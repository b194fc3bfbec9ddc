// An element-wise operation that needs no kernel of its own, since the formula kit writes one.

// [soft_cap]
#include "ops/kits/formula/Expression.h"

namespace {

using namespace tw::ops;

Tensor softCap(const Tensor& input, double cap, const Output& output) {
  using namespace formula;
  Expression call({{"input_tensor", input}}, /*mayUseIntegers=*/false);
  return call.run(call.apply({tanh(x / p) * p}, {call.value(0)}, {cap}), output);
}

void registerAll() {
  register_operation("ttnn.soft_cap", "cap * tanh(x / cap).",
                     {overload(softCap, {"input_tensor", {"cap", 30.0}})});
}

const Registration kRegistration(registerAll);

} // namespace
// [end]
