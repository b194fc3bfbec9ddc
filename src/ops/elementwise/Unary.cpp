// The unary operations, which are also the activations that others can fuse. Each is one row.

#include "ops/elementwise/Expression.h"

namespace tw::ops {
namespace {

struct Unary {
  const char* names;
  const char* doc;
  Function function;
  std::vector<Parameter> parameters;
};

// The order of uint32 is that of int32 with the top bit flipped.
#define FLIP " #2147483648 bitwise_xor "

const std::vector<Unary>& table() {
  static const std::vector<Unary> rows = {
      {"identity", "x.", {"", ""}},
      {"abs", "|x|.", {"abs", "abs_int", ""}},
      {"neg", "-x.", {"neg", "neg_int"}},
      {"square", "x * x.", {"square", "dup mul_int"}},
      {"sign", "-1, 0 or 1.", {"sign", "clamp_int:#-1:#1", "nez_int"}},
      {"signbit", "1 where the sign is set.", {"signbit", "ltz_int", "#0 bitwise_and"}},
      {"reciprocal|recip", "1 / x.", {"recip"}},
      {"sqrt", "The square root.", {"sqrt"}},
      {"rsqrt", "1 / sqrt(x).", {"rsqrt"}},
      {"exp", "e ** x.", {"exp"}},
      {"exp2", "2 ** x.", {"exp2"}},
      {"expm1", "e ** x - 1.", {"expm1"}},
      {"log", "The natural logarithm.", {"log"}},
      {"log2", "The logarithm to base 2.", {"log_with_base:1.4426950408889634"}},
      {"log10", "The logarithm to base 10.", {"log_with_base:0.4342944819032518"}},
      {"log1p", "log(1 + x).", {"logp1"}},
      {"sin", "The sine.", {"sin"}},
      {"cos", "The cosine.", {"cos"}},
      {"tan", "The tangent.", {"tan"}},
      {"asin", "The inverse sine.", {"asin"}},
      {"acos", "The inverse cosine.", {"acos"}},
      {"atan", "The inverse tangent.", {"atan"}},
      {"sinh", "The hyperbolic sine.", {"sinh"}},
      {"cosh", "The hyperbolic cosine.", {"cosh"}},
      {"tanh", "The hyperbolic tangent.", {"tanh"}},
      {"asinh", "The inverse hyperbolic sine.", {"asinh"}},
      {"acosh", "The inverse hyperbolic cosine.", {"acosh"}},
      {"atanh", "The inverse hyperbolic tangent.", {"atanh"}},
      {"erf", "The error function.", {"erf"}},
      {"erfc", "1 - erf(x).", {"erfc"}},
      {"floor", "Rounds down.", {"floor", ""}},
      {"ceil", "Rounds up.", {"ceil", ""}},
      {"trunc", "Rounds toward zero.", {"trunc", ""}},
      {"frac", "x - trunc(x).", {"frac"}},
      {"round",
       "Rounds to nearest, ties to even.",
       {"round:#$0", "", nullptr, true},
       {{"decimals", 0}}},

      {"eqz|logical_not", "1 where x == 0, else 0.", {"eqz", "eqz_int"}},
      {"nez", "1 where x != 0, else 0.", {"nez", "nez_int"}},
      {"ltz", "1 where x < 0, else 0.", {"ltz", "ltz_int", "#0 bitwise_and"}},
      {"lez", "1 where x <= 0, else 0.", {"lez", "lez_int", "eqz_int"}},
      {"gtz", "1 where x > 0, else 0.", {"gtz", "gtz_int", "nez_int"}},
      {"gez", "1 where x >= 0, else 0.", {"gez", "gez_int", "#0 bitwise_and eqz_int"}},
      {"isnan", "1 for a NaN, else 0.", {"dup ne", "#0 bitwise_and"}},
      {"isinf", "1 for an infinity, else 0.", {"abs inf eq", "#0 bitwise_and"}},
      {"isfinite", "1 for a finite number, else 0.", {"abs inf lt", "#0 bitwise_and eqz_int"}},
      {"bitwise_not", "~x.", {nullptr, "bitwise_not"}},

      {"relu", "max(x, 0).", {"relu", "relu_int", ""}},
      {"relu6",
       "min(max(x, 0), 6).",
       {"relu_max:6", "clamp_int:#0:#6", FLIP "#6" FLIP "min_int" FLIP}},
      {"relu_max",
       "max(min(x, upper_limit), 0).",
       {"relu_max:$0", "#$0 min_int relu_int", FLIP "#$0" FLIP "min_int" FLIP},
       {"upper_limit"}},
      {"relu_min",
       "max(x, lower_limit).",
       {"max_scalar:$0", "#$0 max_int", FLIP "#$0" FLIP "max_int" FLIP},
       {"lower_limit"}},
      {"leaky_relu",
       "x, or negative_slope * x below 0.",
       {"leaky_relu:$0"},
       {{"negative_slope|slope", 0.01}}},
      {"elu", "x, or alpha * expm1(x) below 0.", {"elu:$0"}, {{"alpha", 1.0}}},
      {"celu", "x, or alpha * expm1(x / alpha) below 0.", {"celu:$0:1/$0"}, {{"alpha", 1.0}}},
      {"selu",
       "scale * elu(x, alpha).",
       {"selu:$0:$1"},
       {{"scale", 1.0507009873554805}, {"alpha", 1.6732632423543772}}},
      {"gelu", "x times the normal distribution function of x.", {"gelu"}},
      {"sigmoid|sigmoid_accurate", "1 / (1 + e ** -x).", {"sigmoid"}},
      {"log_sigmoid", "log(sigmoid(x)).", {"neg softplus:1:1:20 neg"}},
      {"silu|swish", "x * sigmoid(x).", {"silu"}},
      {"mish", "x * tanh(softplus(x)).", {"dup softplus:1:1:20 tanh mul"}},
      {"softsign", "x / (1 + |x|).", {"softsign"}},
      {"softplus",
       "log(1 + e ** (beta * x)) / beta, or x where beta * x passes the threshold.",
       {"softplus:$0:1/$0:$1"},
       {{"beta", 1.0}, {"threshold", 20.0}}},
      {"hardsigmoid", "x / 6 + 1 / 2, within 0 and 1.", {"hardsigmoid"}},
      {"hardswish", "x * hardsigmoid(x).", {"dup hardsigmoid mul"}},
      {"hardtanh",
       "x, within min_val and max_val.",
       {"hardtanh:$0:$1", "clamp_int:#$0:#$1", FLIP "#$0" FLIP "max_int #$1" FLIP "min_int" FLIP},
       {{"min_val|min", -1.0}, {"max_val|max", 1.0}}},
      {"threshold",
       "x, or `value` where x <= threshold.",
       {"dup $0 le swap $1 swap where", "dup #$0 max_int #$0 sub_int swap #$1 where_int",
        "dup" FLIP "#$0" FLIP "max_int" FLIP "#$0 sub_int swap #$1 where_int"},
       {"threshold", "value"}},
  };
  return rows;
}

#undef FLIP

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
    Expression expression({{"input_tensor", *values.front().get<Tensor>()}}, true);
    expression.push(0);
    expression.apply(row.function, parameters);
    return Value(expression.run(output));
  };
  return result;
}

Tensor typecast(const Tensor& input, const Output& output) {
  if (!output.dtype)
    throw Error(ErrorKind::Type, "'dtype' must be given");
  Expression expression({{"input_tensor", input}}, true);
  expression.push(0);
  return expression.run(output);
}

void registerAll() {
  for (const Unary& row : table())
    register_operation(concat("ttnn.", row.names), row.doc, {overloadOf(row)});
  register_operation("ttnn.typecast", "Converts to another type, as the chip does.",
                     {overload(typecast, {"input_tensor", "dtype"})});
}

const Registration kRegistration(registerAll);

} // namespace

std::optional<Activation> Argument<Activation>::from(const Value& value) {
  const auto* list = value.get<Value::List>();
  const Value::List parts = list ? *list : Value::List{value};
  const auto* given = parts.empty() ? nullptr : parts.front().get<std::string>();
  if (!given || given->find('|') != std::string::npos)
    return std::nullopt;
  std::string name = *given == "gelu_approx" ? "gelu" : *given;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const auto row = std::ranges::find_if(table(), [&](const Unary& each) {
    return concat('|', each.names, '|').find(concat('|', name, '|')) != std::string::npos;
  });
  // One more may ask for the approximation, which has the same values here.
  if (row == table().end() || parts.size() - 1 > std::max<size_t>(row->parameters.size(), 1))
    return std::nullopt;
  Activation activation = {row->function};
  for (const Parameter& parameter : row->parameters) {
    const size_t index = activation.parameters.size() + 1;
    const std::optional<double> number = Argument<double>::from(
        index < parts.size() ? parts[index] : parameter.byDefault.value_or(Value()));
    if (!number)
      return std::nullopt;
    activation.parameters.push_back(*number);
  }
  return activation;
}

} // namespace tw::ops
