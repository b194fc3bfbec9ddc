#include "ops/kits/formula/Expression.h"

#include "ops/kits/formula/Elementwise.h"
#include "ops/kits/formula/Rows.h"
#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

using formula::Int, formula::Term;

/// The narrowest of the types that holds the values of all. Only int32 and uint32 have none.
DataFormat promoted(std::span<const DataFormat> types) {
  return std::ranges::max(types, {}, [](DataFormat type) { return info(type).elementBytes; });
}

} // namespace

Expression::Expression(std::vector<Named> given, bool mayUseIntegers, std::optional<Named> chooser)
    : values(std::move(given)), condition(std::move(chooser)) {
  std::vector<Named> all = values;
  if (condition)
    all.insert(all.begin(), *condition);
  for (const auto& [name, value] : all) {
    if (const auto* tensor = std::get_if<Tensor>(&value)) {
      const std::optional<Shape> both = broadcast(shape, tensor->shape());
      if (!both)
        refuse(name, concat("of a shape that broadcasts with ", shapeText(shape)),
               shapeText(tensor->shape()));
      shape = *both;
      if (!first || (first->layout() != Layout::Tile && tensor->layout() == Layout::Tile))
        first = *tensor;
    }
  }
  if (!first)
    throw Error(ErrorKind::Type, concat("'", all.front().name,
                                        "' must be a ttnn.Tensor if no other operand is one"));

  std::vector<DataFormat> types;
  bool integers = mayUseIntegers;
  for (const auto& [name, value] : values) {
    if (const auto* tensor = std::get_if<Tensor>(&value))
      types.push_back(tensor->dtype());
    integers = integers && !std::holds_alternative<double>(value);
  }
  if (types.empty()) // The numbers need not fit the type of a mask.
    types.push_back(isInteger(first->dtype()) ? formatInDst(first->dtype()) : first->dtype());
  if (const auto real = std::ranges::find_if_not(types, isInteger); real != types.end()) {
    natural = *real;
  } else if (integers) {
    natural = promoted(types);
    domain = formatInDst(natural);
    for (const auto& [name, value] : values)
      if (const auto* tensor = std::get_if<Tensor>(&value);
          tensor && tensor->dtype() != natural && promoted({{tensor->dtype(), natural}}) != natural)
        refuse(name, concat("of a type that ", info(natural).name, " can hold"),
               info(tensor->dtype()).name, "convert one of the operands with ttnn.typecast");
  }
}

Term Expression::flipUnsigned(const Term& term) const {
  return isUnsigned() ? flipSign(Int(term)).term : term;
}

void Expression::prepareToCompare(bool selects) {
  comparing = true;
  const bool narrow = natural != DataFormat::Float32;
  for (auto& [name, value] : values) {
    if (std::holds_alternative<Tensor>(value))
      continue;
    const double number = numberOf(value);
    if (usesIntegers())
      fillBits(name, number, selects ? natural : domain);

    else if (narrow)
      value = double{fromBFloat16(toBFloat16(static_cast<float>(number)))};
  }
}

Term Expression::load(const Named& operand) {
  const auto index = static_cast<size_t>(std::ranges::find(loaded, operand.name) - loaded.begin());
  if (index == loaded.size()) {
    loaded.emplace_back(operand.name);
    operands.push_back(std::get<Tensor>(operand.value));
  }
  return Term::operand(index);
}

Term Expression::value(size_t index) {
  const auto& [name, value] = values[index];
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    const Term tile = load(values[index]);
    return isInteger(tensor->dtype()) && !usesIntegers()
               ? tile.converted(formatInDst(tensor->dtype()), DataFormat::Float32)
               : tile;
  }
  if (const auto* whole = std::get_if<int64_t>(&value); whole && usesIntegers()) {
    // Of either sign, since a mask may be written as ~1 or as 0xFFFFFFFE.
    const uint32_t bits = 8 * info(comparing ? domain : natural).elementBytes;
    if (*whole < -(int64_t{1} << (bits - 1)) || *whole >= int64_t{1} << bits)
      refuse(name, concat("a number of at most ", bits, " bits"), concat(*whole),
             bits < 32 ? "convert the tensor with ttnn.typecast" : "");
  }
  return Term::fill(numberOf(value), usesIntegers());
}

Term Expression::conditionBits() {
  const Tensor& tensor = std::get<Tensor>(condition.value().value);
  Term tile = load(condition.value());
  if (isInteger(tensor.dtype()) == usesIntegers()) // The chip takes -0 for true.
    return usesIntegers() ? tile : abs(formula::Float(tile)).term;
  return usesIntegers() ? nez(formula::Float(tile)).term
                        : tile.converted(DataFormat::Int32, DataFormat::Float32);
}

Term Expression::apply(const formula::Function& function, std::vector<Term> arguments,
                       const std::vector<double>& parameters) {
  if (!usesIntegers() && !function.onFloats) {
    for (const auto& [name, value] : values) {
      const auto* tensor = std::get_if<Tensor>(&value);
      if (tensor ? !isInteger(tensor->dtype()) : std::holds_alternative<double>(value))
        refuse(name, "of an integer type", tensor ? info(tensor->dtype()).name : "a float");
    }
    throw Error(ErrorKind::Value, "a function of integers is applied to floats");
  }
  if (usesIntegers() && !function.onIntegers) {
    for (Term& argument : arguments)
      argument = argument.converted(domain, DataFormat::Float32);
    domain = natural = DataFormat::Float32;
  }
  for (const double parameter :
       std::span(parameters).first(usesIntegers() ? parameters.size() : 0)) {
    if (!function.takesDecimals)
      fillBits("parameter", parameter, natural);
    else if (parameter < 0)
      refuse("decimals", "0 or more for integers", concat(parameter));
  }
  const std::optional<Int>& onIntegers =
      isUnsigned() && function.onUnsigned ? function.onUnsigned : function.onIntegers;
  const Term& body = usesIntegers() ? onIntegers.value().term : function.onFloats.value().term;
  return body.applied(std::move(arguments), parameters);
}

Term Expression::activate(Term term, const std::optional<std::vector<Activation>>& activations) {
  for (const auto& [function, parameters] : activations.value_or(std::vector<Activation>()))
    term = apply(function, {term}, parameters);
  return term;
}

void Expression::requireRoomIn(const Tensor& target) const {
  if (isInteger(target.dtype()) && natural != target.dtype())
    throw Error(ErrorKind::Type,
                concat("its result is ", info(natural).name, ", and does not fit the ",
                       info(target.dtype()).name, " that it replaces"),
                "call the form that is not in place");
}

Tensor Expression::run(Term term, const Output& output, std::optional<bool> fast) {
  const DataFormat wanted = output.dtype.value_or(natural);
  // Arithmetic wraps at the width of the result's own type, whatever that is converted to.
  if (natural == DataFormat::UInt16 || natural == DataFormat::UInt8)
    term = (Int(term) & (natural == DataFormat::UInt16 ? UINT16_MAX : UINT8_MAX)).term;
  const DataFormat held = usesIntegers() ? formatInDst(natural) : domain;
  if (wanted != natural && (isInteger(wanted) || usesIntegers()))
    term = term.converted(held, isInteger(wanted) ? wanted : DataFormat::Float32);

  const bool followsTarget =
      output.output_tensor &&
      std::ranges::count(operands, output.output_tensor->layout(), &Tensor::layout) != 0;
  const Tensor& like = followsTarget ? *output.output_tensor : first.value();
  const auto suits = [&](const Tensor& each) { return suitsRowsOf(shape, each); };
  if (like.layout() == Layout::RowMajor && std::ranges::all_of(operands, suits) &&
      !isBlockFloat(wanted))
    return evaluate(term, operands, shape, wanted, output, fast);
  return inLayoutOf(like, output, [&](const Output& target) {
    std::ranges::transform(operands, operands.begin(), tiled);
    return evaluate(term, operands, shape, wanted, target, fast);
  });
}

} // namespace tw::ops
