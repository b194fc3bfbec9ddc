// Sums of products, in one launch and with one rounding.

#include "ops/kits/formula/Expression.h"

namespace tw::ops {
namespace {

using namespace formula;

Tensor addProduct(const Tensor& a, const Tensor& b, const Tensor& c, double value,
                  const Output& output) {
  const Term third = Term::argument(2);
  Expression expression({{"input_a", a}, {"input_b", b}, {"input_c", c}}, true);
  return expression.run(
      expression.apply({x + mulScalar(y, p) * Float(third), i + j * p * Int(third)},
                       {expression.value(0), expression.value(1), expression.value(2)}, {value}),
      output);
}

Tensor plusOne(const Tensor& input, const std::optional<Cores>&, bool skipsNegatives,
               const Output& output) {
  requireDtype("input_tensor", input, {DataFormat::Int32, DataFormat::UInt32});
  if (input.layout() != Layout::RowMajor)
    warnCard("only the row-major layout is supported for inputs");
  // Only the sum of a number from 0 up to the last but one is above both 0 and that number.
  const Int next = skipsNegatives ? i + (i + 1 > relu(i)) : i + 1;
  Expression expression({{"input_tensor", input}}, true);
  return expression.run(expression.apply({std::nullopt, next}, {expression.value(0)}), output);
}

void registerAll() {
  register_operation(
      "ttnn.addcmul", "a + value * b * c.",
      {overload(addProduct, {"input_a", "input_b", "input_c", kKeywordsOnly, {"value", 1.0}})});
  register_operation("ttnn.plus_one",
                     "Adds 1 to each integer, in place. With `skip_negative_entries` it leaves "
                     "negative ones and the largest int32.",
                     {inPlace(overload(plusOne, {"input_tensor",
                                                 {"sub_core_grids", std::nullopt},
                                                 {"skip_negative_entries", false}}))});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
