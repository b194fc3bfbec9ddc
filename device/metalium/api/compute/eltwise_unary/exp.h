// e^(scale * x). The fast approximation takes its scale from the init, as float32 bits; the other
// forms take it from the call, as bfloat16 bits, and only if `Scaled`.
#pragma once

#include "tilewright/sfpu.h"

namespace tw {

inline constexpr uint32_t kFloatOne = 0x3F800000;
inline uint32_t fastExpScale = kFloatOne;

template <bool Approximate, bool Fast, bool Scaled, int Iterations, bool Clamps = true,
          typename Mode>
ALWI void exponential(uint32_t dst, Mode mode, uint16_t scale) {
  static_assert(Iterations == 8, "only whole faces, of 8 iterations, are supported");
  const uint32_t factor = Fast ? fastExpScale : (Scaled ? uint32_t{scale} << 16 : kFloatOne);
  const uint32_t clamped = factor == kFloatOne ? sfpu::exp : sfpu::exp_scaled;
  const uint32_t function = Fast && !Clamps ? sfpu::exp_unclamped : clamped;
  sfpuInPlace(function | approximate(Approximate) | onFaces(mode), dst, factor);
}

} // namespace tw

namespace ckernel {

enum class InputClamping : uint8_t { None, ClampToNegative, ClampBoth };

template <bool Approximate = false, auto Second = tw::kFloatOne, auto Third = InputClamping::None,
          auto...>
ALWI void exp_tile_init() {
  // The oldest generation has a bool, which chooses the fast form, before the scale.
  if constexpr (Approximate && !__is_same(decltype(Second), bool))
    tw::fastExpScale = Second;
  else if constexpr (Approximate && !__is_enum(decltype(Third)))
    tw::fastExpScale = Third;
  else if constexpr (Approximate)
    tw::fastExpScale = tw::kFloatOne;
  tw::sfpuInit(tw::sfpu::exp | tw::approximate(Approximate));
}

template <bool Approximate = false, bool Scaled = false,
          InputClamping Clamping = InputClamping::ClampToNegative, int Iterations = 8, auto...,
          typename Mode = VectorMode>
ALWI void exp_tile(uint32_t dst, Mode mode = VectorMode::RC, uint16_t scale = 0x3F80) {
  tw::exponential<Approximate, Approximate, Scaled, Iterations, Clamping != InputClamping::None>(
      dst, mode, scale);
}

/// The oldest generation.
template <bool Approximate, bool Fast, bool Scaled, bool SkipsCheck = false, int Iterations = 8,
          typename Mode = VectorMode>
ALWI void exp_tile(uint32_t dst, Mode mode = VectorMode::RC, uint16_t scale = 0x3F80) {
  tw::exponential<Approximate, (Approximate && Fast), Scaled, Iterations>(dst, mode, scale);
}

} // namespace ckernel
