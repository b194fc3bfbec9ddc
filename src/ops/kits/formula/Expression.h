// One element-wise call: checks that its operands broadcast, chooses between integers and floats,
// and converts on the way in and out.
//
//   Expression call({{"input_tensor", input}}, /*mayUseIntegers=*/false);
//   return call.run(call.apply({tanh(x / p) * p}, {call.value(0)}, {cap}), output);
#pragma once

#include "ops/kits/formula/Activation.h"
#include "ops/kits/formula/Functions.h"

namespace tw::ops {

using Operand = std::variant<Tensor, int64_t, double>;

/// Of an operand that is not a tensor.
inline double numberOf(const Operand& operand) {
  return operand.index() == 1 ? static_cast<double>(std::get<1>(operand)) : std::get<2>(operand);
}

class Expression {
public:
  using Term = formula::Term;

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
  Term flipUnsigned(const Term& term) const;
  /// For a function that compares: a number is rounded to the tensors' type, and refused if that is
  /// an integer type that cannot hold it. Unless the function `selects` its result among the
  /// operands, any integer type counts as 32 bits wide.
  void prepareToCompare(bool selects);

  /// One of `values`, in the type that is computed on. Tensors are numbered as they are first asked
  /// for.
  Term value(size_t index);
  /// Something whose bits are zero where the condition is.
  Term conditionBits();
  /// The function's formula for that type. If it has none for integers, they become floats.
  Term apply(const formula::Function& function, std::vector<Term> arguments,
             const std::vector<double>& parameters = {});
  Term activate(Term term, const std::optional<std::vector<Activation>>& activations);

  /// For an operation in place: refuses a result that would be cut to fit the integers of `target`.
  void requireRoomIn(const Tensor& target) const;

  /// `fast` is as for `evaluate`.
  Tensor run(Term term, const Output& output, std::optional<bool> fast = {});

private:
  Term load(const Named& operand);

  std::vector<Named> values;
  std::optional<Named> condition;
  std::optional<Tensor> first; ///< That is tiled, if any is. The result has its layout.
  Shape shape;
  DataFormat domain = DataFormat::Float32;  ///< Or Int32 or UInt32.
  DataFormat natural = DataFormat::Float32; ///< Of the result.

  bool comparing = false;
  std::vector<Tensor> operands;
  std::vector<std::string_view> loaded; ///< Their names.
};

} // namespace tw::ops
