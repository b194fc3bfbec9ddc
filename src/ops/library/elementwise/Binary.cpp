// The element-wise operations of two or three operands. Those may be numbers, and tensors of any
// types that broadcast.

#include "ops/kits/formula/Expression.h"

namespace tw::ops {
namespace {

using namespace formula;
using Activations = std::optional<std::vector<Activation>>;

enum class Kind : uint8_t {
  Plain,
  Compares,
  Selects,   ///< It compares, and gives one of its operands.
  FloatsOnly ///< Of integers it would be an integer, which float32 might not hold.
};

struct Binary {
  const char* names;
  const char* doc;
  Function function;
  Kind kind = Kind::Plain;
  std::optional<Float> withNumber; ///< A quicker formula for a float as the second operand.
};

using enum Kind;

Function maximum() { return {max(x, y), max(i, j)}; }
Function minimum() { return {min(x, y), min(i, j)}; }

const std::vector<Binary>& table() {
  static const std::vector<Binary> rows = {
      {"add", "a + b.", {x + y, i + j}, Plain, addScalar(x, p)},
      {"subtract|sub", "a - b.", {x - y, i - j}, Plain, subScalar(x, p)},
      {"rsub", "b - a.", {rsub(x, y), j - i}, Plain, rsubScalar(x, p)},
      {"multiply|mul", "a * b.", {x * y, i * j}, Plain, mulScalar(x, p)},
      {"divide|div", "a / b.", {x / y}},
      {"pow", "a ** b.", {pow(x, y)}, FloatsOnly},
      {"remainder", "a % b, with the sign of b.", {remainder(x, y)}, FloatsOnly},
      {"atan2", "The angle of the point (b, a).", {atan2(x, y)}},
      {"squared_difference", "(a - b) ** 2.", {square(x - y), square(i - j)}},
      {"maximum", "The larger.", maximum(), Selects},
      {"minimum", "The smaller.", minimum(), Selects},
      {"eq", "1 where a == b, else 0.", {x == y, i == j}, Compares},
      {"ne", "1 where a != b, else 0.", {x != y, i != j}, Compares},
      {"lt", "1 where a < b, else 0.", {x < y, i < j}, Compares},
      {"le", "1 where a <= b, else 0.", {x <= y, i <= j}, Compares},
      {"gt", "1 where a > b, else 0.", {x > y, i > j}, Compares},
      {"ge", "1 where a >= b, else 0.", {x >= y, i >= j}, Compares},
      {"logical_and", "1 where neither is 0, else 0.", {min(nez(y), nez(x)), (j != 0) & (i != 0)}},
      {"logical_or", "0 where both are 0, else 1.", {max(nez(y), nez(x)), (i | j) != 0}},
      {"logical_xor", "1 where just one is 0, else 0.", {nez(y) != nez(x), (j != 0) ^ (i != 0)}},
      {"bitwise_and", "a & b.", {std::nullopt, i & j}},
      {"bitwise_or", "a | b.", {std::nullopt, i | j}},
      {"bitwise_xor", "a ^ b.", {std::nullopt, i ^ j}},
      {"bitwise_left_shift", "a << b.", {std::nullopt, i << j}},
      {"bitwise_right_shift", "a >> b.", {std::nullopt, i >> min(j, 31), shiftRightLogical(i, j)}},
  };
  return rows;
}

constexpr std::string_view kInPlace[] = {"add_", "subtract_|sub_", "multiply_|mul_",
                                         "divide_|div_"};

std::string_view firstName(const Binary& row) {
  const std::string_view names = row.names;
  return names.substr(0, names.find('|'));
}

bool keepIntegers(const Activations& activations) {
  return !activations || std::ranges::all_of(*activations, [](const Activation& each) {
    return each.function.onIntegers.has_value();
  });
}

Tensor binary(const Binary& row, const Operand& a, const Operand& b, std::optional<bool> fast,
              const Activations& after, const Activations& onA, const Activations& onB,
              const Output& output, bool overwrites) {
  const bool compares = row.kind == Compares || row.kind == Selects;
  const bool hasIntegers = row.function.onIntegers || row.kind == FloatsOnly;
  Expression expression({{"input_tensor_a", a}, {"input_tensor_b", b}},
                        hasIntegers && keepIntegers(onA) && keepIntegers(onB));
  if (row.kind == FloatsOnly && expression.usesIntegers())
    refuse("input_tensor_a", "of a floating-point type", "integers",
           "Tilewright does not implement this for integers: convert with ttnn.typecast");
  if (compares)
    expression.prepareToCompare(row.kind == Selects);
  const auto operand = [&](size_t index, const Activations& activations) {
    const Term term = expression.activate(expression.value(index), activations);
    return compares ? expression.flipUnsigned(term) : term;
  };
  Term result = operand(0, onA);
  if (row.withNumber && b.index() != 0 && !onB && !expression.usesIntegers())
    result = expression.apply({row.withNumber}, {result}, {numberOf(b)});
  else
    result = expression.apply(row.function, {result, operand(1, onB)});
  if (row.kind == Selects)
    result = expression.flipUnsigned(result);
  result = expression.activate(result, after);
  if (overwrites && row.kind != Compares)
    expression.requireRoomIn(std::get<Tensor>(a));
  return expression.run(result, output, fast);
}

Tensor select(const Tensor& predicate, const Operand& ifTrue, const Operand& ifFalse,
              const Output& output) {
  Expression expression({{"true_value", ifTrue}, {"false_value", ifFalse}}, true,
                        Expression::Named{"predicate", predicate});
  expression.prepareToCompare(true);
  const Term third = Term::argument(2);
  return expression.run(
      expression.apply({where(x, y, Float(third)), where(i, j, Int(third))},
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
  Term result = ordered(0);
  for (size_t index = 1; index < values.size(); ++index)
    result =
        expression.apply(index == 1 && least ? maximum() : minimum(), {result, ordered(index)});
  return expression.run(expression.flipUnsigned(result), output);
}

Tensor isClose(const Tensor& a, const Tensor& b, double relative, double absolute, bool equalNan,
               const Output& output) {
  Expression expression({{"input_tensor_a", a}, {"input_tensor_b", b}}, false);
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

void registerAll() {
  const std::vector<Parameter> parameters = {"input_tensor_a|input_tensor",
                                             "input_tensor_b|exponent",
                                             kKeywordsOnly,
                                             {"fast_and_approximate_mode", std::nullopt},
                                             {"activations", std::nullopt},
                                             {"input_tensor_a_activations", std::nullopt},
                                             {"input_tensor_b_activations", std::nullopt}};
  for (const Binary& row : table()) {
    const auto taking = [&]<typename First>() {
      return overload(
          [&row](const First& a, const Operand& b, std::optional<bool> fast,
                 const Activations& after, const Activations& onA, const Activations& onB,
                 const Output& output) {
            return binary(row, a, b, fast, after, onA, onB, output, std::same_as<First, Tensor>);
          },
          parameters);
    };
    register_operation(concat("ttnn.", row.names), row.doc, {taking.operator()<Operand>()}, {.takesEmptyTensors = true});
    if (const auto* names = std::ranges::find_if(
            kInPlace,
            [&](std::string_view each) { return each.starts_with(concat(firstName(row), '_')); });
        names != std::end(kInPlace))
      register_operation(concat("ttnn.", *names), concat(row.doc, " It replaces a."),
                         {inPlace(taking.operator()<Tensor>())});
  }
  register_operation("ttnn.where", "`true_value` where the predicate is not 0, else `false_value`.",
                     {overload(select, {"predicate|condition", "true_value", "false_value"})});
  register_operation(
      "ttnn.clamp|clip", "x, within `min` and `max`.",
      {overload(clampBetween, {"input_tensor", {"min", std::nullopt}, {"max", std::nullopt}})});
  register_operation("ttnn.isclose", "1 where |a - b| <= atol + rtol * |b|, else 0.",
                     {overload(isClose, {"input_tensor_a",
                                         "input_tensor_b",
                                         kKeywordsOnly,
                                         {"rtol", 1e-5},
                                         {"atol", 1e-8},
                                         {"equal_nan", false}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
