// The element-wise operations of two operands. Those may be numbers, and tensors of any types that
// broadcast.

#include "ops/framework/Signature.h"
#include "ops/library/elementwise/Card.h"

namespace tw::ops {
namespace {

using namespace formula;
using Activations = std::optional<ActivationList>;

enum class Kind : uint8_t {
  Plain,
  Compares,
  Selects, ///< It compares, and gives one of its operands.
  Raises   ///< A whole number as the second operand may become a chain of products.
};

struct Binary {
  const char* names;
  const char* doc;
  Function function;
  Kind kind = Kind::Plain;
  std::optional<Float> withNumber; ///< A quicker formula for a float as the second operand.

  std::string name() const { return detail::splitNames(names).front(); }
};

using enum Kind;

/// The chip divides only signed numbers. Twice the quotient of half the dividend is short by at
/// most 1, and so is 0 for a divisor that has its top bit set.
Int unsignedQuotient() {
  const Int estimate = (truncatedQuotient(shiftRightLogical(i, 1), j) << 1) & ~(j >> 31);
  const Int k(Term::argument(2));
  const Int corrected = (flipSign(i - k * j) >= flipSign(j)) + k;
  return Int(corrected.term.applied({i.term, j.term, estimate.term}));
}
Int unsignedRemainder() { return i - unsignedQuotient() * j; }

Function floorDivision() { return {floor(x / y), flooredQuotient(i, j), unsignedQuotient()}; }
Function truncatedDivision() { return {trunc(x / y), truncatedQuotient(i, j), unsignedQuotient()}; }

template <typename Type>
Type wholePower(const Type& base, int64_t exponent) {
  if (exponent < 2)
    return exponent == 0 ? Type(Scalar(1)) : base;
  return exponent % 2 == 0 ? square(wholePower(base, exponent / 2))
                           : wholePower(base, exponent - 1) * base;
}

const std::vector<Binary>& table() {
  static const std::vector<Binary> rows = {
      {"add", "a + b.", {x + y, i + j}, Plain, addScalar(x, p)},
      {"subtract|sub", "a - b.", {x - y, i - j}, Plain, subScalar(x, p)},
      {"rsub", "b - a.", {rsub(x, y), j - i}, Plain, rsubScalar(x, p)},
      {"multiply|mul", "a * b.", {x * y, i * j}, Plain, mulScalar(x, p)},
      {"divide|div", "a / b, which `rounding_mode` may round: 'floor' or 'trunc'.", {x / y}},
      {"floor_div", "a // b.", floorDivision()},
      {"remainder",
       "a % b, with the sign of b.",
       {remainder(x, y), remainder(i, j), unsignedRemainder()}},
      {"fmod",
       "The remainder of a / b, with the sign of a.",
       {fmod(x, y), fmod(i, j), unsignedRemainder()}},
      {"pow", "a ** b.", {pow(x, y)}, Raises},
      {"atan2", "The angle of the point (b, a).", {atan2(x, y)}},
      {"squared_difference", "(a - b) ** 2.", {square(x - y), square(i - j)}},
      {"maximum", "The larger.", {max(x, y), max(i, j)}, Selects},
      {"minimum", "The smaller.", {min(x, y), min(i, j)}, Selects},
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
      {"bitwise_left_shift|logical_left_shift", "a << b.", {std::nullopt, i << j}},
      {"bitwise_right_shift", "a >> b.", {std::nullopt, i >> min(j, 31), shiftRightLogical(i, j)}},
      {"logical_right_shift",
       "a >> b, with zeros shifted in.",
       {std::nullopt, shiftRightLogical(i, j)}},
  };
  return rows;
}

/// Those that ttnn also has in place, with an underscore after each name.
constexpr std::string_view kInPlace[] = {
    "add", "subtract", "rsub", "multiply", "divide",      "squared_difference", "eq",         "ne",
    "lt",  "le",       "gt",   "ge",       "logical_and", "logical_or",         "logical_xor"};

struct Call {
  Operand a;
  Operand b;
  std::optional<bool> fast;
  Activations after;
  Activations onA;
  Activations onB;
  bool overwrites = false;
};

bool keepIntegers(const Activations& activations) {
  return !activations || std::ranges::all_of(*activations, [](const Activation& each) {
    return each.function.onIntegers.has_value();
  });
}

/// Beside a tensor of integers that can hold it, 2.0 becomes 2.
void makeWhole(Operand& number, const Operand& other) {
  const auto* real = std::get_if<double>(&number);
  const auto* tensor = std::get_if<Tensor>(&other);
  if (!real || !tensor || !isInteger(tensor->dtype()) || *real != std::trunc(*real))
    return;
  const double count = std::ldexp(1, 8 * static_cast<int>(info(tensor->dtype()).elementBytes));
  const double least = tensor->dtype() == DataFormat::Int32 ? -count / 2 : 0;
  if (least <= *real && *real < least + count)
    number = static_cast<int64_t>(*real);
}

/// Integers are always multiplied out, and floats, as in ttnn, up to their cubes.
std::optional<Function> productsFor(const Call& call, bool ofIntegers) {
  const bool isNumber = !std::holds_alternative<Tensor>(call.b) && !call.onB;
  const double exponent = isNumber ? numberOf(call.b) : -1;
  if (ofIntegers && (exponent < 0 || exponent > INT32_MAX))
    refuse("exponent", "a number from 0 to 2 ** 31 - 1 if the base is of an integer type",
           isNumber ? concat(std::get<int64_t>(call.b)) : "a tensor, or one with activations",
           "convert the base with ttnn.typecast");
  if (!ofIntegers && (exponent < 0 || exponent > 3 || exponent != std::trunc(exponent)))
    return std::nullopt;
  const auto whole = static_cast<int64_t>(exponent);
  return Function{wholePower(x, whole), wholePower(i, whole)};
}

Tensor binary(const Binary& row, Call call, const Output& output) {
  const std::string name = row.name();
  if (takesWholeFloats(name)) {
    makeWhole(call.a, call.b);
    makeWhole(call.b, call.a);
  }
  const bool compares = row.kind == Compares || row.kind == Selects;
  const bool hasIntegers = row.function.onIntegers || row.kind == Raises;
  Expression expression({{"input_tensor_a", call.a}, {"input_tensor_b", call.b}},
                        hasIntegers && keepIntegers(call.onA) && keepIntegers(call.onB));
  if (compares)
    expression.prepareToCompare(row.kind == Selects);
  const auto operand = [&](size_t index, const Activations& activations) {
    const Term term = expression.activate(expression.value(index), activations);
    return compares ? expression.flipUnsigned(term) : term;
  };
  const auto products =
      row.kind == Raises ? productsFor(call, expression.usesIntegers()) : std::nullopt;
  Term result = operand(0, call.onA);
  if (products)
    result = expression.apply(*products, {result});
  else if (row.withNumber && call.b.index() != 0 && !call.onB && !expression.usesIntegers())
    result = expression.apply({row.withNumber}, {result}, {numberOf(call.b)});
  else
    result = expression.apply(row.function, {result, operand(1, call.onB)});
  if (row.kind == Selects)
    result = expression.flipUnsigned(result);
  result = expression.activate(result, call.after);
  if (call.overwrites && row.kind != Compares)
    expression.requireRoomIn(std::get<Tensor>(call.a));

  warnOfBinary(name, call.a, call.b);
  for (const Activations* each : {&call.after, &call.onA, &call.onB})
    warnOfStrings(*each);
  return expression.run(result, output, call.fast);
}

/// `First` is `Tensor` for the form that works in place.
template <typename First>
Overload overloadOf(const Binary& row) {
  const std::string name = row.name();
  const char* second = name == "pow"    ? "input_tensor_b|exponent"
                       : name == "fmod" ? "input_tensor_b|scalar"
                                        : "input_tensor_b|value";
  std::vector<Parameter> parameters = {"input_tensor_a|input_tensor",
                                       second,
                                       kKeywordsOnly,
                                       {"fast_and_approximate_mode", std::nullopt},
                                       {"activations", std::nullopt},
                                       {"input_tensor_a_activations", std::nullopt},
                                       {"input_tensor_b_activations", std::nullopt}};
  constexpr bool kOverwrites = std::same_as<First, Tensor>;
  if (name != "divide")
    return overload(
        [&row](const First& a, const Operand& b, std::optional<bool> fast, const Activations& after,
               const Activations& onA, const Activations& onB, const Output& output) {
          return binary(row, {a, b, fast, after, onA, onB, kOverwrites}, output);
        },
        parameters);

  parameters.emplace_back("rounding_mode|round_mode", std::nullopt);
  return overload(
      [&row](const First& a, const Operand& b, std::optional<bool> fast, const Activations& after,
             const Activations& onA, const Activations& onB, const std::optional<std::string>& mode,
             const Output& output) {
        if (mode && mode != "floor" && mode != "trunc")
          refuse("rounding_mode", "None, 'floor' or 'trunc'", Value(*mode).text());
        Binary rounded = row;
        if (mode)
          rounded.function = mode == "floor" ? floorDivision() : truncatedDivision();
        return binary(rounded, {a, b, fast, after, onA, onB, kOverwrites}, output);
      },
      parameters);
}

enum class BcastOpMath : uint8_t { ADD, SUB, MUL };
enum class BcastOpDim : uint8_t { H, W, HW };

/// Only the first row or column of `b` counts. Older models pad it to a whole tile.
Tensor bcast(const Tensor& a, const Tensor& b, BcastOpMath math, BcastOpDim dim,
             const Output& output) {
  Shape used = b.shape();
  if (dim != BcastOpDim::W && used.size() > 1)
    used.end()[-2] = 1;
  if (dim != BcastOpDim::H && !used.empty())
    used.back() = 1;
  if (broadcast(a.shape(), used) != withRank(a.shape(), used.size()))
    refuse("input_b", concat("of a shape that spreads over ", shapeText(a.shape())),
           shapeText(b.shape()));
  const Tensor part = used == b.shape()
                          ? b
                          : call("ttnn.slice", {b, Shape(used.size()), used},
                                 {.memory_config = MemoryConfig{b.memoryConfig().space}});
  constexpr const char* kNames[] = {"ttnn.add", "ttnn.subtract", "ttnn.multiply"};
  return call(kNames[static_cast<size_t>(math)], {a, part}, output,
              {{"fast_and_approximate_mode", true}});
}

void registerAll() {
  for (const Binary& row : table()) {
    register_operation(concat("ttnn.", row.names), row.doc, {overloadOf<Operand>(row)},
                       {.takesEmptyTensors = true, .takesSmallTiles = true});
    if (std::ranges::count(kInPlace, row.name()) != 0)
      register_operation(concat("ttnn.", joined(detail::splitNames(row.names), "_|"), '_'),
                         concat(row.doc, " It replaces a."), {inPlace(overloadOf<Tensor>(row))},
                         {.takesSmallTiles = true});
  }
  register_enum<BcastOpMath>("ttnn.BcastOpMath");
  register_enum<BcastOpDim>("ttnn.BcastOpDim");
  register_operation("ttnn.bcast",
                     "Adds, subtracts or multiplies by the first row (H), the first column (W) or "
                     "the first element (HW) of b.",
                     {overload(bcast, {"input_a", "input_b", "math_op", "dim"})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
