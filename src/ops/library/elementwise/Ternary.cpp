// The element-wise operations of three operands, or of two and parameters. Each takes one launch,
// and rounds once.

#include "ops/library/elementwise/Card.h"

namespace tw::ops {
namespace {

using namespace formula;

// The third arguments.
Float z() { return Float(Term::argument(2)); }
Int k() { return Int(Term::argument(2)); }

Tensor select(const Tensor& predicate, const Operand& ifTrue, const Operand& ifFalse,
              const Output& output) {
  Expression expression({{"true_value", ifTrue}, {"false_value", ifFalse}}, true,
                        Expression::Named{"predicate", predicate});
  expression.prepareToCompare(true);
  return expression.run(
      expression.apply({where(x, y, z()), where(i, j, k())},
                       {expression.conditionBits(), expression.value(0), expression.value(1)}),
      output);
}

Tensor clampBetween(const Tensor& input, const std::optional<Operand>& least,
                    const std::optional<Operand>& most, const Output& output) {
  if (!least && !most)
    refuse("min", "given if 'max' is not", "None");
  std::vector<Expression::Named> values = {{"input_tensor", input}};
  if (least)
    values.push_back({"min", *least});
  if (most)
    values.push_back({"max", *most});
  Expression expression(values, true);
  expression.prepareToCompare(true);
  const auto ordered = [&](size_t index) {
    return expression.flipUnsigned(expression.value(index));
  };
  warnOfUnary("clamp", input);
  Term result = ordered(0);
  for (size_t index = 1; index < values.size(); ++index)
    result = expression.apply(index == 1 && least ? Function{max(x, y), max(i, j)}
                                                  : Function{min(x, y), min(i, j)},
                              {result, ordered(index)});
  return expression.run(expression.flipUnsigned(result), output);
}

Tensor isClose(const Tensor& a, const Tensor& b, double relative, double absolute, bool equalNan,
               const Output& output) {
  Expression expression({{"input_tensor_a", a}, {"input_tensor_b", b}}, false);
  warnOfBinary("isclose", a, b);
  const auto ofBoth = [&](const Float& body) {
    return Float(body.term.applied({expression.value(0), expression.value(1)}));
  };
  const Float distance = ofBoth(abs(x - y));
  // The tolerance is cut to a finite number, so that only an equal infinity is close to one.
  const Float tolerance =
      min(addScalar(mulScalar(abs(Float(expression.value(1))), relative), absolute),
          std::numeric_limits<float>::max());
  Float close = max(distance <= tolerance, ofBoth(x == y));
  if (equalNan) // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
    close = max(close, ofBoth(min(y != y, x != x)));
  return expression.run(close.term, output);
}

Tensor ofAll(const Function& function, const std::vector<Expression::Named>& operands,
             const std::vector<double>& parameters, const Output& output) {
  Expression expression(operands, function.onIntegers.has_value());
  std::vector<Term> values;
  values.reserve(operands.size());
  for (size_t index = 0; index < operands.size(); ++index)
    values.push_back(expression.value(index));
  return expression.run(expression.apply(function, std::move(values), parameters), output);
}

Tensor addProduct(const Tensor& a, const Tensor& b, const Tensor& c, double value,
                  const Output& output) {
  return ofAll({x + mulScalar(y, p) * z(), i + j * p * k()},
               {{"input_a", a}, {"input_b", b}, {"input_c", c}}, {value}, output);
}

Tensor addQuotient(const Tensor& a, const Tensor& b, const Tensor& c, double value,
                   const Output& output) {
  return ofAll({x + mulScalar(y, p) / z()}, {{"input_a", a}, {"input_b", b}, {"input_c", c}},
               {value}, output);
}

Tensor multiplyAdd(const Tensor& a, const Operand& b, const Operand& c, const Output& output) {
  return ofAll({x * y + z(), i * j + k()},
               {{"input_tensor_a", a}, {"input_tensor_b", b}, {"input_tensor_c", c}}, {}, output);
}

Tensor interpolate(const Tensor& start, const Tensor& end, const Operand& weight,
                   const Output& output) {
  return ofAll({(y - x) * z() + x}, {{"input", start}, {"end", end}, {"weight", weight}}, {},
               output);
}

template <int Sign>
Tensor addMultiple(const Tensor& a, const Tensor& b, double alpha, const Output& output) {
  return ofAll({x + mulScalar(y, p)}, {{"input_tensor_a", a}, {"input_tensor_b", b}},
               {Sign * alpha}, output);
}

void registerAll() {
  constexpr OperationTraits kTraits = {.takesSmallTiles = true};
  register_operation("ttnn.where", "`true_value` where the predicate is not 0, else `false_value`.",
                     {overload(select, {"predicate|condition", "true_value", "false_value"})},
                     kTraits);
  register_operation(
      "ttnn.clamp|clip", "x, within `min` and `max`.",
      {overload(clampBetween, {"input_tensor", {"min", std::nullopt}, {"max", std::nullopt}})},
      kTraits);
  register_operation("ttnn.isclose", "1 where |a - b| <= atol + rtol * |b|, else 0.",
                     {overload(isClose, {"input_tensor_a",
                                         "input_tensor_b",
                                         kKeywordsOnly,
                                         {"rtol", 1e-5},
                                         {"atol", 1e-8},
                                         {"equal_nan", false}})},
                     kTraits);
  const std::vector<Parameter> withValue = {
      "input_a", "input_b", "input_c", kKeywordsOnly, {"value", 1.0}};
  register_operation("ttnn.addcmul", "a + value * b * c.", {overload(addProduct, withValue)},
                     kTraits);
  register_operation("ttnn.addcdiv", "a + value * b / c.", {overload(addQuotient, withValue)},
                     kTraits);
  register_operation(
      "ttnn.mac", "a * b + c.",
      {overload(multiplyAdd, {"input_tensor_a", "input_tensor_b", "input_tensor_c"})}, kTraits);
  register_operation("ttnn.lerp", "input + weight * (end - input).",
                     {overload(interpolate, {"input", "end", "weight"})}, kTraits);
  const std::vector<Parameter> withAlpha = {"input_tensor_a", "input_tensor_b", "alpha"};
  register_operation("ttnn.addalpha", "a + alpha * b.", {overload(addMultiple<1>, withAlpha)},
                     kTraits);
  register_operation("ttnn.subalpha", "a - alpha * b.", {overload(addMultiple<-1>, withAlpha)},
                     kTraits);
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
