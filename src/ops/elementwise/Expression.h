// Builds the formula of an element-wise call: checks that its operands broadcast, chooses between
// integers and floats, and converts on the way in and out.
#pragma once

#include "ops/Operation.h"
#include "ops/elementwise/Formula.h"

namespace tw::ops {

using Operand = std::variant<Tensor, int64_t, double>;

/// Of an operand that is not a tensor.
inline double numberOf(const Operand& operand) {
  return operand.index() == 1 ? static_cast<double>(std::get<1>(operand)) : std::get<2>(operand);
}

/// A function in formulas, which take their arguments from the stack.
struct Function {
  const char* onFloats = nullptr;   ///< Null if it is for integers only.
  const char* onIntegers = nullptr; ///< Null if integers become floats.
  const char* onUnsigned = nullptr; ///< For uint32, if `onIntegers` would see a sign.
  bool takesDecimals = false;       ///< Other parameters are values of the operand's type.
};

/// A unary operation that is fused into another.
struct Activation {
  Function function;
  std::vector<double> parameters;
};

/// A name, or a list of a name and parameters.
template <>
struct Argument<Activation> {
  static std::string name() { return "ttnn.UnaryWithParam | ttnn.UnaryOpType | the name of one"; }
  static std::optional<Activation> from(const Value& value);
};

class Expression {
public:
  struct Named {
    const char* name;
    Operand value;
  };

  /// It computes on integers if it may, and all of `values` are integers. A `condition` broadcasts
  /// with them, but has no say in the type.
  Expression(std::vector<Named> values, bool mayUseIntegers, std::optional<Named> condition = {});

  bool usesIntegers() const { return isInteger(domain); }
  bool isUnsigned() const { return domain == DataFormat::UInt32; }

  /// Makes the order of values that of their bits as int32; applied again, it undoes that.
  void flipUnsigned();
  /// For a function that compares: a number is rounded to the tensors' type, and refused if that is
  /// an integer type that cannot hold it. Unless the function `selects` its result among the
  /// operands, any integer type counts as 32 bits wide.
  void prepareToCompare(bool selects);

  void push(size_t value);
  /// Pushes something whose bits are zero where the condition is.
  void pushCondition();
  void apply(const Function& function, std::span<const double> parameters = {});
  void activate(const std::vector<Activation>& activations);

  Tensor run(const Output& output);

private:
  void load(const Named& operand);

  std::vector<Named> values;
  std::optional<Named> condition;
  std::optional<Tensor> first; ///< Of the values, or else the condition.
  Shape shape;
  DataFormat domain = DataFormat::Float32;  ///< Or Int32 or UInt32.
  DataFormat natural = DataFormat::Float32; ///< Of the result.
  Formula formula;
  bool comparing = false;
  std::vector<Tensor> operands;
  std::vector<std::string_view> loaded; ///< Their names.
};

} // namespace tw::ops
