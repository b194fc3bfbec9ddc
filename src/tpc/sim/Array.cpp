#include "tpc/sim/Array.h"

namespace tw::tpc::sim {

Coordinates Array::elementStrides() const {
  if (strides)
    return *strides;
  Coordinates dense;
  uint32_t stride = 1;
  for (uint32_t dim = 0; dim < kDims; stride *= sizes[dim++])
    dense[dim] = stride;
  return dense;
}

uint64_t Array::bytes() const {
  const Coordinates steps = elementStrides();
  uint64_t last = 0;
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    if (sizes[dim] == 0)
      return 0;
    last += uint64_t{sizes[dim] - 1} * steps[dim];
  }
  return (last + 1) * laneBytes(type);
}

} // namespace tw::tpc::sim
