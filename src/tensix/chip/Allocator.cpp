#include "tensix/chip/Allocator.h"

#include <algorithm>

namespace tw::tensix {

Allocator::Allocator(uint32_t begin, uint32_t end, uint32_t alignment, Direction direction)
    : begin(alignUp(begin, alignment)), end(end / alignment * alignment), alignment(alignment),
      direction(direction) {}

template <typename Visit>
void Allocator::forEachGap(Visit visit) const {
  uint32_t from = begin;
  for (const auto& [address, size] : used) {
    visit(from, address);
    from = address + size;
  }
  visit(from, end);
}

std::optional<uint32_t> Allocator::allocate(uint64_t bytes) {
  const uint64_t size = alignUp(std::max<uint64_t>(bytes, 1), alignment);
  std::optional<uint32_t> chosen;
  forEachGap([&](uint32_t from, uint32_t to) {
    if (to - from < size)
      return;
    if (direction == Direction::Down)
      chosen = to - size;
    else if (!chosen)
      chosen = from;
  });
  if (chosen)
    used.emplace(*chosen, size);
  return chosen;
}

void Allocator::release(uint32_t address) { used.erase(address); }

uint32_t Allocator::allocated() const {
  uint32_t total = 0;
  for (const auto [address, bytes] : used)
    total += bytes;
  return total;
}

uint32_t Allocator::largestGap() const {
  uint32_t largest = 0;
  forEachGap([&](uint32_t from, uint32_t to) { largest = std::max(largest, to - from); });
  return largest;
}

} // namespace tw::tensix
