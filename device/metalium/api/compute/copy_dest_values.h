// From one slot of DST to another.
#pragma once

#include "tilewright/sfpu.h"

namespace ckernel {

ALWI void copy_dest_values_init() { tw::sfpuInit(tw::sfpu::copy); }

template <DataFormat Format>
ALWI void copy_dest_values(uint32_t from, uint32_t to) {
  // The chip's store of a float flushes denormals.
  constexpr uint32_t kFunction =
      Format == DataFormat::Float32 ? tw::sfpu::copy_floats : tw::sfpu::copy;
  tw::sfpuRun(kFunction | tw::widthOf<Format>(), to, from);
}

__attribute__((unavailable("releases disagree on the order of these two arguments; write "
                           "copy_dest_values<DataFormat::...>(from, to)"))) void
copy_dest_values(uint32_t, uint32_t);

} // namespace ckernel
