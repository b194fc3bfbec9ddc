// The functions and operators of formulas. Each is a row of support/TileFunctions.cpp, with its
// type.
#pragma once

#include "ops/kits/formula/Formula.h"

namespace tw::ops::formula {

/// A scalar parameter that the chip takes as an integer.
struct IntScalar : Scalar {
  constexpr IntScalar(Scalar scalar) : Scalar(scalar) {}
  constexpr IntScalar(int32_t value) : Scalar(value) {}
};

template <typename Signature>
struct Sfpu;

template <typename Result, typename... Parameters>
struct Sfpu<Result(Parameters...)> {
  Result operator()(const Parameters&... arguments) const {
    std::vector<Term> operands;
    std::vector<Scalar> scalars;
    const auto add = [&]<typename T>(const T& argument) {
      if constexpr (std::derived_from<T, Scalar>)
        scalars.push_back(argument);
      else
        operands.push_back(argument.term);
    };
    (add(arguments), ...);
    return Result(Term::call(name, std::move(operands), std::move(scalars),
                             (std::same_as<Parameters, IntScalar> || ...)));
  }

  std::string_view name;
};

inline constexpr Sfpu<Float(Float, Scalar)> addScalar{"add_scalar"}, subScalar{"sub_scalar"},
    rsubScalar{"rsub_scalar"}, mulScalar{"mul_scalar"}, maxScalar{"max_scalar"},
    reluMax{"relu_max"}, leakyRelu{"leaky_relu"}, elu{"elu"}, scaledLog{"log_with_base"};
inline constexpr Sfpu<Float(Float, Scalar, Scalar)> celu{"celu"}, selu{"selu"},
    hardtanh{"hardtanh"};
/// Beta, its reciprocal, and the threshold.
inline constexpr Sfpu<Float(Float, Scalar, Scalar, Scalar)> softplus{"softplus"};
inline constexpr Sfpu<Int(Int, IntScalar, IntScalar)> clamp{"clamp_int"};
inline constexpr Sfpu<Int(Int, Int)> shiftRightLogical{"shift_right_logical"};

inline Float where(const Float& condition, const Float& a, const Float& b) {
  return Sfpu<Float(Float, Float, Float)>{"where"}(condition, a, b);
}
inline Int where(const Int& condition, const Int& a, const Int& b) {
  return Sfpu<Int(Int, Int, Int)>{"where_int"}(condition, a, b);
}

// These are functions and not objects, so that they overload the C library's of the same names.
inline Float round(const Float& a, IntScalar decimals) {
  return Sfpu<Float(Float, IntScalar)>{"round"}(a, decimals);
}

#define TW_UNARY(Type, function, row)                                                              \
  inline Type function(const Type& a) { return Sfpu<Type(Type)>{row}(a); }
#define TW_BINARY(Type, function, row)                                                             \
  inline Type function(const Type& a, const Type& b) { return Sfpu<Type(Type, Type)>{row}(a, b); }
#define TW_FLOAT(function) TW_UNARY(Float, function, #function)
#define TW_BOTH(Arity, function, row) Arity(Float, function, row) Arity(Int, function, row "_int")

// clang-format off
TW_BOTH(TW_UNARY, abs, "abs")         TW_BOTH(TW_UNARY, operator-, "neg")
TW_BOTH(TW_UNARY, relu, "relu")
TW_BOTH(TW_BINARY, operator+, "add")  TW_BOTH(TW_BINARY, operator-, "sub")
TW_BOTH(TW_BINARY, operator*, "mul")  TW_BINARY(Float, operator/, "div")
TW_BOTH(TW_BINARY, max, "max")        TW_BOTH(TW_BINARY, min, "min")

TW_FLOAT(sign)        TW_FLOAT(signbit)     TW_FLOAT(recip)       TW_FLOAT(sqrt)
TW_FLOAT(rsqrt)       TW_FLOAT(exp)         TW_FLOAT(exp2)        TW_FLOAT(expm1)
TW_FLOAT(log)         TW_FLOAT(sin)         TW_FLOAT(cos)         TW_FLOAT(tan)
TW_FLOAT(asin)        TW_FLOAT(acos)        TW_FLOAT(atan)        TW_FLOAT(sinh)
TW_FLOAT(cosh)        TW_FLOAT(tanh)        TW_FLOAT(asinh)       TW_FLOAT(acosh)
TW_FLOAT(atanh)       TW_FLOAT(erf)         TW_FLOAT(erfc)        TW_FLOAT(floor)
TW_FLOAT(ceil)        TW_FLOAT(trunc)       TW_FLOAT(frac)        TW_FLOAT(gelu)
TW_FLOAT(sigmoid)     TW_FLOAT(silu)        TW_FLOAT(softsign)    TW_FLOAT(hardsigmoid)
TW_FLOAT(square)
TW_UNARY(Float, log1p, "logp1")
TW_UNARY(Float, geluTanh, "gelu_tanh")
TW_BINARY(Float, pow, "pow")
TW_BOTH(TW_BINARY, remainder, "remainder")        TW_BOTH(TW_BINARY, fmod, "fmod")
TW_BINARY(Int, flooredQuotient, "div_floor_int")  TW_BINARY(Int, truncatedQuotient, "div_trunc_int")
TW_BINARY(Float, atan2, "atan2")      TW_BINARY(Float, rsub, "rsub")

// Comparisons give 1 or 0. The chip's comparisons with zero are wrong for the least int32; its
// comparisons of two values are not.
TW_BOTH(TW_UNARY, eqz, "eqz")         TW_BOTH(TW_UNARY, nez, "nez")
TW_BOTH(TW_UNARY, ltz, "ltz")         TW_BOTH(TW_UNARY, lez, "lez")
TW_BOTH(TW_UNARY, gtz, "gtz")         TW_BOTH(TW_UNARY, gez, "gez")
TW_BOTH(TW_BINARY, operator==, "eq")    TW_BOTH(TW_BINARY, operator!=, "ne")
TW_BOTH(TW_BINARY, operator<, "lt")     TW_BOTH(TW_BINARY, operator<=, "le")
TW_BOTH(TW_BINARY, operator>, "gt")     TW_BOTH(TW_BINARY, operator>=, "ge")

TW_UNARY(Int, operator~, "bitwise_not")
TW_BINARY(Int, operator&, "bitwise_and")
TW_BINARY(Int, operator|, "bitwise_or")
TW_BINARY(Int, operator^, "bitwise_xor")
TW_BINARY(Int, operator<<, "shift_left")
TW_BINARY(Int, operator>>, "shift_right")

#undef TW_BOTH
#undef TW_FLOAT
#undef TW_BINARY
#undef TW_UNARY

inline Int square(const Int& a) { return Int((i * i).term.applied({a.term})); }
// clang-format on

/// The order of uint32 is that of int32 with the top bit flipped. Applied again, it undoes itself.
inline Int flipSign(const Int& a) { return a ^ (int64_t{1} << 31); }
inline Int unsignedMin(const Int& a, const Int& b) {
  return flipSign(min(flipSign(a), flipSign(b)));
}
inline Int unsignedMax(const Int& a, const Int& b) {
  return flipSign(max(flipSign(a), flipSign(b)));
}

} // namespace tw::ops::formula
