#include "tpc/sim/Array.h"

#include "support/Text.h"

#include <algorithm>
#include <span>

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

Coordinates Array::coordinatesOf(const std::byte* byte) const {
  const Coordinates steps = elementStrides();
  Coordinates dims{4, 3, 2, 1, 0};
  if (strides)
    std::ranges::sort(dims, std::greater(), [&](uint32_t dim) { return steps[dim]; });
  uint64_t rest = (byte - data) / laneBytes(type);
  Coordinates at{};
  for (const uint32_t dim : dims) {
    if (sizes[dim] <= 1 || steps[dim] == 0)
      continue;
    at[dim] = std::min<uint64_t>(rest / steps[dim], sizes[dim] - 1);
    rest -= uint64_t{at[dim]} * steps[dim];
  }
  return at;
}

std::string Array::describe(const std::byte* byte) const {
  return concat("element ", coordinatesText(coordinatesOf(byte), sizes), " of ", name);
}

std::string coordinatesText(const Coordinates& coordinates, const Coordinates& sizes) {
  size_t rank = kDims;
  while (rank > 1 && sizes[rank - 1] == 1)
    --rank;
  return concat('(', joined(std::span(coordinates).first(rank), ", "), ')');
}

} // namespace tw::tpc::sim
