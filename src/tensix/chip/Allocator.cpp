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

std::optional<uint32_t> Allocator::firstFit(uint64_t size, uint32_t start) const {
  std::optional<uint32_t> chosen;
  forEachGap([&](uint64_t from, uint64_t to) {
    if (direction == Direction::Down) {
      to = std::min(to, start + size);
      if (from + size <= to)
        chosen = to - size;
    } else if (from = std::max<uint64_t>(from, start); !chosen && from + size <= to) {
      chosen = from;
    }
  });
  return chosen;
}

std::optional<uint32_t> Allocator::allocateInAll(std::span<Allocator* const> all, uint64_t bytes) {
  const Allocator& first = *all.front();
  const uint64_t size = alignUp(std::max<uint64_t>(bytes, 1), first.alignment);
  // Each in turn moves the place on as far as it must, until a whole round has left it alone.
  uint32_t place = first.direction == Direction::Down ? first.end : first.begin;
  for (size_t turn = 0, agreed = 0; agreed < all.size(); ++turn) {
    const std::optional<uint32_t> fit = all[turn % all.size()]->firstFit(size, place);
    if (!fit)
      return std::nullopt;
    agreed = *fit == place ? agreed + 1 : 1;
    place = *fit;
  }
  for (Allocator* each : all)
    each->used.emplace(place, size);
  return place;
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
