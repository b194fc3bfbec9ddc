// From one slot of DST to another.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

ALWI void copy_dest_values_init() { MATH(tw::host::sfpuInit(tw::abi::kSfpuCopy)); }

template <DataFormat Format>
ALWI void copy_dest_values(uint32_t from, uint32_t to) {
  MATH(tw::host::sfpuRun(tw::abi::kSfpuCopy, to, from, 0, 0));
}

} // namespace ckernel
