// Uniform random numbers. A seed gives the same sequence on every core and in every run, but not
// the chip's.
#pragma once

#include "tilewright/sfpu.h"

namespace tw {
/// The seed of the next tile.
inline uint32_t randomState = 0;
} // namespace tw

namespace ckernel {

ALWI void rand_tile_init(uint32_t seed = 0, uint32_t stream = 0) {
  tw::randomState = (seed * 0x9E3779B1U + stream) * 0x85EBCA6BU; // Near seeds land far apart.
  tw::sfpuInit(tw::sfpu::rand);
}

/// From `from` to `from + scale`, both given as float32 bits.
ALWI void rand_tile(uint32_t dst, uint32_t from, uint32_t scale) {
  tw::sfpuInPlace(tw::sfpu::rand, dst, from, scale, tw::randomState++);
}

} // namespace ckernel
