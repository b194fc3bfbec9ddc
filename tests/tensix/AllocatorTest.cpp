#include "tensix/chip/Allocator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tw::tensix {
namespace {

constexpr uint32_t kBegin = 64;
constexpr uint32_t kEnd = 4096;
constexpr uint32_t kAlignment = 32;

/// The first or the last place where `size` bytes are free, found by trying every address.
std::optional<uint32_t> search(const std::vector<bool>& used, uint32_t size, bool last) {
  std::optional<uint32_t> found;
  for (uint32_t at = kBegin; at + size <= kEnd && (last || !found); at += kAlignment)
    if (std::count(used.begin() + at, used.begin() + at + size, true) == 0)
      found = at;
  return found;
}

TEST(Allocator, AgreesWithAMapOfBytes) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const bool down = seed % 2 != 0;
    Allocator allocator(kBegin, kEnd, kAlignment,
                        down ? Allocator::Direction::Down : Allocator::Direction::Up);
    std::vector<bool> used(kEnd);
    std::map<uint32_t, uint32_t> live;
    for (int step = 0; step < 100; ++step) {
      if (!live.empty() && random() % 3 == 0) {
        const auto victim = std::next(live.begin(), static_cast<ptrdiff_t>(random() % live.size()));
        allocator.release(victim->first);
        std::fill_n(used.begin() + victim->first, victim->second, false);
        live.erase(victim);
        continue;
      }
      const uint32_t bytes = 1 + random() % 600;
      const uint32_t size = alignUp(bytes, kAlignment);
      const std::optional<uint32_t> address = allocator.allocate(bytes);
      ASSERT_EQ(address, search(used, size, down)) << "seed " << seed;
      if (address) {
        std::fill_n(used.begin() + *address, size, true);
        live[*address] = size;
      }
    }
  }
}

} // namespace
} // namespace tw::tensix
