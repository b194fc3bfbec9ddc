// The unary operations, which are also the activations that others can fuse. Each is one row here,
// and one in golden.py.

#include "ops/kits/gather/Rearrange.h"
#include "ops/library/elementwise/Card.h"

#include <cstring>
#include <numbers>

namespace tw::ops {
namespace {

using namespace formula;

/// The chip's own softplus is off by 0.16%, and is 0 below -5.
Float accurateSoftplus(const Float& a) { return relu(a) + log1p(exp(-abs(a))); }

struct Unary {
  const char* names;
  const char* doc;
  Function function;
  std::vector<Parameter> parameters;

  std::string_view name() const { return {names, std::strcspn(names, "|")}; }
};

const std::vector<Unary>& table() {
  static const std::vector<Unary> rows = {
      {"identity", "x.", {x, i}},
      {"abs", "|x|.", {abs(x), abs(i), i}},
      {"neg", "-x.", {-x, -i}},
      {"square", "x * x.", {square(x), i * i}},
      {"sign", "-1, 0 or 1.", {sign(x), clamp(i, -1, 1), i != 0}},
      {"signbit", "1 where the sign is set.", {signbit(x), i < 0, i & 0}},
      {"reciprocal|recip", "1 / x.", {recip(x)}},
      {"sqrt", "The square root.", {sqrt(x)}},
      {"rsqrt", "1 / sqrt(x).", {rsqrt(x)}},
      {"exp", "e ** x.", {exp(x)}},
      {"exp2", "2 ** x.", {exp2(x)}},
      {"expm1", "e ** x - 1.", {expm1(x)}},
      {"log", "The natural logarithm.", {log(x)}},
      {"log2", "The logarithm to base 2.", {scaledLog(x, std::numbers::log2e)}},
      {"log10", "The logarithm to base 10.", {scaledLog(x, std::numbers::log10e)}},
      {"log1p", "log(1 + x).", {log1p(x)}},
      {"sin", "The sine.", {sin(x)}},
      {"cos", "The cosine.", {cos(x)}},
      {"tan", "The tangent.", {tan(x)}},
      {"asin", "The inverse sine.", {asin(x)}},
      {"acos", "The inverse cosine.", {acos(x)}},
      {"atan", "The inverse tangent.", {atan(x)}},
      {"sinh", "The hyperbolic sine.", {sinh(x)}},
      {"cosh", "The hyperbolic cosine.", {cosh(x)}},
      {"tanh", "The hyperbolic tangent.", {tanh(x)}},
      {"asinh", "The inverse hyperbolic sine.", {asinh(x)}},
      {"acosh", "The inverse hyperbolic cosine.", {acosh(x)}},
      {"atanh", "The inverse hyperbolic tangent.", {atanh(x)}},
      {"erf", "The error function.", {erf(x)}},
      {"erfc", "1 - erf(x).", {erfc(x)}},
      {"floor", "Rounds down.", {floor(x), i}},
      {"ceil", "Rounds up.", {ceil(x), i}},
      {"trunc", "Rounds toward zero.", {trunc(x), i}},
      {"frac", "x - trunc(x).", {frac(x)}},
      {"round",
       "Rounds to nearest, ties to even.",
       {round(x, p), i, std::nullopt, true},
       {{"decimals", 0}}},

      {"eqz|logical_not", "1 where x == 0, else 0.", {eqz(x), i == 0}},
      {"nez", "1 where x != 0, else 0.", {nez(x), i != 0}},
      {"ltz", "1 where x < 0, else 0.", {ltz(x), i < 0, i & 0}},
      {"lez", "1 where x <= 0, else 0.", {lez(x), i <= 0, i == 0}},
      {"gtz", "1 where x > 0, else 0.", {gtz(x), i > 0, i != 0}},
      {"gez", "1 where x >= 0, else 0.", {gez(x), i >= 0, eqz(i & 0)}},
      {"isnan", "1 for a NaN, else 0.", {x != x, i & 0}}, // NOLINT(misc-redundant-expression)
      {"isinf", "1 for an infinity, else 0.", {abs(x) == INFINITY, i & 0}},
      {"isfinite", "1 for a finite number, else 0.", {abs(x) < INFINITY, eqz(i & 0)}},
      {"bitwise_not", "~x.", {std::nullopt, ~i}},

      {"relu", "max(x, 0).", {relu(x), relu(i), i}},
      {"relu6", "min(max(x, 0), 6).", {reluMax(x, 6), clamp(i, 0, 6), unsignedMin(i, 6)}},
      {"relu_max",
       "max(min(x, upper_limit), 0).",
       {reluMax(x, p), relu(min(i, p)), unsignedMin(i, p)},
       {"upper_limit"}},
      {"relu_min",
       "max(x, lower_limit).",
       {maxScalar(x, p), max(i, p), unsignedMax(i, p)},
       {"lower_limit"}},
      {"leaky_relu",
       "x, or negative_slope * x below 0.",
       {leakyRelu(x, p)},
       {{"negative_slope|slope", 0.01}}},
      {"elu", "x, or alpha * expm1(x) below 0.", {elu(x, p)}, {{"alpha", 1.0}}},
      {"celu",
       "x, or alpha * expm1(x / alpha) below 0.",
       {celu(x, p, p.reciprocal())},
       {{"alpha", 1.0}}},
      {"selu",
       "scale * elu(x, alpha).",
       {selu(x, p, q)},
       {{"scale", 1.0507009873554805}, {"alpha", 1.6732632423543772}}},
      {"gelu", "x times the normal distribution function of x.", {gelu(x)}},
      {"sigmoid", "1 / (1 + e ** -x).", {sigmoid(x)}},
      {"sigmoid_accurate",
       "sigmoid(x), whose fast form approximates only the power.",
       {sigmoid(x)}},
      {"log_sigmoid", "log(sigmoid(x)).", {-accurateSoftplus(-x)}},
      {"silu|swish", "x * sigmoid(x).", {silu(x)}},
      {"mish", "x * tanh(softplus(x)).", {x * tanh(accurateSoftplus(x))}},
      {"softsign", "x / (1 + |x|).", {softsign(x)}},
      {"softplus",
       "log(1 + e ** (beta * x)) / beta, or x where beta * x passes the threshold.",
       {softplus(x, p, p.reciprocal(), q)},
       {{"beta", 1.0}, {"threshold", 20.0}}},
      {"hardsigmoid", "x / 6 + 1 / 2, within 0 and 1.", {hardsigmoid(x)}},
      {"hardswish", "x * hardsigmoid(x).", {x * hardsigmoid(x)}},
      {"tanhshrink", "x - tanh(x).", {x - tanh(x)}},
      {"hardshrink", "x, or 0 where |x| <= lambd.", {where(abs(x) <= p, 0, x)}, {{"lambd", 0.5}}},
      {"softshrink",
       "x, moved toward 0 by at most lambd.",
       {x - min(max(x, -Float(p)), p)},
       {{"lambd", 0.5}}},
      {"heaviside", "0 below 0, `value` at 0, and 1 above.", {where(eqz(x), p, gtz(x))}, {"value"}},
      {"hardtanh",
       "x, within min_val and max_val.",
       {hardtanh(x, p, q), clamp(i, p, q),
        flipSign(min(max(flipSign(i), flipSign(p)), flipSign(q)))},
       {{"min_val|min", -1.0}, {"max_val|max", 1.0}}},
      {"threshold",
       "x, or `value` where x <= threshold.",
       {where(x <= p, q, x), where(max(i, p) - p, i, q), where(unsignedMax(i, p) - p, i, q)},
       {"threshold", "value"}},
  };
  return rows;
}

/// From an operation to its other name in ttnn's UnaryOpType.
constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
    {"abs", "abs_int32"},
    {"eqz", "logical_not_unary"},
    {"log_sigmoid", "logsigmoid"},
    {"leaky_relu", "prelu_sfpu"},
    {"hardtanh", "clamp_tss"}};

Tensor unary(std::string_view name, const Function& function, const Tensor& input,
             const std::vector<double>& parameters, const Output& output) {
  Expression expression({{"input_tensor", input}}, true);
  const Term result = expression.apply(function, {expression.value(0)}, parameters);
  warnOfUnary(name, input);
  return expression.run(result, output);
}

Function sigmoidOfFastPower() {
  const Term power = fastFormOf("exp", {exp(x)}).onFloats.value().term;
  return {recip(addScalar(Float(power.applied({(-x).term})), 1))};
}

/// Its parameters vary from row to row, so it has no C++ function of its own.
Overload overloadOf(const Unary& row) {
  Overload result = {.parameters = {"input_tensor"}, .types = {detail::typeOf<Tensor>()}};
  for (const Parameter& parameter : row.parameters) {
    const bool whole = parameter.byDefault && parameter.byDefault->get<int64_t>();
    result.parameters.push_back(parameter);
    result.types.push_back(whole ? detail::typeOf<int32_t>() : detail::typeOf<double>());
  }
  result.parameters.insert(result.parameters.end(),
                           {kKeywordsOnly, {"fast_and_approximate_mode", false}});
  result.types.push_back(detail::typeOf<bool>());
  result.invoke = [&row](std::span<const Value> values, const Output& output) {
    std::vector<double> parameters;
    for (const Value& value : values.subspan(1, row.parameters.size()))
      parameters.push_back(detail::converted<double>(value));
    Function function = row.function;
    if (detail::converted<bool>(values[1 + row.parameters.size()]))
      function = row.name() == "sigmoid_accurate" ? sigmoidOfFastPower()
                                                  : fastFormOf(row.name(), function);
    return Value(unary(row.name(), function, *values.front().get<Tensor>(), parameters, output));
  };
  return result;
}

enum class GeluVariant : uint8_t { Accurate, FastLut, Tanh };
enum class SigmoidMode : uint8_t { FastApproximate, AccurateWithFastExp, Accurate };

Tensor geluAs(const Tensor& input, GeluVariant variant, const Output& output) {
  const Function function = {variant == GeluVariant::Tanh ? geluTanh(x) : gelu(x)};
  return unary("gelu", variant == GeluVariant::FastLut ? fastFormOf("gelu", function) : function,
               input, {}, output);
}

Tensor sigmoidAs(const Tensor& input, int64_t vectorMode, SigmoidMode mode, const Output& output) {
  constexpr int64_t kLeftFaces = 2;
  constexpr int64_t kAllFaces = 4;
  if (vectorMode != kLeftFaces && vectorMode != kAllFaces)
    refuse("vector_mode", "2 or 4", concat(vectorMode));
  if (mode == SigmoidMode::AccurateWithFastExp)
    return unary("sigmoid", sigmoidOfFastPower(), input, {}, output);
  const bool fast = mode == SigmoidMode::FastApproximate;
  const Function whole = fast ? fastFormOf("sigmoid", {sigmoid(x)}) : Function{sigmoid(x)};
  if (vectorMode == kAllFaces)
    return unary("sigmoid", whole, input, {}, output);
  const Function half = {Float(whole.onFloats.value().term.withTemplateArguments(
      fast ? "VectorMode::C, true" : "VectorMode::C"))};
  return inLayoutOf(input, output, [&](const Output& target) {
    return unary("sigmoid", half, tiled(input), {}, target);
  });
}

Tensor chain(const Tensor& input, const ActivationList& steps, const Output& output) {
  Expression expression({{"input_tensor", input}}, true);
  const Term result = expression.activate(expression.value(0), steps);
  warnOfStrings(steps);
  return expression.run(result, output);
}

Tensor plusOne(const Tensor& input, const std::optional<Cores>&, bool skipsNegatives,
               const Output& output) {
  requireDtype("input_tensor", input, {DataFormat::Int32, DataFormat::UInt32});
  if (input.layout() != Layout::RowMajor)
    warnCard("only the row-major layout is supported for inputs");
  // The sum is above both 0 and the number just if that is not negative, and does not wrap.
  const Int next = skipsNegatives ? i + (i + 1 > relu(i)) : i + 1;
  Expression expression({{"input_tensor", input}}, true);
  return expression.run(expression.apply({std::nullopt, next}, {expression.value(0)}), output);
}

Tensor typecast(const Tensor& input, const Output& output) {
  if (!output.dtype)
    throw Error(ErrorKind::Type, "'dtype' must be given");
  Expression expression({{"input_tensor", input}}, true);
  return expression.run(expression.value(0), output);
}

Tensor typecastFrom(const Tensor& input, DataFormat from, DataFormat to, const Output& output) {
  if (from != input.dtype())
    refuse("input_dtype", concat(info(input.dtype()).name, ", as the tensor is"), info(from).name);
  if (output.dtype.value_or(to) != to)
    refuse("output_dtype", concat(info(*output.dtype).name, ", as the other arguments ask"),
           info(to).name);
  return typecast(input, {to, output.memory_config, output.output_tensor});
}

void registerAll() {
  register_enum<GeluVariant>("ttnn.GeluVariant");
  register_enum<SigmoidMode>("ttnn.SigmoidMode");
  for (const Unary& row : table()) {
    std::vector<Overload> overloads = {overloadOf(row)};
    if (row.name() == "gelu")
      overloads.push_back(overload(geluAs, {"input_tensor", kKeywordsOnly, "variant"}));
    if (row.name() == "sigmoid")
      overloads.push_back(overload(
          sigmoidAs, {"input_tensor", kKeywordsOnly, {"vector_mode", 4}, {"mode", "Accurate"}}));
    if (row.name() == "eqz")
      register_operation("ttnn.logical_not_", concat(row.doc, " It replaces x."),
                         {inPlace(overloads.front())}, {.takesSmallTiles = true});
    register_operation(concat("ttnn.", row.names), row.doc, std::move(overloads),
                       {.takesEmptyTensors = true, .takesSmallTiles = true});
    registerActivation(row.names, row.function, row.parameters);
    for (const auto& [name, spelling] : kSpellings)
      if (name == row.name())
        registerActivation(spelling, row.function, row.parameters);
  }

  register_operation("ttnn.unary_chain", "Applies each activation in turn, in one launch.",
                     {overload(chain, {"input_tensor", "ops_chain"})}, {.takesSmallTiles = true});
  register_operation("ttnn.plus_one",
                     "Adds 1 to each integer, in place. With `skip_negative_entries` it leaves "
                     "negative ones and the largest int32.",
                     {inPlace(overload(plusOne, {"input_tensor",
                                                 {"sub_core_grids", std::nullopt},
                                                 {"skip_negative_entries", false}}))});
  register_operation(
      "ttnn.typecast|experimental.typecast", "Converts to another type, as the chip does.",
      {overload(typecast, {"input_tensor", "dtype", "memory_config", "output_tensor"}),
       overload(typecastFrom, {"input_tensor", "input_dtype", "output_dtype"})},
      {.takesEmptyTensors = true, .takesSmallTiles = true});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
