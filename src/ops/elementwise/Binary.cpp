// The element-wise operations of two or three operands. Those may be numbers, and tensors of any
// types that broadcast.

#include "ops/elementwise/Expression.h"

namespace tw::ops {
namespace {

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
  const char* withNumber = nullptr; ///< A quicker formula for a float as the second operand.
};

using enum Kind;

constexpr Binary kMaximum = {"maximum", "The larger.", {"max", "max_int"}, Selects};
constexpr Binary kMinimum = {"minimum", "The smaller.", {"min", "min_int"}, Selects};

// An integer a is below b if it is not the larger of the two: a difference could overflow.
constexpr Binary kTable[] = {
    {"add", "a + b.", {"add", "add_int"}, Plain, "add_scalar:$0"},
    {"subtract|sub", "a - b.", {"sub", "sub_int"}, Plain, "sub_scalar:$0"},
    {"rsub", "b - a.", {"rsub", "swap sub_int"}, Plain, "rsub_scalar:$0"},
    {"multiply|mul", "a * b.", {"mul", "mul_int"}, Plain, "mul_scalar:$0"},
    {"divide|div", "a / b.", {"div"}},
    {"pow", "a ** b.", {"pow"}, FloatsOnly},
    {"remainder", "a % b, with the sign of b.", {"remainder"}, FloatsOnly},
    {"atan2", "The angle of the point (b, a).", {"atan2"}},
    {"squared_difference", "(a - b) ** 2.", {"sub square", "sub_int dup mul_int"}},
    kMaximum,
    kMinimum,
    {"eq", "1 where a == b, else 0.", {"eq", "sub_int eqz_int"}, Compares},
    {"ne", "1 where a != b, else 0.", {"ne", "sub_int nez_int"}, Compares},
    {"lt", "1 where a < b, else 0.", {"lt", "over max_int sub_int nez_int"}, Compares},
    {"le", "1 where a <= b, else 0.", {"le", "over min_int sub_int eqz_int"}, Compares},
    {"gt", "1 where a > b, else 0.", {"gt", "over min_int sub_int nez_int"}, Compares},
    {"ge", "1 where a >= b, else 0.", {"ge", "over max_int sub_int eqz_int"}, Compares},
    {"logical_and",
     "1 where neither is 0, else 0.",
     {"nez swap nez min", "nez_int swap nez_int bitwise_and"}},
    {"logical_or", "0 where both are 0, else 1.", {"nez swap nez max", "bitwise_or nez_int"}},
    {"logical_xor",
     "1 where just one is 0, else 0.",
     {"nez swap nez ne", "nez_int swap nez_int bitwise_xor"}},
    {"bitwise_and", "a & b.", {nullptr, "bitwise_and"}},
    {"bitwise_or", "a | b.", {nullptr, "bitwise_or"}},
    {"bitwise_xor", "a ^ b.", {nullptr, "bitwise_xor"}},
    {"bitwise_left_shift", "a << b.", {nullptr, "shift_left"}},
    {"bitwise_right_shift", "a >> b.", {nullptr, "#31 min_int shift_right", "shift_right_logical"}},
};

bool keepIntegers(const Activations& activations) {
  return !activations || std::ranges::all_of(*activations, [](const Activation& each) {
    return each.function.onIntegers != nullptr;
  });
}

Tensor binary(const Binary& row, const Operand& a, const Operand& b, const Activations& after,
              const Activations& onA, const Activations& onB, const Output& output) {
  const bool compares = row.kind == Compares || row.kind == Selects;
  const bool hasIntegers = row.function.onIntegers || row.kind == FloatsOnly;
  Expression expression({{"input_tensor_a", a}, {"input_tensor_b", b}},
                        hasIntegers && keepIntegers(onA) && keepIntegers(onB));
  if (row.kind == FloatsOnly && expression.usesIntegers())
    refuse("input_tensor_a", "of a floating-point type", "integers",
           "Tilewright does not implement this for integers: convert with ttnn.typecast");
  if (compares)
    expression.prepareToCompare(row.kind == Selects);
  const auto push = [&](size_t index, const Activations& activations) {
    expression.push(index);
    if (activations)
      expression.activate(*activations);
    if (compares)
      expression.flipUnsigned();
  };
  push(0, onA);
  if (row.withNumber && b.index() != 0 && !onB && !expression.usesIntegers()) {
    expression.apply({row.withNumber}, std::array{numberOf(b)});
  } else {
    push(1, onB);
    expression.apply(row.function);
  }
  if (row.kind == Selects)
    expression.flipUnsigned();
  if (after)
    expression.activate(*after);
  return expression.run(output);
}

Tensor where(const Tensor& predicate, const Operand& ifTrue, const Operand& ifFalse,
             const Output& output) {
  Expression expression({{"true_value", ifTrue}, {"false_value", ifFalse}}, true,
                        Expression::Named{"predicate", predicate});
  expression.prepareToCompare(true);
  expression.pushCondition();
  expression.push(0);
  expression.push(1);
  expression.apply({"where", "where_int"});
  return expression.run(output);
}

Tensor clamp(const Tensor& input, const std::optional<Operand>& least,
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
  for (size_t index = 0; index < values.size(); ++index) {
    expression.push(index);
    expression.flipUnsigned();
    if (index != 0)
      expression.apply((index == 1 && least ? kMaximum : kMinimum).function);
  }
  expression.flipUnsigned();
  return expression.run(output);
}

Tensor isClose(const Tensor& a, const Tensor& b, double relative, double absolute, bool equalNan,
               const Output& output) {
  Expression expression({{"input_tensor_a", a}, {"input_tensor_b", b}}, false);
  const auto ofBoth = [&](const char* words) {
    expression.push(0);
    expression.push(1);
    expression.apply({words});
  };
  ofBoth("sub abs");
  // The tolerance is cut to a finite number, so that only an equal infinity is close to one.
  expression.push(1);
  expression.apply({"abs mul_scalar:$0 add_scalar:$1 3.4028234e38 min le"},
                   std::array{relative, absolute});
  ofBoth("eq max");
  if (equalNan)
    ofBoth("dup ne swap dup ne min max");
  return expression.run(output);
}

void registerAll() {
  for (const Binary& row : kTable) {
    const auto function = [&row](const Operand& a, const Operand& b, const Activations& after,
                                 const Activations& onA, const Activations& onB,
                                 const Output& output) {
      return binary(row, a, b, after, onA, onB, output);
    };
    register_operation(concat("ttnn.", row.names), row.doc,
                       {overload(function, {"input_tensor_a|input_tensor",
                                            "input_tensor_b|exponent",
                                            kKeywordsOnly,
                                            {"activations", std::nullopt},
                                            {"input_tensor_a_activations", std::nullopt},
                                            {"input_tensor_b_activations", std::nullopt}})});
  }
  register_operation("ttnn.where", "`true_value` where the predicate is not 0, else `false_value`.",
                     {overload(where, {"predicate|condition", "true_value", "false_value"})});
  register_operation(
      "ttnn.clamp|clip", "x, within `min` and `max`.",
      {overload(clamp, {"input_tensor", {"min", std::nullopt}, {"max", std::nullopt}})});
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
