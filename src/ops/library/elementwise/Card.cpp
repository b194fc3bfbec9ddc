// The lists are what ttnn 0.81.1 answered to each operation and type.

#include "ops/library/elementwise/Card.h"

namespace tw::ops {
namespace {

using enum DataFormat;

bool isAmong(std::string_view name, std::string_view names) {
  return concat(' ', names, ' ').find(concat(' ', name, ' ')) != std::string::npos;
}

constexpr std::string_view kComparisons = "eq ne lt le gt ge";
constexpr std::string_view kSums =
    "add subtract rsub squared_difference logical_and logical_or logical_xor";

bool unaryTakes(std::string_view name, DataFormat type) {
  if (!isInteger(type) || isAmong(name, "identity abs relu relu6 relu_max relu_min"))
    return true;
  if (isAmong(name, "square eqz nez"))
    return type != UInt8;
  if (name == "bitwise_not")
    return type == Int32 || type == UInt32;
  if (name == "leaky_relu")
    return type != Int32;
  return type == Int32 && isAmong(name, "neg signbit ltz lez gtz gez clamp");
}

/// For two tensors of that type.
bool binaryTakes(std::string_view name, DataFormat type) {
  if (!isInteger(type) || isAmong(name, kComparisons))
    return true;
  if (isAmong(name, kSums) || name == "multiply" || name.starts_with("bitwise_"))
    return type != UInt8;
  if (isAmong(name, "remainder maximum minimum logical_right_shift"))
    return type == Int32 || type == UInt32;
  return type == Int32 && isAmong(name, "divide floor_div fmod isclose");
}

bool mixes(std::string_view name, DataFormat a, DataFormat b) {
  const bool converts = isAmong(name, "multiply divide floor_div isclose");
  if (!isInteger(a) && !isInteger(b))
    return converts || isAmong(name, kSums) || isAmong(name, kComparisons);
  const auto isNarrow = [](DataFormat type) { return type == UInt16 || type == UInt8; };
  return converts && !isNarrow(a) && !isNarrow(b) &&
         (isInteger(a) != isInteger(b) || name == "isclose");
}

void warnOfType(DataFormat type) {
  warnCard(concat("the operation does not support ", info(type).name),
           "convert the tensor with ttnn.typecast");
}

void warnOfNumber(std::string_view name, DataFormat type, const Operand& number) {
  const bool isFloat = std::holds_alternative<double>(number);
  if (isFloat && (type == Int32 || type == UInt32) && takesWholeFloats(name))
    return warnCard(concat("a tensor of ", info(type).name, " cannot represent the scalar ",
                           Value(numberOf(number)).text()),
                    "convert the tensor with ttnn.typecast");
  // With a number, these take the types that a product does.
  const bool asProduct =
      isAmong(name, "pow floor_div") || (name == "divide" && isFloat && type == UInt32);
  if (!binaryTakes(asProduct ? "multiply" : name, type))
    warnOfType(type);
}

void warnOfRanks(const Shape& a, const Shape& b) {
  constexpr size_t kMostBroadcast = 6;
  const size_t rank = std::max({a.size(), b.size(), kMostBroadcast});
  const auto outer = [&](const Shape& shape) {
    Shape extents = withRank(shape, rank);
    extents.resize(rank - kMostBroadcast);
    return extents;
  };
  if (outer(a) != outer(b))
    warnCard("only the last six dimensions can be broadcast");
}

} // namespace

std::optional<ActivationList> Argument<ActivationList>::from(const Value& value) {
  std::optional<std::vector<Activation>> items = Argument<std::vector<Activation>>::from(value);
  if (!items)
    return std::nullopt;
  ActivationList list = {std::move(*items)};
  for (const Value& item : *value.get<Value::List>()) // A member of an enum comes in upper case.
    if (const auto* text = item.get<std::string>(); text && text->front() >= 'a')
      list.name = *text;
  return list;
}

void warnOfUnary(std::string_view name, const Tensor& input) {
  if (!unaryTakes(name, input.dtype()))
    warnOfType(input.dtype());
}

void warnOfBinary(std::string_view name, const Operand& a, const Operand& b) {
  const auto* left = std::get_if<Tensor>(&a);
  const auto* right = std::get_if<Tensor>(&b);
  if (!left || !right)
    return warnOfNumber(name, (left ? left : right)->dtype(), left ? b : a);
  if (left->dtype() == right->dtype()) {
    if (!binaryTakes(name, left->dtype()))
      warnOfType(left->dtype());
  } else if (!mixes(name, left->dtype(), right->dtype())) {
    warnCard(concat("the operation does not mix ", info(left->dtype()).name, " and ",
                    info(right->dtype()).name),
             "convert one of the operands with ttnn.typecast");
  }
  warnOfRanks(left->shape(), right->shape());
}

void warnOfStrings(const std::optional<ActivationList>& activations) {
  if (activations && !activations->name.empty())
    warnCard(concat("an activation cannot be a string, such as '", activations->name, "'"),
             "give a member of ttnn.UnaryOpType");
}

bool takesWholeFloats(std::string_view name) {
  return isAmong(name, kSums) || isAmong(name, kComparisons) || name == "pow";
}

} // namespace tw::ops
