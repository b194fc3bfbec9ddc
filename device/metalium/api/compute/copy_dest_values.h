// From one slot of DST to another.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

ALWI void copy_dest_values_init() { tw::sfpuInit(tw::sfpu::copy); }

template <DataFormat Format>
ALWI void copy_dest_values(uint32_t from, uint32_t to) {
  tw::sfpuRun(tw::sfpu::copy | tw::widthOf<Format>(), to, from);
}

__attribute__((unavailable("releases disagree on the order of these two arguments; write "
                           "copy_dest_values<DataFormat::...>(from, to)"))) void
copy_dest_values(uint32_t, uint32_t);

} // namespace ckernel
