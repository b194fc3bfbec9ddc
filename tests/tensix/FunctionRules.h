// What the tile functions mean, one element at a time and with the C library.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <numbers>
#include <string_view>

namespace tw::tensix::rules {

inline float floatOf(uint32_t bits) { return std::bit_cast<float>(bits); }
inline uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }
inline int32_t signedOf(uint32_t bits) { return static_cast<int32_t>(bits); }

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
inline double unit(double x, double alpha, double rate) {
  return x > 0 ? x : alpha * std::expm1(x * rate);
}
inline double floorMod(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest * b < 0 ? rest + b : rest;
}
/// As a float32 on the way would hold it.
inline double single(double x) { return static_cast<float>(x); }

template <typename Integer>
uint32_t saturated(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value))
    value = std::copysign(INFINITY, value);
  return static_cast<Integer>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

struct OfFloats {
  double (*value)(double a, double b, double c, double p, double q, double r);
  int ulps = 0; ///< How far from the nearest float32 the result may be.
};

#define IS(...)                                                                                    \
  [](double a, double b, double c, double p, double q, double r) -> double { return __VA_ARGS__; }

// clang-format off
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
inline const std::map<std::string_view, OfFloats> kOfFloats = {
    {"add", {IS(a + b)}}, {"sub", {IS(a - b)}}, {"rsub", {IS(b - a)}}, {"mul", {IS(a * b)}},
    {"div", {IS(a / b)}}, {"square", {IS(a * a)}}, {"remainder", {IS(floorMod(a, b))}},
    {"add_scalar", {IS(a + p)}}, {"sub_scalar", {IS(a - p)}}, {"rsub_scalar", {IS(p - a)}},
    {"mul_scalar", {IS(a * p)}}, {"div_scalar", {IS(a * p)}},
    {"recip", {IS(1 / a)}}, {"sqrt", {IS(std::sqrt(a))}}, {"rsqrt", {IS(1 / std::sqrt(a)), 1}},
    {"floor", {IS(std::floor(a))}}, {"ceil", {IS(std::ceil(a))}}, {"trunc", {IS(std::trunc(a))}},
    {"frac", {IS(a - std::trunc(a))}}, {"round", {IS(std::nearbyint(a * 100) / 100)}},

    {"gt", {IS(a > b)}}, {"lt", {IS(a < b)}}, {"ge", {IS(a >= b)}}, {"le", {IS(a <= b)}},
    {"eq", {IS(a == b)}}, {"ne", {IS(a != b)}},
    {"gtz", {IS(a > 0)}}, {"ltz", {IS(a < 0)}}, {"gez", {IS(a >= 0)}}, {"lez", {IS(a <= 0)}},
    {"eqz", {IS(a == 0)}}, {"nez", {IS(a != 0)}}, {"logical_not", {IS(a == 0)}},
    {"abs", {IS(std::abs(a))}}, {"neg", {IS(-a)}}, {"sign", {IS((a > 0) - (a < 0))}},
    {"signbit", {IS(std::signbit(a))}}, {"fill", {IS(p)}}, {"fill_bits", {IS(p)}},
    {"max", {IS(std::max(a, b))}}, {"min", {IS(std::min(a, b))}},
    {"max_with_scalar", {IS(std::max(a, p))}}, {"min_with_scalar", {IS(std::min(a, p))}},
    {"relu", {IS(std::max(a, 0.0))}}, {"max_scalar", {IS(std::max(a, p))}},
    {"relu_max", {IS(std::max(std::min(a, p), 0.0))}},
    {"hardtanh", {IS(std::min(std::max(a, p), q))}}, {"clamp", {IS(std::min(std::max(a, p), q))}},
    {"leaky_relu", {IS(a > 0 ? a : a * p)}}, {"prelu", {IS(a > 0 ? a : a * p)}},
    {"where", {IS(a != 0 ? b : c)}}, {"mask", {IS(b == 0 ? 0 : a)}},
    {"mask_to_infinity", {IS(b == 0 ? INFINITY : a)}},

    {"exp", {IS(std::exp(a)), 1}}, {"exp_scaled", {IS(std::exp(single(a * p))), 1}},
    {"exp_unclamped", {IS(std::exp(single(a * p))), 1}},
    {"exp2", {IS(std::exp2(a)), 1}}, {"expm1", {IS(std::expm1(a)), 1}},
    {"log", {IS(std::log(a)), 1}}, {"log_with_base", {IS(std::log(a) * p), 1}},
    {"logp1", {IS(std::log1p(a)), 1}},
    {"pow", {IS(std::pow(a, b)), 1}}, {"power", {IS(std::pow(a, p)), 1}},
    {"sinh", {IS(std::sinh(a)), 1}}, {"cosh", {IS(std::cosh(a)), 1}},
    {"tanh", {IS(std::tanh(a)), 1}}, {"asinh", {IS(std::asinh(a)), 1}},
    {"acosh", {IS(std::acosh(a)), 1}}, {"atanh", {IS(std::atanh(a)), 1}},
    {"sin", {IS(std::sin(a)), 1}}, {"cos", {IS(std::cos(a)), 1}}, {"tan", {IS(std::tan(a)), 1}},
    {"asin", {IS(std::asin(a)), 1}}, {"acos", {IS(std::acos(a)), 1}},
    {"atan", {IS(std::atan(a)), 1}}, {"atan2", {IS(std::atan2(a, b)), 1}},

    {"sigmoid", {IS(sigmoid(a)), 2}}, {"silu", {IS(a * single(sigmoid(a))), 3}},
    {"gelu_tanh", {IS(a * sigmoid(std::sqrt(8 / std::numbers::pi) * (a + 0.044715 * a * a * a))), 1}},
    {"fmod", {IS(std::fmod(a, b))}},
    {"gelu", {IS(a / 2 * std::erfc(-a / std::numbers::sqrt2)), 1}},
    {"erf", {IS(std::erf(a)), 1}}, {"erfc", {IS(std::erfc(a)), 1}},
    {"elu", {IS(unit(a, p, 1)), 1}}, {"celu", {IS(unit(a, p, q)), 1}},
    {"selu", {IS(p * unit(a, q, 1)), 1}},
    {"softplus", {IS(a * p > r ? a : q * std::log1p(std::exp(a * p))), 1}},
    {"softsign", {IS(a / (1 + std::abs(a)))}},
    {"hardsigmoid", {IS(std::clamp(a / 6 + 0.5, 0.0, 1.0))}},
};
// clang-format on

using OfWords = uint32_t (*)(uint32_t a, uint32_t b, uint32_t c, uint32_t p, uint32_t q);

#define WORD(...)                                                                                  \
  [](uint32_t a, uint32_t b, uint32_t c, uint32_t p, uint32_t q) -> uint32_t { return __VA_ARGS__; }
// NOLINTBEGIN(bugprone-macro-parentheses): `op` is an operator.
#define COMPARISONS(name, op)                                                                      \
  {#name "_int", WORD(signedOf(a) op signedOf(b))},                                                \
      {#name "_scalar_int", WORD(signedOf(a) op signedOf(p))}, {                                   \
    #name "z_int", WORD(signedOf(a) op 0)                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

inline uint32_t evenBFloat16(float value) {
  if (std::isnan(value))
    return bitsOf(NAN);
  const uint32_t cut = bitsOf(value) & 0xFFFF0000;
  const uint32_t rest = bitsOf(value) & 0xFFFF;
  return rest > 0x8000 || (rest == 0x8000 && (cut & 0x10000)) ? cut + 0x10000 : cut;
}
inline uint32_t converted(float value, bool toBFloat16) {
  return toBFloat16 ? evenBFloat16(value) : bitsOf(value);
}

// clang-format off
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
inline const std::map<std::string_view, OfWords> kOfWords = {
    {"add_int", WORD(a + b)}, {"sub_int", WORD(a - b)}, {"rsub_int", WORD(b - a)},
    {"mul_int", WORD(a * b)}, {"add_scalar_int", WORD(a + p)}, {"sub_scalar_int", WORD(a - p)},
    {"div_trunc_int", WORD(b == 0 ? 0 : int64_t{signedOf(a)} / signedOf(b))},
    {"div_floor_int", WORD(b == 0 ? 0 : std::llround(std::floor(1.0L * signedOf(a) / signedOf(b))))},
    {"fmod_int", WORD(b == 0 ? a : int64_t{signedOf(a)} % signedOf(b))},
    {"remainder_int", WORD(b == 0 ? a : std::llround(floorMod(signedOf(a), signedOf(b))))},
    {"rsub_scalar_int", WORD(p - a)}, {"neg_int", WORD(-a)},
    {"abs_int", WORD(signedOf(a) < 0 ? -a : a)}, {"signbit_int", WORD(signedOf(a) < 0)},
    {"max_int", WORD(std::max(signedOf(a), signedOf(b)))},
    {"min_int", WORD(std::min(signedOf(a), signedOf(b)))},
    {"max_uint", WORD(std::max(a, b))}, {"min_uint", WORD(std::min(a, b))},
    {"max_scalar_int", WORD(std::max(signedOf(a), signedOf(p)))},
    {"min_scalar_int", WORD(std::min(signedOf(a), signedOf(p)))},
    {"max_scalar_uint", WORD(std::max(a, p))}, {"min_scalar_uint", WORD(std::min(a, p))},
    {"relu_int", WORD(std::max(signedOf(a), 0))},
    {"relu_min_int", WORD(std::max(signedOf(a), signedOf(p)))},
    {"relu_max_int", WORD(std::max(std::min(signedOf(a), signedOf(p)), 0))},
    {"relu_min_uint", WORD(std::max(a, p))}, {"relu_max_uint", WORD(std::min(a, p))},
    {"relu_min_uint16", WORD(std::max(a, p))}, {"relu_max_uint16", WORD(std::min(a, p))},
    {"clamp_int", WORD(std::min(std::max(signedOf(a), signedOf(p)), signedOf(q)))},
    COMPARISONS(eq, ==), COMPARISONS(ne, !=), COMPARISONS(lt, <), COMPARISONS(le, <=),
    COMPARISONS(gt, >), COMPARISONS(ge, >=),
    {"eqz_uint", WORD(a == 0)}, {"nez_uint", WORD(a != 0)},
    {"eqz_uint16", WORD(a == 0)}, {"nez_uint16", WORD(a != 0)}, {"logical_not_int", WORD(a == 0)},
    {"where_int", WORD(a != 0 ? b : c)}, {"mask_by_int", WORD(b == 0 ? 0 : a)},

    {"bitwise_and", WORD(a & b)}, {"bitwise_or", WORD(a | b)}, {"bitwise_xor", WORD(a ^ b)},
    {"bitwise_and_scalar", WORD(a & p)}, {"bitwise_or_scalar", WORD(a | p)},
    {"bitwise_xor_scalar", WORD(a ^ p)}, {"bitwise_not", WORD(~a)},
    {"shift_left", WORD(b < 32 ? a << b : 0)}, {"shift_left_scalar", WORD(p < 32 ? a << p : 0)},
    {"shift_right", WORD(b < 32 ? signedOf(a) >> b : 0)},
    {"shift_right_logical", WORD(b < 32 ? a >> b : 0)},
    {"shift_right_scalar", WORD(signedOf(a) >> std::min(p, 31U))},

    {"round_to_bfloat16", WORD(evenBFloat16(floatOf(a)))},
    {"int32_to_float", WORD(converted(static_cast<float>(signedOf(a)), p))},
    {"uint32_to_float", WORD(converted(static_cast<float>(a), p))},
    {"uint16_to_float", WORD(converted(static_cast<float>(a & 0xFFFF), p))},
    {"float_to_int32", WORD(saturated<int32_t>(floatOf(a)))},
    {"float_to_uint32", WORD(saturated<uint32_t>(floatOf(a)))},
    {"float_to_uint16", WORD(saturated<uint16_t>(std::round(floatOf(a))))},
    {"float_to_uint8", WORD(std::abs(floatOf(a)) < 0x1p31F ? static_cast<int32_t>(floatOf(a)) & 0xFF : 0)},
    {"int32_to_uint16", WORD(saturated<uint16_t>(signedOf(a)))},
    {"uint32_to_uint16", WORD(saturated<uint16_t>(a))},
    {"uint16_to_uint32", WORD(a & 0xFFFF)}, {"int_to_uint8", WORD(a & 0xFF)},
    {"copy", WORD(a)}, {"copy_floats", WORD(a)}, {"fill_int", WORD(p)},
};
// clang-format on

#undef COMPARISONS
#undef WORD
#undef IS

} // namespace tw::tensix::rules
