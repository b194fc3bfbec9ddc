#include "support/TileFunctions.h"

#include <algorithm>

namespace tw {
namespace {

using Form = TileFunction::Form;
using Values = TileFunction::Values;

constexpr std::string_view kCommon = "compute_kernel_api.h";
constexpr std::string_view kTrig = "eltwise_unary/trigonometry.h";
constexpr std::string_view kActivations = "eltwise_unary/activations.h";
constexpr std::string_view kRelu = "eltwise_unary/relu.h";
constexpr std::string_view kScalars = "eltwise_unary/binop_with_scalar.h";
constexpr std::string_view kComparisons = "eltwise_unary/comp.h";

constexpr uint32_t kFastGeluCycles = 212;

constexpr TileFunction rounding(std::string_view name, std::string_view call) {
  return {.name = name,
          .call = call,
          .header = "eltwise_unary/rounding.h",
          .cycles = 380,
          .initOverride = "rounding_op_tile_init"};
}

constexpr TileFunction withScalar(std::string_view name, std::string_view call) {
  return {.name = name,
          .call = call,
          .header = kScalars,
          .cycles = 130,
          .parameters = "scalar",
          .initOverride = "binop_with_scalar_tile_init",
          .exported = false};
}

constexpr TileFunction unary(std::string_view name, std::string_view call, std::string_view header,
                             uint32_t cycles) {
  return {
      .name = name,
      .call = call,
      .header = header,
      .cycles = cycles,
  };
}

constexpr TileFunction binary(std::string_view name, std::string_view call, uint32_t cycles,
                              std::string_view header = "eltwise_binary_sfpu.h") {
  return {.name = name, .call = call, .header = header, .cycles = cycles, .operands = 2};
}

constexpr TileFunction shaped(std::string_view name, std::string_view call, std::string_view header,
                              std::string_view parameters, uint32_t cycles) {
  TileFunction function = unary(name, call, header, cycles);
  function.parameters = parameters;
  return function;
}

/// One that the front end builds others from.
constexpr TileFunction internal(TileFunction function) {
  function.exported = false;
  return function;
}

constexpr TileFunction software(TileFunction function) {
  function.software = true;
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

constexpr TileFunction withTemplateInit(TileFunction function) {
  function.initIsTemplate = true;
  return function;
}

/// How a compiler spells the fast form of the row `of`.
constexpr TileFunction fast(std::string_view name, std::string_view of, std::string_view call,
                            std::string_view init, uint32_t cycles,
                            std::string_view templateArguments = "true") {
  TileFunction function =
      internal(inForm(Form::Custom, initBy(init, unary(name, call, "", cycles))));
  function.templateArguments = templateArguments;
  function.fastFormOf = of;
  return software(function);
}

/// A function of int32 in place.
constexpr TileFunction integer(std::string_view name, std::string_view call,
                               std::string_view header, std::string_view init, uint32_t cycles,
                               std::string_view parameters = {}) {
  TileFunction function = initBy(init, shaped(name, call, header, parameters, cycles));
  function.takes = function.gives = Values::Integers;
  return internal(function);
}

/// A function of two slots of integers.
constexpr TileFunction integers(std::string_view name, std::string_view call,
                                std::string_view header, std::string_view init, uint32_t cycles,
                                Form form = Form::OfIntegerFormat) {
  TileFunction function = inForm(form, integer(name, call, header, init, cycles));
  function.operands = 2;
  function.templateArguments = form == Form::OfIntegerFormat ? "DataFormat::Int32" : "";
  return function;
}

constexpr TileFunction division(std::string_view name, std::string_view call,
                                std::string_view header) {
  return integers(name, call, header, "", 3500, Form::Plain);
}

/// One that moves or masks bits, whatever they mean.
constexpr TileFunction ofBits(TileFunction function) {
  function.takes = function.gives = Values::Bits;
  return function;
}

constexpr TileFunction bitwise(std::string_view name, std::string_view call) {
  return ofBits(integers(name, call, "binary_bitwise_sfpu.h", "binary_bitwise_tile_init", 160));
}

constexpr TileFunction shift(std::string_view name, std::string_view call) {
  return ofBits(integers(name, call, "binary_shift.h", "binary_shift_tile_init", 300));
}

constexpr TileFunction bitsWithScalar(std::string_view name, std::string_view call,
                                      std::string_view header) {
  return ofBits(inForm(Form::OfIntegerFormat, integer(name, call, header, "", 130, "scalar")));
}

/// One whose call is declared by a header on disk. It reads `operands` slots.
constexpr TileFunction custom(std::string_view name, std::string_view call, std::string_view init,
                              uint32_t operands, Values takes, Values gives, uint32_t cycles) {
  TileFunction function = inForm(Form::Custom, integer(name, call, "", init, cycles));
  function.operands = operands;
  function.takes = takes;
  function.gives = gives;
  return function;
}

/// Such a one that the compiler emits.
constexpr TileFunction spelled(TileFunction function, std::string_view header,
                               std::string_view templateArguments,
                               std::string_view parameters = {}) {
  function.header = header;
  function.templateArguments = templateArguments;
  function.parameters = parameters;
  return function;
}

/// The compiler emits only those that have `formats`.
constexpr TileFunction cast(std::string_view name, Values from, Values to,
                            std::string_view formats = {}) {
  TileFunction function = custom(name, "typecast_tile", "", 1, from, to, 260);
  function.header = "eltwise_unary/typecast.h";
  function.templateArguments = formats;
  function.initIsTemplate = true;
  return function;
}

#define WITH_ZERO(name)                                                                            \
  internal(unary(#name, #name "_tile", kComparisons, 200)),                                        \
      integer(#name "_int", #name "_tile_int32", kComparisons, #name "_tile_init", 200)
#define OF_INTEGERS(name)                                                                          \
  integer(#name "_scalar_int", "unary_" #name "_tile_int32", kComparisons,                         \
          "unary_" #name "_tile_init", 200, "scalar"),                                             \
      withTemplateInit(integers(#name "_int", #name "_int_tile", "binary_comp.h", "", 230))

using enum TileFunction::Values;

constexpr TileFunction kTable[] = {
    inForm(Form::RoundingAsOption, binary("add", "add_binary_tile", 160)),
    inForm(Form::RoundingAsOption, binary("sub", "sub_binary_tile", 160)),
    binary("mul", "mul_binary_tile", 160),
    software(binary("div", "div_binary_tile", 1300)),
    software(binary("pow", "power_binary_tile", 2500)),
    software(binary("remainder", "remainder_binary_tile", 2000, "binary_remainder.h")),
    inForm(Form::FacesAsArgument, binary("max", "binary_max_tile", 160, "binary_max_min.h")),
    inForm(Form::FacesAsArgument, binary("min", "binary_min_tile", 160, "binary_max_min.h")),
    binary("gt", "gt_binary_tile", 230),
    binary("lt", "lt_binary_tile", 230),
    binary("ge", "ge_binary_tile", 230),
    binary("le", "le_binary_tile", 230),
    binary("eq", "eq_binary_tile", 230),
    binary("ne", "ne_binary_tile", 230),

    withScalar("add_scalar", "add_unary_tile"),
    withScalar("sub_scalar", "sub_unary_tile"),
    withScalar("mul_scalar", "mul_unary_tile"),
    withScalar("rsub_scalar", "rsub_unary_tile"),

    unary("abs", "abs_tile", kCommon, 100),
    unary("neg", "negative_tile", "eltwise_unary/negative.h", 100),
    unary("square", "square_tile", kCommon, 130),
    unary("sign", "sign_tile", kCommon, 260),
    unary("signbit", "signbit_tile", kCommon, 160),
    software(inForm(Form::Custom, unary("recip", "recip_tile", "eltwise_unary/recip.h", 1190))),
    software(inForm(Form::FastByConfig, unary("sqrt", "sqrt_tile", "eltwise_unary/sqrt.h", 860))),
    software(
        inForm(Form::FastByConfig, unary("rsqrt", "rsqrt_tile", "eltwise_unary/rsqrt.h", 990))),
    software(inForm(Form::Custom, unary("exp", "exp_tile", "eltwise_unary/exp.h", 570))),
    software(unary("exp2", "exp2_tile", kCommon, 600)),
    software(unary("expm1", "expm1_tile", kCommon, 900)),
    software(unary("log", "log_tile", kCommon, 900)),
    software(unary("logp1", "log1p_tile", "eltwise_unary/log1p.h", 1000)),

    software(unary("sin", "sin_tile", kTrig, 1000)),
    software(unary("cos", "cos_tile", kTrig, 1000)),
    software(unary("tan", "tan_tile", kTrig, 1500)),
    software(unary("asin", "asin_tile", kTrig, 1200)),
    software(unary("acos", "acos_tile", kTrig, 1200)),
    software(unary("atan", "atan_tile", kTrig, 1700)),
    software(unary("asinh", "asinh_tile", kTrig, 2000)),
    software(unary("acosh", "acosh_tile", kTrig, 2000)),
    software(unary("atanh", "atanh_tile", kTrig, 2200)),
    software(inForm(Form::AccurateByDefault, unary("tanh", "tanh_tile", kCommon, 600))),

    unary("relu", "relu_tile", kRelu, 130),
    software(inForm(Form::FacesAsOption, unary("sigmoid", "sigmoid_tile", kCommon, 1500))),
    software(unary("silu", "silu_tile", kCommon, 1600)),
    software({.name = "gelu",
              .call = "gelu_tile",
              .header = "eltwise_unary/gelu.h",
              .cycles = 2850,
              .form = Form::FastByDefault,
              .templateArguments = "false",
              .initIsTemplate = true,
              .approximateCycles = kFastGeluCycles}),
    software(inForm(Form::FastByConfig, unary("softsign", "softsign_tile", kActivations, 1300))),
    unary("hardsigmoid", "hardsigmoid_tile", kActivations, 478),

    rounding("floor", "floor_tile"),
    rounding("ceil", "ceil_tile"),
    rounding("trunc", "trunc_tile"),
    rounding("frac", "frac_tile"),
    {.name = "round",
     .call = "round_tile",
     .header = "eltwise_unary/rounding.h",
     .cycles = 700,
     .parameters = "decimals",
     .initOverride = "rounding_op_tile_init",
     .exported = false,
     .integerParameters = true},

    shaped("relu_max", "relu_max_tile", kRelu, "upper_limit", 485),
    internal(shaped("max_scalar", "relu_min_tile", kRelu, "limit", 160)),
    shaped("leaky_relu", "leaky_relu_tile", kRelu, "slope", 200),
    shaped("prelu", "prelu_tile", "eltwise_unary/prelu.h", "alpha", 200),
    software(shaped("elu", "elu_tile", "eltwise_unary/elu.h", "slope", 900)),
    software(shaped("celu", "celu_tile", kActivations, "alpha,alpha_recip", 950)),
    software(shaped("selu", "selu_tile", "eltwise_unary/selu.h", "scale,alpha", 950)),
    software(shaped("softplus", "softplus_tile", "eltwise_unary/softplus.h",
                    "beta,beta_reciprocal,threshold", 1545)),
    shaped("hardtanh", "hardtanh_tile", "eltwise_unary/hardtanh.h", "min,max", 230),
    shaped("clamp", "clamp_tile", "eltwise_unary/clamp.h", "min,max", 230),

    software(internal(unary("gelu_tanh", "gelu_tanh_tile", "eltwise_unary/gelu.h", 1800))),
    software(internal(binary("fmod", "fmod_binary_tile", 2000, "binary_fmod.h"))),
    internal(inForm(Form::RoundingAsOption, binary("rsub", "rsub_binary_tile", 160))),
    software(internal(
        inForm(Form::FastByConfig, binary("atan2", "atan2_binary_tile", 3000, "atan2.h")))),
    withScalar("div_scalar", "div_unary_tile"),
    software(internal(unary("sinh", "sinh_tile", kTrig, 1400))),
    software(internal(unary("cosh", "cosh_tile", kTrig, 1400))),
    software({.name = "erf",
              .call = "erf_tile",
              .header = "eltwise_unary/erf_erfc.h",
              .cycles = 900,
              .exported = false,
              .form = Form::FastByDefault,
              .templateArguments = "false",
              .initIsTemplate = true}),
    software(internal(unary("erfc", "erfc_tile", "eltwise_unary/erf_erfc.h", 950))),
    software(internal(shaped("log_with_base", "log_with_base_tile", kCommon, "scale", 930))),
    software({.name = "power",
              .call = "power_tile",
              .header = kCommon,
              .cycles = 2500,
              .parameters = "exponent",
              .exported = false}),
    internal(shaped("max_with_scalar", "unary_max_tile", kCommon, "scalar", 160)),
    internal(shaped("min_with_scalar", "unary_min_tile", kCommon, "scalar", 160)),
    fast("exp_fast", "exp", "exp_tile", "exp_tile_init<true>", 570),
    fast("tanh_fast", "tanh", "tanh_tile", "tanh_tile_init<true>", 600),
    fast("gelu_fast", "gelu", "gelu_tile", "gelu_tile_init<true>", kFastGeluCycles),
    fast("erf_fast", "erf", "erf_tile", "erf_tile_init<true>", 900),
    fast("sigmoid_fast", "sigmoid", "sigmoid_tile", "sigmoid_tile_init<true>", 1500,
         "VectorMode::RC, true"),
    WITH_ZERO(eqz),
    WITH_ZERO(nez),
    WITH_ZERO(ltz),
    WITH_ZERO(lez),
    WITH_ZERO(gtz),
    WITH_ZERO(gez),

    integers("add_int", "add_int_tile", "add_int_sfpu.h", "", 160),
    integers("sub_int", "sub_int_tile", "sub_int_sfpu.h", "", 160),
    integers("rsub_int", "rsub_int_tile", "sub_int_sfpu.h", "", 160),
    withTemplateInit(integers("mul_int", "mul_int_tile", "mul_int_sfpu.h", "", 1400)),
    division("div_floor_int", "div_int32_floor_tile", "div_int32_floor.h"),
    division("div_trunc_int", "div_int32_trunc_tile", "div_int32_floor.h"),
    division("remainder_int", "remainder_int32_tile", "binary_remainder.h"),
    division("fmod_int", "fmod_int32_tile", "binary_fmod.h"),
    integers("max_int", "binary_max_int32_tile", "binary_max_min.h", "", 230, Form::Plain),
    integers("min_int", "binary_min_int32_tile", "binary_max_min.h", "", 230, Form::Plain),
    integers("max_uint", "binary_max_uint32_tile", "binary_max_min.h", "", 230, Form::Plain),
    integers("min_uint", "binary_min_uint32_tile", "binary_max_min.h", "", 230, Form::Plain),
    bitwise("bitwise_and", "bitwise_and_binary_tile"),
    bitwise("bitwise_or", "bitwise_or_binary_tile"),
    bitwise("bitwise_xor", "bitwise_xor_binary_tile"),
    shift("shift_left", "binary_left_shift_tile"),
    shift("shift_right", "binary_right_shift_tile"),
    shift("shift_right_logical", "binary_logical_right_shift_tile"),
    ofBits(integer("bitwise_not", "bitwise_not_tile", "eltwise_unary/bitwise_not.h", "", 100)),
    integer("abs_int", "abs_tile_int32", kCommon, "abs_tile_init", 100),
    integer("neg_int", "negative_tile_int32", "eltwise_unary/negative.h", "negative_tile_init",
            100),
    integer("relu_int", "relu_tile_int32", kRelu, "relu_tile_init", 130),
    integer("clamp_int", "clamp_tile_int32", "eltwise_unary/clamp.h", "clamp_tile_init", 230,
            "min,max"),
    integer("add_scalar_int", "add_unary_tile_int32", kScalars, "binop_with_scalar_tile_init", 130,
            "scalar"),
    integer("sub_scalar_int", "sub_unary_tile_int32", kScalars, "binop_with_scalar_tile_init", 130,
            "scalar"),

    integer("rsub_scalar_int", "rsub_unary_int32_tile", "eltwise_unary/rsub.h", "", 130, "scalar"),
    integer("signbit_int", "signbit_tile_int32", kCommon, "", 100),
    integer("max_scalar_int", "unary_max_int32_tile", kCommon, "", 160, "scalar"),
    integer("min_scalar_int", "unary_min_int32_tile", kCommon, "", 160, "scalar"),
    integer("max_scalar_uint", "unary_max_uint32_tile", kCommon, "", 160, "scalar"),
    integer("min_scalar_uint", "unary_min_uint32_tile", kCommon, "", 160, "scalar"),
    integer("relu_min_int", "relu_min_tile_int32", kRelu, "relu_min_tile_init", 160, "limit"),
    integer("relu_min_uint", "relu_min_tile_uint32", kRelu, "relu_min_tile_init", 160, "limit"),
    integer("relu_min_uint16", "relu_min_tile_uint16", kRelu, "relu_min_tile_init", 160, "limit"),
    integer("relu_max_int", "relu_max_tile_int32", kRelu, "relu_max_tile_init", 230, "limit"),
    integer("relu_max_uint", "relu_max_tile_uint32", kRelu, "relu_max_tile_init", 230, "limit"),
    integer("relu_max_uint16", "relu_max_tile_uint16", kRelu, "relu_max_tile_init", 230, "limit"),
    integer("eqz_uint", "eqz_tile_uint32", kComparisons, "eqz_tile_init", 200),
    integer("eqz_uint16", "eqz_tile_uint16", kComparisons, "eqz_tile_init", 200),
    integer("nez_uint", "nez_tile_uint32", kComparisons, "nez_tile_init", 200),
    integer("nez_uint16", "nez_tile_uint16", kComparisons, "nez_tile_init", 200),
    OF_INTEGERS(eq),
    OF_INTEGERS(ne),
    OF_INTEGERS(lt),
    OF_INTEGERS(le),
    OF_INTEGERS(gt),
    OF_INTEGERS(ge),
    bitsWithScalar("bitwise_and_scalar", "bitwise_and_tile", "eltwise_unary/bitwise.h"),
    bitsWithScalar("bitwise_or_scalar", "bitwise_or_tile", "eltwise_unary/bitwise.h"),
    bitsWithScalar("bitwise_xor_scalar", "bitwise_xor_tile", "eltwise_unary/bitwise.h"),
    bitsWithScalar("shift_left_scalar", "left_shift_tile", "eltwise_unary/shift.h"),
    bitsWithScalar("shift_right_scalar", "right_shift_tile", "eltwise_unary/shift.h"),

    {.name = "where",
     .call = "where_tile",
     .header = "eltwise_unary/where.h",
     .cycles = 230,
     .operands = 3,
     .exported = false,
     .form = Form::Custom,
     .templateArguments = "DataFormat::{}"},
    spelled(custom("where_int", "where_tile", "", 3, Bits, Bits, 230), "eltwise_unary/where.h",
            "DataFormat::Int32"),
    custom("logical_not", "logical_not_tile", "", 1, Floats, Floats, 200),
    custom("logical_not_int", "logical_not_tile", "", 1, Integers, Integers, 200),
    software(inForm(Form::Custom, internal(shaped("exp_scaled", "exp_tile", "", "scale", 600)))),
    software(inForm(Form::Custom, internal(shaped("exp_unclamped", "exp_tile", "", "scale", 600)))),
    custom("mask", "mask_tile", "", 2, Floats, Floats, 200),
    custom("mask_by_int", "mask_tile", "", 2, Bits, Bits, 200),
    custom("mask_to_infinity", "mask_posinf_tile", "mask_tile_init", 2, Floats, Floats, 200),
    custom("copy", "copy_dest_values", "", 1, Bits, Bits, 100),
    custom("copy_floats", "copy_dest_values", "", 1, Bits, Bits, 100),
    custom("fill", "fill_tile", "", 0, Bits, Floats, 100),
    spelled(custom("fill_bits", "fill_tile_bitcast", "fill_tile_init", 0, Bits, Floats, 100),
            "eltwise_unary/fill.h", "", "value"),
    spelled(custom("fill_int", "fill_tile_int", "fill_tile_init", 0, Bits, Integers, 100),
            "eltwise_unary/fill.h", "DataFormat::Int32", "value"),
    software(custom("rand", "rand_tile", "", 0, Bits, Floats, 300)),

    {.name = "round_to_bfloat16",
     .call = "typecast_tile",
     .header = "eltwise_unary/typecast.h",
     .cycles = 260,
     .exported = false,
     .form = Form::Custom,
     .templateArguments = "uint32_t(DataFormat::Float32), uint32_t(DataFormat::Float16_b)",
     .initIsTemplate = true},
    cast("uint16_to_uint32", Integers, Integers,
         "uint32_t(DataFormat::UInt16), uint32_t(DataFormat::UInt32)"),
    cast("uint16_to_float", Integers, Floats),
    cast("int32_to_float", Integers, Floats,
         "uint32_t(DataFormat::Int32), uint32_t(DataFormat::Float32)"),
    cast("uint32_to_float", Integers, Floats,
         "uint32_t(DataFormat::UInt32), uint32_t(DataFormat::Float32)"),
    cast("float_to_int32", Floats, Integers,
         "uint32_t(DataFormat::Float32), uint32_t(DataFormat::Int32)"),
    cast("float_to_uint32", Floats, Integers,
         "uint32_t(DataFormat::Float32), uint32_t(DataFormat::UInt32)"),
    cast("float_to_uint16", Floats, Integers),
    cast("float_to_uint8", Floats, Integers),
    cast("int32_to_uint16", Integers, Integers),
    cast("uint32_to_uint16", Integers, Integers,
         "uint32_t(DataFormat::UInt32), uint32_t(DataFormat::UInt16)"),
    cast("int_to_uint8", Integers, Integers,
         "uint32_t(DataFormat::UInt32), uint32_t(DataFormat::UInt8)"),
};

static_assert(std::size(kTable) <= 256, "a command names its function in one byte");

#undef WITH_ZERO
#undef OF_INTEGERS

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
