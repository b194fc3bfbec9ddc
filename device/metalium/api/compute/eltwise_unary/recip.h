// 1 / x. It is the fast approximation if the kernel has `math_approx_mode`, unless a template
// argument says otherwise. Earlier releases have a bool there, which chooses nothing here.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {
enum class ReciprocalDestAcc : uint8_t { BF16, FP32 };
enum class ReciprocalApproxMode : uint8_t { Default, Precise, Approximate };
} // namespace ckernel

namespace tw {

template <auto Width = 0, auto Mode = 0, auto...>
constexpr uint32_t reciprocal() {
  using ckernel::ReciprocalApproxMode, ckernel::ReciprocalDestAcc;
  if constexpr (__is_same(decltype(Width), ReciprocalDestAcc))
    static_assert((Width == ReciprocalDestAcc::FP32) == DST_ACCUM_MODE,
                  "only the ReciprocalDestAcc that matches the width of DST is supported");
  if constexpr (__is_same(decltype(Mode), ReciprocalApproxMode))
    if (Mode != ReciprocalApproxMode::Default)
      return sfpu::recip | approximate(Mode == ReciprocalApproxMode::Approximate);
  return sfpu::recip | approximate(APPROX);
}

} // namespace tw

namespace ckernel {

template <auto... Options>
ALWI void recip_tile_init() {
  tw::sfpuInit(tw::reciprocal<Options...>());
}

template <auto... Options, typename Faces = VectorMode>
ALWI void recip_tile(uint32_t dst, Faces faces = VectorMode::RC) {
  tw::sfpuInPlace(tw::reciprocal<Options...>() | tw::onFaces(faces), dst);
}

} // namespace ckernel
