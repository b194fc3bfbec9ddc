// Conversions that keep a vector's value.
#pragma once

#include "tilewright/sfpi/conditions.h"

namespace sfpi {

enum class RoundMode : uint8_t {
  NearestAway,
  Nearest = NearestAway,
  NearestEven TW_REMOVED("RoundMode::Nearest") = NearestAway,
  NearestStochastic,
#ifdef ARCH_BLACKHOLE
  Zero,
#endif
};

namespace impl_ {

using tw::abi::Narrowing;

ALWI sfpu_t noise(bool ofMantissa) {
  return compute({Op::Noise, ofMantissa, kTakesNoTime | kTakesNoRegister});
}

ALWI sfpu_t narrow(Narrowing narrowing, sfpu_t value, RoundMode rounding, sfpu_t shift = {}) {
  const sfpu_t threshold =
      rounding == RoundMode::NearestStochastic
          ? noise(true)
          : immediate(rounding == RoundMode::Nearest ? tw::abi::kRoundsToNearest
                                                     : tw::abi::kRoundsToZero);
  return compute({Op::Narrow, static_cast<uint32_t>(narrowing)}, value, threshold, shift);
}

/// From sign and magnitude.
ALWI vFloat toFloat(sfpu_t value, RoundMode rounding) {
  const bool isStochastic = rounding == RoundMode::NearestStochastic;
  return compute({Op::ToFloat, isStochastic}, value, isStochastic ? noise(false) : sfpu_t());
}

/// Between two's complement and sign and magnitude. Only Blackhole has an instruction for it, and
/// only in one direction; otherwise it takes a condition and two instructions.
ALWI sfpu_t recode(sfpu_t value, bool toSignMagnitude) {
  if (kBlackhole && toSignMagnitude)
    return compute({Op::Recode, 1}, value);
  vInt result = value;
  v_if(result < 0) {
    compute({Op::Idle, 1});
    result = compute(Op::Recode, value);
  }
  v_endif;
  return result.get();
}

template <typename To>
constexpr Narrowing narrowingTo() {
  if constexpr (Is<To, vFloat16a, vFloat16b>)
    return Is<To, vFloat16a> ? Narrowing::FloatTo10Bits : Narrowing::FloatTo7Bits;
  else if constexpr (Is<To, vUInt16>)
    return Is<To, vUInt8> ? Narrowing::FloatToUInt8 : Narrowing::FloatToUInt16;
  else if constexpr (Is<To, vSMag16>)
    return Is<To, vSMag8> ? Narrowing::FloatToInt8 : Narrowing::FloatToInt16;
  else
    static_assert(false,
                  "a float converts only to vFloat16a, vFloat16b and integers of 8 or 16 bits");
}

template <typename Shift>
ALWI sfpu_t descale(Narrowing narrowing, vInt value, const Shift& shift, RoundMode rounding) {
  if constexpr (Whole<Shift>)
    return narrow(narrowing, value.get(), rounding, immediate(shift));
  else
    return narrow(narrowing, value.get(), rounding, lanesOf<vUInt>(shift));
}

} // namespace impl_

template <impl_::Is<impl_::vVal> To, impl_::Is<vFloat, vInt, vSMag, vMag> From>
ALWI To convert(From value, RoundMode rounding = RoundMode::NearestStochastic) {
  using namespace impl_;
  if constexpr (__is_base_of(To, From)) {
    return value;
  } else if constexpr (Is<From, vFloat>) {
    return To(narrow(narrowingTo<To>(), value.get(), rounding));
  } else if constexpr (Is<To, vFloat>) {
    const sfpu_t lanes = Is<From, vInt> ? recode(value.get(), true) : value.get();
    return convert<To>(toFloat(lanes, rounding), rounding);
  } else {
    static_assert(__is_same(To, vInt) || __is_same(To, vSMag),
                  "an integer converts only to floats, vInt and vSMag");
    return To(Is<From, vMag> ? value.get() : recode(value.get(), Is<To, vSMag>));
  }
}

/// These shift a sign and magnitude right, round it, and keep it within 8 bits.
ALWI vUInt int32_to_uint8(vInt value, impl_::FitsIntegers auto shift,
                          RoundMode rounding = RoundMode::NearestStochastic) {
  return impl_::descale(impl_::Narrowing::IntToUInt8, value, shift, rounding);
}
ALWI vInt int32_to_int8(vInt value, impl_::FitsIntegers auto shift,
                        RoundMode rounding = RoundMode::NearestStochastic) {
  return impl_::descale(impl_::Narrowing::IntToInt8, value, shift, rounding);
}

} // namespace sfpi
