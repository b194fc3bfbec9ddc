// Gradients of element-wise operations. As in ttnn, each gives a list with one for each operand.

#include "ops/kits/formula/Expression.h"

namespace tw::ops {
namespace {

using namespace formula;

/// Where one of the gradients goes.
Output placeOf(const std::optional<Tensor>& given, Output output) {
  if (output.output_tensor)
    refuse("output_tensor", "None for an operation that gives a list", "a tensor");
  if (given)
    return {given->dtype(), given->memoryConfig(), given};
  return output;
}

/// In `chained`, x is the result's gradient and y the operation's input.
void registerUnary(std::string_view name, const Float& chained) {
  const auto function = [chained](const Tensor& gradient, const Tensor& input,
                                  const std::optional<Tensor>& target, const Output& output) {
    Expression expression({{"grad_tensor", gradient}, {"input_tensor", input}}, false);
    const Term result = expression.apply({chained}, {expression.value(0), expression.value(1)});
    return std::vector{expression.run(result, placeOf(target, output))};
  };
  register_operation(
      concat("ttnn.", name, "_bw"), concat("The gradient of the input of ttnn.", name, "."),
      {overload(function,
                {"grad_tensor", "input_tensor", kKeywordsOnly, {"input_grad", std::nullopt}})});
}

/// `gradient` times `factor`, summed along the axes in which `operand` was broadcast.
Tensor gradientOf(const Tensor& operand, const Tensor& gradient, const Value& factor,
                  const Output& output) {
  const Shape& whole = gradient.shape();
  if (broadcast(operand.shape(), whole) != whole)
    refuse("grad_tensor", concat("of a shape to which ", shapeText(operand.shape()), " broadcasts"),
           shapeText(whole));
  if (operand.shape() == whole)
    return call("ttnn.multiply", {gradient, factor}, output);
  const Shape own = withRank(operand.shape(), whole.size());
  std::vector<uint32_t> axes;
  for (uint32_t axis = 0; axis < whole.size(); ++axis)
    if (own[axis] != whole[axis])
      axes.push_back(axis);
  Tensor sum = call("ttnn.multiply", {gradient, factor}, {DataFormat::Float32, MemoryConfig{}});
  if (!axes.empty())
    sum = call("ttnn.sum", {sum, axes, true});
  Output typed = output;
  typed.dtype = output.dtype.value_or(gradient.dtype());
  return deliver(call("ttnn.reshape", {sum, operand.shape()}), typed);
}

Value ofProduct(const Tensor& gradient, const Tensor& a, const Tensor& b,
                const std::array<bool, 2>& required, const std::optional<Tensor>& targetA,
                const std::optional<Tensor>& targetB, const Output& output) {
  Value::List results(2);
  if (required[0])
    results[0] = gradientOf(a, gradient, b, placeOf(targetA, output));
  if (required[1])
    results[1] = gradientOf(b, gradient, a, placeOf(targetB, output));
  return results;
}

std::vector<Tensor> ofMultiple(const Tensor& gradient, const Tensor& input, double factor,
                               const std::optional<Tensor>& target, const Output& output) {
  return {gradientOf(input, gradient, factor, placeOf(target, output))};
}

void registerAll() {
  const auto ofSigmoid = [](const Float& body) {
    return Float(body.term.applied({sigmoid(y).term, y.term}));
  };
  registerUnary("relu", where(gtz(y), x, 0));
  registerUnary("sigmoid", x * ofSigmoid(rsubScalar(x, 1) * x));
  registerUnary("silu", x * ofSigmoid(addScalar(rsubScalar(x, 1) * y, 1) * x));
  register_operation("ttnn.mul_bw", "The gradients of the operands of ttnn.multiply.",
                     {overload(ofProduct, {"grad_tensor",
                                           "input_tensor",
                                           "other_tensor",
                                           kKeywordsOnly,
                                           {"are_required_outputs", Value::List{true, true}},
                                           {"input_grad", std::nullopt},
                                           {"other_grad", std::nullopt}}),
                      overload(ofMultiple, {"grad_tensor",
                                            "input_tensor|input_tensor_a",
                                            "scalar",
                                            kKeywordsOnly,
                                            {"input_grad", std::nullopt}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
