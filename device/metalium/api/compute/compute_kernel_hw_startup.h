// The first call of a compute kernel: it sets the formats of SrcA, SrcB and the packer.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

template <SrcOrder Order = SrcOrder::Regular>
ALWI void compute_kernel_hw_startup(uint32_t a, uint32_t b, uint32_t out) {
  constexpr bool reverse = Order == SrcOrder::Reverse;
  tw::host::computeStartup(reverse ? b : a, reverse ? a : b, out, tw::abi::Startup::Once);
}

ALWI void compute_kernel_hw_startup(uint32_t in, uint32_t out) {
  compute_kernel_hw_startup(in, in, out);
}

} // namespace ckernel
