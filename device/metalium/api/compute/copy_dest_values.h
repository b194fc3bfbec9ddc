// From one slot of DST to another. The oldest form, with no template argument, is left out: its
// two arguments changed places between releases.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

ALWI void copy_dest_values_init() { tw::sfpuInit(tw::sfpu::copy); }

template <DataFormat Format>
ALWI void copy_dest_values(uint32_t from, uint32_t to) {
  tw::sfpuRun(tw::sfpu::copy, to, from);
}

} // namespace ckernel
