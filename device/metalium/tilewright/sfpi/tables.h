// Piecewise linear functions of a vector's magnitude, and the encodings of their coefficients.
#pragma once

#include "tilewright/sfpi/vectors.h"

namespace sfpi {

/// Whether the result takes the sign of the operand.
enum class LutSign : uint8_t { Retain, Update };
enum class LutMode : uint8_t { Fp8x3, Fp16x3, Fp32x3, Fp16x6_HWM3, Fp16x6_HWM4 };

namespace impl_ {

using tw::abi::TableShape;

/// To nearest. What is too small becomes the code for zero, and what is too large the largest.
template <uint32_t Bits>
ALWI constexpr uint32_t encodeCoefficient(float value) {
  constexpr uint32_t kDropped = Bits == 8 ? 19 : 13;
  const uint32_t sign = float_as_uint(value) >> 31 << (Bits - 1);
  const uint32_t size = (float_as_uint(value) & INT32_MAX) + (1U << (kDropped - 1));
  const uint32_t exponent = size >> 23;
  if constexpr (Bits == 16)
    return sign |
           (exponent < 112 ? 0x7C00 : (exponent > 142 ? 0x7BFF : (size - (112 << 23)) >> 13));
  const uint32_t code = (127 - exponent) << 4 | (size >> kDropped & 0xF);
  return sign | (exponent < 121 ? 0xFF : (exponent > 127 ? 0x0F : code));
}

/// What two coefficients in one word are: those of one piece, or one each of two pieces.
enum class Pairing : uint8_t { SlopeAndIntercept, Slopes, Intercepts };

template <uint32_t Bits, Pairing Kind>
class sLut {
public:
  ALWI constexpr explicit sLut(Whole auto first, Whole auto second)
      : word(Kind == Pairing::SlopeAndIntercept ? join(first, second) : join(second, first)) {}
  ALWI constexpr sLut(float first, float second)
      : sLut(encodeCoefficient<Bits>(first), encodeCoefficient<Bits>(second)) {}
  /// The slopes or the intercepts of two pieces.
  ALWI constexpr sLut(sLut<Bits, Pairing::SlopeAndIntercept> first,
                      sLut<Bits, Pairing::SlopeAndIntercept> second)
    requires(Kind != Pairing::SlopeAndIntercept)
      : sLut(first.get() >> kPlace, second.get() >> kPlace) {}

  ALWI constexpr uint32_t get() const { return word; }

private:
  static constexpr uint32_t kPlace = Kind == Pairing::Slopes ? Bits : 0;

  ALWI static constexpr uint32_t join(uint32_t upper, uint32_t lower) {
    return upper % (1U << Bits) << Bits | lower % (1U << Bits);
  }

  uint32_t word;
};

template <uint32_t Bits, Pairing Kind>
class vLut : public vVal {
public:
  ALWI explicit vLut(sfpu_t value) : vVal(value) {}
  ALWI explicit vLut(sLut<Bits, Kind> pair) : vVal(spread(pair.get())) {}
  ALWI explicit vLut(Whole auto first, Whole auto second) : vLut(sLut<Bits, Kind>(first, second)) {}
  ALWI vLut(float first, float second) : vLut(sLut<Bits, Kind>(first, second)) {}
};

ALWI vFloat lookUp(TableShape shape, LutSign sign, vFloat x, vVal t0, vVal t1, vVal t2,
                   vVal t3 = sfpu_t(), vVal t4 = sfpu_t(), vVal t5 = sfpu_t()) {
  return sfpu_t{tw::host::vectorLookUp(
      static_cast<uint32_t>(shape), sign == LutSign::Retain, x.get().number, t0.get().number,
      t1.get().number, t2.get().number, t3.get().number, t4.get().number, t5.get().number)};
}

} // namespace impl_

using sLut8si = impl_::sLut<8, impl_::Pairing::SlopeAndIntercept>;
using sLut16si = impl_::sLut<16, impl_::Pairing::SlopeAndIntercept>;
using sLut16ss = impl_::sLut<16, impl_::Pairing::Slopes>;
using sLut16ii = impl_::sLut<16, impl_::Pairing::Intercepts>;
using vLut8si = impl_::vLut<8, impl_::Pairing::SlopeAndIntercept>;
using vLut16si = impl_::vLut<16, impl_::Pairing::SlopeAndIntercept>;
using vLut16ss = impl_::vLut<16, impl_::Pairing::Slopes>;
using vLut16ii = impl_::vLut<16, impl_::Pairing::Intercepts>;

struct sLut32si {
  ALWI constexpr sLut32si(float slope, float intercept) : slope(slope), intercept(intercept) {}
  float slope;
  float intercept;
};

struct vLut32si {
  ALWI vLut32si(vFloat slope, vFloat intercept) : slope(slope), intercept(intercept) {}
  ALWI vLut32si(sLut32si piece) : vLut32si(piece.slope, piece.intercept) {}
  vFloat slope;
  vFloat intercept;
};

/// Three pieces: for magnitudes below 1, below 2, and the rest.
ALWI vFloat lut(vFloat x, vLut8si p0, vLut8si p1, vLut8si p2, LutSign sign = LutSign::Retain) {
  return lookUp(impl_::TableShape::Bits8x3, sign, x, p0, p1, p2);
}
ALWI vFloat lut(vFloat x, vLut16si p0, vLut16si p1, vLut16si p2, LutSign sign = LutSign::Retain) {
  return lookUp(impl_::TableShape::Bits16x3, sign, x, p0, p1, p2);
}
ALWI vFloat lut(vFloat x, vLut32si p0, vLut32si p1, vLut32si p2, LutSign sign = LutSign::Retain) {
  return impl_::lookUp(impl_::TableShape::Bits32x3, sign, x, p0.slope, p1.slope, p2.slope,
                       p0.intercept, p1.intercept, p2.intercept);
}

/// Six pieces, which end at 0.5, 1, 1.5, 2, and 3 or 4.
template <LutMode Mode = LutMode::Fp16x6_HWM3>
ALWI vFloat lut(vFloat x, vLut16ss s01, vLut16ii i01, vLut16ss s23, vLut16ii i23, vLut16ss s45,
                vLut16ii i45, LutSign sign = LutSign::Retain) {
  static_assert(Mode >= LutMode::Fp16x6_HWM3, "this table has six pieces");
  return lookUp(static_cast<impl_::TableShape>(Mode), sign, x, s01, s23, s45, i01, i23, i45);
}

// The same with vectors of plain types, and with the sign chosen by the name.
#define TW_PLAIN_TABLES(name8, name, sign)                                                         \
  ALWI vFloat name8(vFloat x, vUInt p0, vUInt p1, vUInt p2) {                                      \
    return impl_::lookUp(impl_::TableShape::Bits8x3, sign, x, p0, p1, p2);                         \
  }                                                                                                \
  ALWI vFloat name(vFloat x, vUInt p0, vUInt p1, vUInt p2) {                                       \
    return impl_::lookUp(impl_::TableShape::Bits16x3, sign, x, p0, p1, p2);                        \
  }                                                                                                \
  ALWI vFloat name(vFloat x, vFloat s0, vFloat s1, vFloat s2, vFloat i0, vFloat i1, vFloat i2) {   \
    return impl_::lookUp(impl_::TableShape::Bits32x3, sign, x, s0, s1, s2, i0, i1, i2);            \
  }                                                                                                \
  ALWI vFloat name(vFloat x, vUInt s01, vUInt s23, vUInt s45, vUInt i01, vUInt i23, vUInt i45,     \
                   int mode = 1) {                                                                 \
    using enum impl_::TableShape;                                                                  \
    return impl_::lookUp(mode == 1 ? Bits16x6To3 : Bits16x6To4, sign, x, s01, s23, s45, i01, i23,  \
                         i45);                                                                     \
  }
TW_PLAIN_TABLES(lut, lut2, LutSign::Retain)
TW_PLAIN_TABLES(lut_sign, lut2_sign, LutSign::Update)
#undef TW_PLAIN_TABLES

} // namespace sfpi
