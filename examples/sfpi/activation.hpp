// An activation that the tile functions lack, written in SFPI: a ReLU whose corner is rounded by a
// parabola between -width and +width.
#pragma once

#include "api/compute/common.h"
#include "api/compute/tile_move_copy.h"

#ifdef TRISC_MATH // Only the math processor has the vector unit.
#include "llk_math_eltwise_unary_sfpu_macros.h"
#include "sfpi.h"

/// One face of a tile, which is eight vectors of 32 elements.
inline void smooth_relu_face(float width, float scale) {
  for (int i = 0; i < 8; ++i) {
    sfpi::vFloat x = sfpi::dst_reg[0];
    v_if(x < width) {
      sfpi::vFloat rise = sfpi::max(x + width, 0.0f);
      x = rise * rise * scale;
    }
    v_endif;
    if constexpr (!DST_ACCUM_MODE) // A store to a 16-bit DST would cut the value short.
      x = sfpi::convert<sfpi::vFloat16b>(x, sfpi::RoundMode::Nearest);
    sfpi::dst_reg[0] = x;
    sfpi::dst_reg++;
  }
}
#endif

/// From the block that the caller holds of one buffer to the block that it holds of another.
template <typename In, typename Out>
void smooth_relu(bool starts, float width) {
  if (starts)
    compute_kernel_hw_startup(In::index, Out::index);
  copy_init(In::index);
  MATH(SFPU_UNARY_INIT(unused));
  for (uint32_t tile = 0; tile < In::pages_per_block; ++tile) {
    tile_regs_acquire();
    copy_tile(In::index, tile, 0);
    MATH(_llk_math_eltwise_unary_sfpu_params_(smooth_relu_face, 0, VectorMode::RC, width,
                                              0.25f / width));
    tile_regs_commit();
    tile_regs_wait();
    pack_tile<true>(0, Out::index, tile);
    tile_regs_release();
  }
}
