#include "support/TileFunctions.h"

#include "support/DataFormat.h"

#include <algorithm>
#include <cmath>
#include <limits>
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

/// Toward zero, and to the nearest limit from beyond it.
template <typename Integer>
uint32_t saturated(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value))
    value = std::copysign(INFINITY, value);
  return static_cast<Integer>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

/// Toward zero, modulo 256. A float of 2^31 or more is a multiple of that.
uint32_t lowByte(float value) {
  return std::abs(value) < 0x1p31F ? static_cast<int32_t>(value) & 0xFF : 0;
}

float floatOf(uint32_t bits) { return std::bit_cast<float>(bits); }
int32_t signedOf(uint32_t bits) { return static_cast<int32_t>(bits); }

uint32_t bitsOf(float value, bool asBFloat16 = false) {
  return std::bit_cast<uint32_t>(asBFloat16 ? fromBFloat16(toBFloat16(value)) : value);
}

/// Releases pass the exponent as an int32 or as float32 bits. A small int32 would be a denormal or
/// a NaN, so the two cannot be confused.
double exponentOf(uint32_t word) {
  const bool isSmall = signedOf(word) > -(1 << 23) && signedOf(word) < 1 << 23;
  return isSmall ? static_cast<double>(signedOf(word)) : floatOf(word);
}

using Form = TileFunction::Form;
using Values = TileFunction::Values;

constexpr std::string_view kCommon = "compute_kernel_api.h";
constexpr std::string_view kTrig = "eltwise_unary/trigonometry.h";
constexpr std::string_view kActivations = "eltwise_unary/activations.h";
constexpr std::string_view kScalars = "eltwise_unary/binop_with_scalar.h";
constexpr std::string_view kComparisons = "eltwise_unary/comp.h";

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
          .header = kScalars,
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

constexpr TileFunction inForm(Form form, TileFunction function) {
  function.form = form;
  return function;
}

constexpr TileFunction initBy(std::string_view init, TileFunction function) {
  function.initOverride = init;
  return function;
}

/// A function of int32 in place.
constexpr TileFunction integer(std::string_view name, std::string_view call,
                               std::string_view header, std::string_view init, uint32_t cycles,
                               WordFunction f, std::string_view parameters = {}) {
  TileFunction function = initBy(init, shaped(name, call, header, parameters, cycles, nullptr));
  function.evaluateWords = f;
  function.takes = function.gives = Values::Integers;
  return internal(function);
}

/// A function of two slots of integers.
constexpr TileFunction integers(std::string_view name, std::string_view call,
                                std::string_view header, std::string_view init, uint32_t cycles,
                                WordFunction f, Form form = Form::OfIntegerFormat) {
  TileFunction function = inForm(form, integer(name, call, header, init, cycles, f));
  function.operands = 2;
  function.templateArguments = form == Form::OfIntegerFormat ? "DataFormat::Int32" : "";
  function.initIsTemplate = name == "mul_int";
  return function;
}

/// One that moves or masks bits, whatever they mean.
constexpr TileFunction ofBits(TileFunction function) {
  function.takes = function.gives = Values::Bits;
  return function;
}

constexpr TileFunction bitwise(std::string_view name, std::string_view call, WordFunction f) {
  return ofBits(integers(name, call, "binary_bitwise_sfpu.h", "binary_bitwise_tile_init", 160, f));
}

constexpr TileFunction shift(std::string_view name, std::string_view call, WordFunction f) {
  return ofBits(integers(name, call, "binary_shift.h", "binary_shift_tile_init", 300, f));
}

/// One whose call is declared by a header on disk. It reads `operands` slots.
constexpr TileFunction custom(std::string_view name, std::string_view call, std::string_view init,
                              uint32_t operands, Values takes, Values gives, uint32_t cycles,
                              WordFunction f) {
  TileFunction function = inForm(Form::Custom, integer(name, call, "", init, cycles, f));
  function.operands = operands;
  function.takes = takes;
  function.gives = gives;
  return function;
}

/// The compiler emits only those that have `formats`.
constexpr TileFunction cast(std::string_view name, Values from, Values to, WordFunction f,
                            std::string_view formats = {}) {
  TileFunction function = custom(name, "typecast_tile", "", 1, from, to, 260, f);
  function.header = "eltwise_unary/typecast.h";
  function.templateArguments = formats;
  function.initIsTemplate = true;
  return function;
}

#define IS(expression)                                                                             \
  [](double a, double b, double c, double p, double q, double r) -> double { return expression; }
#define WORD(expression)                                                                           \
  [](uint32_t a, uint32_t b, uint32_t c, uint32_t p, uint32_t q) -> uint32_t { return expression; }
// NOLINTBEGIN(bugprone-macro-parentheses): `op` is an operator.
#define WITH_ZERO(name, op)                                                                        \
  internal(unary(#name, #name "_tile", kComparisons, 200, IS(a op 0))),                            \
      integer(#name "_int", #name "_tile_int32", kComparisons, #name "_tile_init", 200,            \
              WORD(signedOf(a) op 0))
// NOLINTEND(bugprone-macro-parentheses)

using enum TileFunction::Values;

constexpr TileFunction kTable[] = {
    binary("add", "add_binary_tile", 160, IS(a + b)),
    binary("sub", "sub_binary_tile", 160, IS(a - b)),
    binary("mul", "mul_binary_tile", 160, IS(a* b)),
    binary("div", "div_binary_tile", 1300, IS(a / b)),
    binary("pow", "power_binary_tile", 2500, IS(std::pow(a, b))),
    binary("remainder", "remainder_binary_tile", 2000, IS(floorMod(a, b)), "binary_remainder.h"),
    inForm(Form::FacesAsArgument,
           binary("max", "binary_max_tile", 160, IS(a < b ? b : a), "binary_max_min.h")),
    inForm(Form::FacesAsArgument,
           binary("min", "binary_min_tile", 160, IS(b < a ? b : a), "binary_max_min.h")),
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
    inForm(Form::FacesAsArgument,
           unary("recip", "recip_tile", "eltwise_unary/recip.h", 1190, IS(1 / a))),
    unary("sqrt", "sqrt_tile", "eltwise_unary/sqrt.h", 860, IS(std::sqrt(a))),
    unary("rsqrt", "rsqrt_tile", "eltwise_unary/rsqrt.h", 990, IS(1 / std::sqrt(a))),
    inForm(Form::Custom, unary("exp", "exp_tile", "eltwise_unary/exp.h", 570, IS(std::exp(a)))),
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
    inForm(Form::AccurateByDefault, unary("tanh", "tanh_tile", kCommon, 600, IS(std::tanh(a)))),

    unary("relu", "relu_tile", "eltwise_unary/relu.h", 130, IS(a < 0 ? 0 : a)),
    inForm(Form::FacesAsOption, unary("sigmoid", "sigmoid_tile", kCommon, 1500, IS(sigmoid(a)))),
    unary("silu", "silu_tile", kCommon, 1600, IS(a* sigmoid(a))),
    {.name = "gelu",
     .call = "gelu_tile",
     .header = "eltwise_unary/gelu.h",
     .cycles = 2850,
     .evaluate = IS(a / 2 * std::erfc(-a / std::numbers::sqrt2)),
     .form = Form::FastByDefault,
     .templateArguments = "false",
     .initIsTemplate = true,
     .approximateCycles = 212},
    unary("softsign", "softsign_tile", kActivations, 1300, IS(a / (1 + std::abs(a)))),
    unary("hardsigmoid", "hardsigmoid_tile", kActivations, 478,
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

    shaped("relu_max", "relu_max_tile", "eltwise_unary/relu.h", "upper_limit", 485,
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
           "beta,beta_reciprocal,threshold", 1545,
           IS(a* p > r ? a : q * std::log1p(std::exp(a * p)))),
    shaped("hardtanh", "hardtanh_tile", "eltwise_unary/hardtanh.h", "min,max", 230,
           IS(std::min(std::max(a, p), q))),
    shaped("clamp", "clamp_tile", "eltwise_unary/clamp.h", "min,max", 230,
           IS(std::min(std::max(a, p), q))),

    internal(binary("rsub", "rsub_binary_tile", 160, IS(b - a))),
    internal(binary("atan2", "atan2_binary_tile", 3000, IS(std::atan2(a, b)), "atan2.h")),
    withScalar("div_scalar", "div_unary_tile", IS(a* p)), // The caller passes the reciprocal.
    internal(unary("sinh", "sinh_tile", kTrig, 1400, IS(std::sinh(a)))),
    internal(unary("cosh", "cosh_tile", kTrig, 1400, IS(std::cosh(a)))),
    {.name = "erf",
     .call = "erf_tile",
     .header = "eltwise_unary/erf_erfc.h",
     .cycles = 900,
     .evaluate = IS(std::erf(a)),
     .exported = false,
     .form = Form::FastByDefault,
     .templateArguments = "false",
     .initIsTemplate = true},
    internal(unary("erfc", "erfc_tile", "eltwise_unary/erf_erfc.h", 950, IS(std::erfc(a)))),
    internal(
        shaped("log_with_base", "log_with_base_tile", kCommon, "scale", 930, IS(std::log(a) * p))),
    {.name = "power",
     .call = "power_tile",
     .header = kCommon,
     .cycles = 2500,
     .parameters = "exponent",
     .exported = false,
     .evaluateWords = WORD(bitsOf(static_cast<float>(std::pow(floatOf(a), exponentOf(p)))))},
    WITH_ZERO(eqz, ==),
    WITH_ZERO(nez, !=),
    WITH_ZERO(ltz, <),
    WITH_ZERO(lez, <=),
    WITH_ZERO(gtz, >),
    WITH_ZERO(gez, >=),

    integers("add_int", "add_int_tile", "add_int_sfpu.h", "", 160, WORD(a + b)),
    integers("sub_int", "sub_int_tile", "sub_int_sfpu.h", "", 160, WORD(a - b)),
    integers("mul_int", "mul_int_tile", "mul_int_sfpu.h", "", 1400, WORD(a* b)),
    integers("max_int", "binary_max_int32_tile", "binary_max_min.h", "", 230,
             WORD(std::max(signedOf(a), signedOf(b))), Form::Plain),
    integers("min_int", "binary_min_int32_tile", "binary_max_min.h", "", 230,
             WORD(std::min(signedOf(a), signedOf(b))), Form::Plain),
    bitwise("bitwise_and", "bitwise_and_binary_tile", WORD(a& b)),
    bitwise("bitwise_or", "bitwise_or_binary_tile", WORD(a | b)),
    bitwise("bitwise_xor", "bitwise_xor_binary_tile", WORD(a ^ b)),
    shift("shift_left", "binary_left_shift_tile", WORD(b < 32 ? a << b : 0)),
    shift("shift_right", "binary_right_shift_tile", WORD(b < 32 ? signedOf(a) >> b : 0)),
    shift("shift_right_logical", "binary_logical_right_shift_tile", WORD(b < 32 ? a >> b : 0)),
    ofBits(integer("bitwise_not", "bitwise_not_tile", "eltwise_unary/bitwise_not.h", "", 100,
                   WORD(~a))),
    integer("abs_int", "abs_tile_int32", kCommon, "abs_tile_init", 100,
            WORD(signedOf(a) < 0 ? -a : a)),
    integer("neg_int", "negative_tile_int32", "eltwise_unary/negative.h", "negative_tile_init", 100,
            WORD(-a)),
    integer("relu_int", "relu_tile_int32", "eltwise_unary/relu.h", "relu_tile_init", 130,
            WORD(std::max(signedOf(a), 0))),
    integer("clamp_int", "clamp_tile_int32", "eltwise_unary/clamp.h", "clamp_tile_init", 230,
            WORD(std::min(std::max(signedOf(a), signedOf(p)), signedOf(q))), "min,max"),
    integer("add_scalar_int", "add_unary_tile_int32", kScalars, "binop_with_scalar_tile_init", 130,
            WORD(a + p), "scalar"),
    integer("sub_scalar_int", "sub_unary_tile_int32", kScalars, "binop_with_scalar_tile_init", 130,
            WORD(a - p), "scalar"),

    {.name = "where",
     .call = "where_tile",
     .header = "eltwise_unary/where.h",
     .cycles = 230,
     .evaluate = IS(a != 0 ? b : c),
     .operands = 3,
     .exported = false,
     .form = Form::Custom,
     .templateArguments = "DataFormat::{}"},
    custom("where_int", "where_tile", "", 3, Bits, Bits, 230, WORD(a != 0 ? b : c)),
    custom("logical_not", "logical_not_tile", "", 1, Floats, Floats, 200,
           WORD(bitsOf(floatOf(a) == 0))),
    custom("logical_not_int", "logical_not_tile", "", 1, Integers, Integers, 200, WORD(a == 0)),
    inForm(Form::Custom, internal(shaped("exp_scaled", "exp_tile", "", "scale", 600,
                                         IS(std::exp(static_cast<float>(a* p)))))),
    custom("mask", "mask_tile", "", 2, Floats, Floats, 200, WORD(floatOf(b) == 0 ? 0 : a)),
    custom("mask_by_int", "mask_tile", "", 2, Bits, Bits, 200, WORD(b == 0 ? 0 : a)),
    custom("mask_to_infinity", "mask_posinf_tile", "mask_tile_init", 2, Floats, Floats, 200,
           WORD(floatOf(b) == 0 ? bitsOf(INFINITY) : a)),
    custom("copy", "copy_dest_values", "", 1, Bits, Bits, 100, WORD(a)),
    custom("fill", "fill_tile", "", 0, Bits, Floats, 100, WORD(p)),
    custom("fill_int", "fill_tile_int", "fill_tile_init", 0, Bits, Integers, 100, WORD(p)),
    // Its operand is a tile of random bits.
    custom("rand", "rand_tile", "", 0, Bits, Floats, 300,
           WORD(bitsOf(floatOf(p) + floatOf(q) * (static_cast<float>(a >> 8) * 0x1p-24F)))),

    {.name = "round_to_bfloat16",
     .call = "typecast_tile",
     .header = "eltwise_unary/typecast.h",
     .cycles = 260,
     .evaluate = IS(fromBFloat16(toBFloat16(static_cast<float>(a)))),
     .exported = false,
     .form = Form::Custom,
     .templateArguments = "uint32_t(DataFormat::Float32), uint32_t(DataFormat::Float16_b)",
     .initIsTemplate = true},
    cast("uint16_to_uint32", Integers, Integers, WORD(a & 0xFFFF),
         "uint32_t(DataFormat::UInt16), uint32_t(DataFormat::UInt32)"),
    cast("uint16_to_float", Integers, Floats, WORD(bitsOf(static_cast<float>(a & 0xFFFF), p))),
    cast("int32_to_float", Integers, Floats, WORD(bitsOf(static_cast<float>(signedOf(a)), p))),
    cast("uint32_to_float", Integers, Floats, WORD(bitsOf(static_cast<float>(a), p))),
    cast("float_to_int32", Floats, Integers, WORD(saturated<int32_t>(floatOf(a)))),
    cast("float_to_uint32", Floats, Integers, WORD(saturated<uint32_t>(floatOf(a)))),
    cast("float_to_uint16", Floats, Integers, WORD(saturated<uint16_t>(std::round(floatOf(a))))),
    cast("float_to_uint8", Floats, Integers, WORD(lowByte(floatOf(a)))),
    cast("int32_to_uint16", Integers, Integers, WORD(saturated<uint16_t>(signedOf(a)))),
    cast("uint32_to_uint16", Integers, Integers, WORD(saturated<uint16_t>(a)),
         "uint32_t(DataFormat::UInt32), uint32_t(DataFormat::UInt16)"),
    cast("int_to_uint8", Integers, Integers, WORD(a & 0xFF),
         "uint32_t(DataFormat::UInt32), uint32_t(DataFormat::UInt8)"),
};

static_assert(std::size(kTable) <= 256, "a command names its function in one byte");

#undef WITH_ZERO
#undef WORD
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
