#include "support/TileFunctions.h"

#include "support/DataFormat.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tw {
namespace {

double exponentialUnit(double x, double alpha, double rate) {
  return x > 0 ? x : alpha * std::expm1(x * rate);
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// Python's remainder: it takes the sign of the divisor.
double floorMod(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

constexpr std::string_view kCommon = "compute_kernel_api.h";
constexpr std::string_view kTrig = "eltwise_unary/trigonometry.h";
constexpr std::string_view kActivations = "eltwise_unary/activations.h";

constexpr TileFunction rounding(std::string_view name, std::string_view call, ElementFunction f) {
  return {.name = name,
          .call = call,
          .header = "eltwise_unary/rounding.h",
          .cycles = 380,
          .evaluate = f,
          .initOverride = "rounding_op_tile_init"};
}

constexpr TileFunction withScalar(std::string_view name, std::string_view call, ElementFunction f) {
  return {.name = name,
          .call = call,
          .header = "eltwise_unary/binop_with_scalar.h",
          .cycles = 130,
          .evaluate = f,
          .parameters = "scalar",
          .initOverride = "binop_with_scalar_tile_init",
          .exported = false};
}

constexpr TileFunction unary(std::string_view name, std::string_view call, std::string_view header,
                             uint32_t cycles, ElementFunction f) {
  return {.name = name, .call = call, .header = header, .cycles = cycles, .evaluate = f};
}

constexpr TileFunction binary(std::string_view name, std::string_view call, uint32_t cycles,
                              ElementFunction f,
                              std::string_view header = "eltwise_binary_sfpu.h") {
  return {
      .name = name, .call = call, .header = header, .cycles = cycles, .evaluate = f, .operands = 2};
}

constexpr TileFunction shaped(std::string_view name, std::string_view call, std::string_view header,
                              std::string_view parameters, uint32_t cycles, ElementFunction f) {
  TileFunction function = unary(name, call, header, cycles, f);
  function.parameters = parameters;
  return function;
}

/// One that the front end builds others from.
constexpr TileFunction internal(TileFunction function) {
  function.exported = false;
  return function;
}

constexpr TileFunction integer(std::string_view name, std::string_view call,
                               std::string_view header, uint32_t cycles,
                               uint32_t (*f)(uint32_t, uint32_t)) {
  TileFunction function = internal(binary(name, call, cycles, nullptr, header));
  function.templateParameters = "DataFormat Format = DataFormat::Int32";
  function.templateArguments = "DataFormat::Int32";
  function.initIsTemplate = name == "mul_int";
  function.evaluateIntegers = f;
  return function;
}

#define IS(expression)                                                                             \
  [](double a, double b, double c, double p, double q, double r) -> double { return expression; }

constexpr TileFunction kTable[] = {
    binary("add", "add_binary_tile", 160, IS(a + b)),
    binary("sub", "sub_binary_tile", 160, IS(a - b)),
    binary("mul", "mul_binary_tile", 160, IS(a* b)),
    binary("div", "div_binary_tile", 1300, IS(a / b)),
    binary("pow", "power_binary_tile", 2500, IS(std::pow(a, b))),
    binary("remainder", "remainder_binary_tile", 2000, IS(floorMod(a, b)), "binary_remainder.h"),
    binary("max", "binary_max_tile", 160, IS(a < b ? b : a), "binary_max_min.h"),
    binary("min", "binary_min_tile", 160, IS(b < a ? b : a), "binary_max_min.h"),
    binary("gt", "gt_binary_tile", 230, IS(a > b)),
    binary("lt", "lt_binary_tile", 230, IS(a < b)),
    binary("ge", "ge_binary_tile", 230, IS(a >= b)),
    binary("le", "le_binary_tile", 230, IS(a <= b)),
    binary("eq", "eq_binary_tile", 230, IS(a == b)),
    binary("ne", "ne_binary_tile", 230, IS(a != b)),

    withScalar("add_scalar", "add_unary_tile", IS(a + p)),
    withScalar("sub_scalar", "sub_unary_tile", IS(a - p)),
    withScalar("mul_scalar", "mul_unary_tile", IS(a* p)),
    withScalar("rsub_scalar", "rsub_unary_tile", IS(p - a)),

    unary("abs", "abs_tile", kCommon, 100, IS(std::abs(a))),
    unary("neg", "negative_tile", "eltwise_unary/negative.h", 100, IS(-a)),
    unary("square", "square_tile", kCommon, 130, IS(a* a)),
    unary("sign", "sign_tile", kCommon, 260, IS((a > 0) - (a < 0))),
    unary("signbit", "signbit_tile", kCommon, 160, IS(std::signbit(a))),
    unary("recip", "recip_tile", "eltwise_unary/recip.h", 1190, IS(1 / a)),
    unary("sqrt", "sqrt_tile", "eltwise_unary/sqrt.h", 860, IS(std::sqrt(a))),
    unary("rsqrt", "rsqrt_tile", "eltwise_unary/rsqrt.h", 990, IS(1 / std::sqrt(a))),
    unary("exp", "exp_tile", "eltwise_unary/exp.h", 570, IS(std::exp(a))),
    unary("exp2", "exp2_tile", kCommon, 600, IS(std::exp2(a))),
    unary("expm1", "expm1_tile", kCommon, 900, IS(std::expm1(a))),
    unary("log", "log_tile", kCommon, 900, IS(std::log(a))),
    unary("logp1", "log1p_tile", "eltwise_unary/log1p.h", 1000, IS(std::log1p(a))),

    unary("sin", "sin_tile", kTrig, 1000, IS(std::sin(a))),
    unary("cos", "cos_tile", kTrig, 1000, IS(std::cos(a))),
    unary("tan", "tan_tile", kTrig, 1500, IS(std::tan(a))),
    unary("asin", "asin_tile", kTrig, 1200, IS(std::asin(a))),
    unary("acos", "acos_tile", kTrig, 1200, IS(std::acos(a))),
    unary("atan", "atan_tile", kTrig, 1700, IS(std::atan(a))),
    unary("asinh", "asinh_tile", kTrig, 2000, IS(std::asinh(a))),
    unary("acosh", "acosh_tile", kTrig, 2000, IS(std::acosh(a))),
    unary("atanh", "atanh_tile", kTrig, 2200, IS(std::atanh(a))),
    unary("tanh", "tanh_tile", kCommon, 600, IS(std::tanh(a))),

    unary("relu", "relu_tile", "eltwise_unary/relu.h", 130, IS(a < 0 ? 0 : a)),
    unary("sigmoid", "sigmoid_tile", kCommon, 1500, IS(sigmoid(a))),
    unary("silu", "silu_tile", kCommon, 1600, IS(a* sigmoid(a))),
    unary("gelu", "gelu_tile", "eltwise_unary/gelu.h", 2850,
          IS(a / 2 * std::erfc(-a / std::numbers::sqrt2))),
    unary("softsign", "softsign_tile", kActivations, 1300, IS(a / (1 + std::abs(a)))),
    unary("hardsigmoid", "hardsigmoid_tile", kActivations, 300,
          IS(std::clamp(a / 6 + 0.5, 0.0, 1.0))),

    rounding("floor", "floor_tile", IS(std::floor(a))),
    rounding("ceil", "ceil_tile", IS(std::ceil(a))),
    rounding("trunc", "trunc_tile", IS(std::trunc(a))),
    rounding("frac", "frac_tile", IS(a - std::trunc(a))),
    {.name = "round",
     .call = "round_tile",
     .header = "eltwise_unary/rounding.h",
     .cycles = 700,
     .evaluate = IS(std::nearbyint(a * std::pow(10, p)) / std::pow(10, p)),
     .parameters = "decimals",
     .initOverride = "rounding_op_tile_init",
     .exported = false,
     .integerParameters = true},

    shaped("relu_max", "relu_max_tile", "eltwise_unary/relu.h", "upper_limit", 200,
           IS(std::max(std::min(a, p), 0.0))),
    internal(shaped("max_scalar", "relu_min_tile", "eltwise_unary/relu.h", "limit", 160,
                    IS(std::max(a, p)))),
    shaped("leaky_relu", "leaky_relu_tile", "eltwise_unary/relu.h", "slope", 200,
           IS(a > 0 ? a : a * p)),
    shaped("prelu", "prelu_tile", "eltwise_unary/prelu.h", "alpha", 200, IS(a > 0 ? a : a * p)),
    shaped("elu", "elu_tile", "eltwise_unary/elu.h", "slope", 900, IS(exponentialUnit(a, p, 1))),
    shaped("celu", "celu_tile", kActivations, "alpha,alpha_recip", 950,
           IS(exponentialUnit(a, p, q))),
    shaped("selu", "selu_tile", "eltwise_unary/selu.h", "scale,alpha", 950,
           IS(p* exponentialUnit(a, q, 1))),
    shaped("softplus", "softplus_tile", "eltwise_unary/softplus.h",
           "beta,beta_reciprocal,threshold", 1800,
           IS(a* p > r ? a : q * std::log1p(std::exp(a * p)))),
    shaped("hardtanh", "hardtanh_tile", "eltwise_unary/hardtanh.h", "min,max", 230,
           IS(std::min(std::max(a, p), q))),
    shaped("clamp", "clamp_tile", "eltwise_unary/clamp.h", "min,max", 230,
           IS(std::min(std::max(a, p), q))),

    {.name = "where",
     .call = "where_tile",
     .header = "eltwise_unary/where.h",
     .cycles = 230,
     .evaluate = IS(a != 0 ? b : c),
     .operands = 3,
     .exported = false,
     .templateParameters = "DataFormat Format",
     .templateArguments = "DataFormat::{}"},
    {.name = "round_to_bfloat16",
     .call = "typecast_tile",
     .header = "eltwise_unary/typecast.h",
     .cycles = 260,
     .evaluate = IS(fromBFloat16(toBFloat16(static_cast<float>(a)))),
     .exported = false,
     .templateParameters =
         "uint32_t From, uint32_t To, int = sizeof(char[From == 0 && To == 5 ? 1 : -1])",
     .templateArguments = "uint32_t(DataFormat::Float32), uint32_t(DataFormat::Float16_b)",
     .initIsTemplate = true},

    integer("add_int", "add_int_tile", "add_int_sfpu.h", 160,
            [](uint32_t a, uint32_t b) { return a + b; }),
    integer("sub_int", "sub_int_tile", "sub_int_sfpu.h", 160,
            [](uint32_t a, uint32_t b) { return a - b; }),
    integer("mul_int", "mul_int_tile", "mul_int_sfpu.h", 1400,
            [](uint32_t a, uint32_t b) { return a * b; }),
};

#undef IS

} // namespace

std::string TileFunction::init() const {
  return initOverride.empty() ? std::string(call) + "_init" : std::string(initOverride);
}

uint32_t TileFunction::parameterCount() const {
  return parameters.empty() ? 0 : 1 + static_cast<uint32_t>(std::ranges::count(parameters, ','));
}

std::span<const TileFunction> tileFunctions() { return kTable; }

const TileFunction* findTileFunction(std::string_view name) {
  const auto* found = std::ranges::find(kTable, name, &TileFunction::name);
  return found == std::end(kTable) ? nullptr : found;
}

} // namespace tw
