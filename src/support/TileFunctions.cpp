#include "support/TileFunctions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tw {
namespace {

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
