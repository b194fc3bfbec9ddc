// The older start-up of a kernel that copies tiles to DST for the SFPU.
#pragma once

#include "api/compute/tile_move_copy.h"

namespace ckernel {

template <auto...>
ALWI void unary_op_init_common(uint32_t in, uint32_t out = 16, uint32_t = 0) {
  tw::fullInit(in, in, out);
  copy_init(in);
}

template <auto...>
ALWI void init_sfpu(uint32_t in, uint32_t out = 16, uint32_t = 0) {
  unary_op_init_common(in, out);
}

} // namespace ckernel
