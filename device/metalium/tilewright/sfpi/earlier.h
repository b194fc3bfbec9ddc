// Spellings of SFPI that Tenstorrent's compiler no longer accepts.
#pragma once

#include "tilewright/sfpi/conversions.h"
#include "tilewright/sfpi/functions.h"

namespace sfpi {
namespace impl_ {

template <float Value>
struct FixedConstant : vPlace {
  ALWI operator vFloat() const { return Value; }
};

/// A rounding was once a number: 0 for the nearest value, and otherwise stochastic.
struct Rounding {
  ALWI constexpr Rounding(RoundMode mode) : mode(mode) {}
  ALWI constexpr Rounding(int number = 1)
      : mode(number == 0 ? RoundMode::Nearest : RoundMode::NearestStochastic) {}
  RoundMode mode;
};

} // namespace impl_

TW_REMOVED("0.0f") inline constexpr impl_::FixedConstant<0.0F> vConst0;
TW_REMOVED("1.0f") inline constexpr impl_::FixedConstant<1.0F> vConst1;
TW_REMOVED("-1.0f") inline constexpr impl_::FixedConstant<-1.0F> vConstNeg1;
TW_REMOVED("0.8373f") inline constexpr impl_::FixedConstant<0.8373F> vConst0p8373;

using s2vFloat16a TW_REMOVED("sFloat16a") = sFloat16a;
using s2vFloat16b TW_REMOVED("sFloat16b") = sFloat16b;

template <typename To>
TW_REMOVED("sfpi::as")
ALWI To reinterpret(impl_::vVal value) {
  return as<To>(value);
}

TW_REMOVED("exexp with ExponentMode::Biased") ALWI vInt exexp_nodebias(vFloat x) {
  return exexp(x, ExponentMode::Biased);
}
TW_REMOVED("exman with MantissaMode::WithUnitBit") ALWI vInt exman8(vFloat x) {
  return exman(x, MantissaMode::WithUnitBit);
}
TW_REMOVED("exman") ALWI vInt exman9(vFloat x) { return exman(x); }
TW_REMOVED("lz with LZMode::IgnoreSign") ALWI vInt lz_nosgn(impl_::vVal x) {
  return lz(as<vInt>(x), LZMode::IgnoreSign);
}

TW_REMOVED("copyman, or setman with a vUInt")
ALWI vFloat setman(vFloat x, impl_::Is<vFloat, vInt> auto from) { return copyman(x, from.get()); }
template <impl_::Is<impl_::vVal> T>
TW_REMOVED("copysgn")
ALWI T setsgn(T x, impl_::Is<impl_::vVal> auto from) {
  return as<T>(copysgn(as<vFloat>(x), as<vFloat>(from)));
}
TW_REMOVED("setsgn of a vSMag") ALWI vInt setsgn(impl_::Is<vInt> auto x, impl_::Whole auto sign) {
  return as<vInt>(setsgn(as<vSMag>(x), sign));
}

TW_REMOVED("sfpi::swap") ALWI void vec_swap(impl_::vVal& a, impl_::vVal& b) { swap(a, b); }
TW_REMOVED("min_max") ALWI void vec_min_max(impl_::vVal& a, impl_::vVal& b) {
  const auto [smaller, larger] = min_max(as<vFloat>(a), as<vFloat>(b));
  a = smaller;
  b = larger;
}

/// Despite its name, it takes sign and magnitude.
TW_REMOVED("convert<vFloat> of a vSMag")
ALWI vFloat int32_to_float(impl_::vVal x, impl_::Rounding rounding = {}) {
  return toFloat(x.get(), rounding.mode);
}

// The two that give floats have at times given a vUInt, and so give a vector of no type here.
#define TW_NARROWING(name, Result, successor)                                                      \
  TW_REMOVED("convert<" #successor ">")                                                            \
  ALWI Result name(vFloat x, impl_::Rounding rounding = {}) {                                      \
    return convert<successor>(x, rounding.mode).get();                                             \
  }
TW_NARROWING(float_to_fp16a, impl_::sfpu_t, vFloat16a)
TW_NARROWING(float_to_fp16b, impl_::sfpu_t, vFloat16b)
TW_NARROWING(float_to_uint8, vUInt, vUInt8)
TW_NARROWING(float_to_uint16, vUInt, vUInt16)
TW_NARROWING(float_to_int8, vInt, vSMag8)
TW_NARROWING(float_to_int16, vInt, vSMag16)
#undef TW_NARROWING

} // namespace sfpi
