#include "tensix/chip/Sharding.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace tw::tensix {
namespace {

uint64_t product(std::span<const uint32_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), uint64_t{1}, std::multiplies());
}

} // namespace

uint64_t Sharding::shards() const {
  uint64_t count = 1;
  for (size_t axis = 0; axis < tensorPages.size(); ++axis)
    count *= shardsAlong(axis);
  return count;
}

uint64_t Sharding::pagesPerShard() const { return product(shardPages); }

Sharding::Place Sharding::placeOf(uint32_t page) const {
  uint32_t shard = 0;
  uint32_t within = 0;
  uint32_t shardCount = 1;
  uint32_t pageCount = 1;
  for (size_t axis = tensorPages.size(); axis-- > 0; page /= tensorPages[axis]) {
    const uint32_t coordinate = page % tensorPages[axis];
    shard += coordinate / shardPages[axis] * shardCount;
    within += coordinate % shardPages[axis] * pageCount;
    shardCount *= shardsAlong(axis);
    pageCount *= shardPages[axis];
  }
  const auto count = static_cast<uint32_t>(cores.size());
  const uint32_t run = shardCount / count;
  if (contiguous)
    return {shard / run, shard % run * pageCount + within};
  return {shard % count, shard / count * pageCount + within};
}

std::optional<uint32_t> Sharding::pageAt(Place place) const {
  const uint64_t turn = place.row / pagesPerShard();
  uint64_t within = place.row % pagesPerShard();
  uint64_t shard =
      contiguous ? place.core * shardsPerCore() + turn : turn * cores.size() + place.core;
  if (shard >= shards())
    return std::nullopt;
  uint32_t page = 0;
  uint32_t stride = 1;
  for (size_t axis = tensorPages.size(); axis-- > 0; stride *= tensorPages[axis]) {
    const uint64_t coordinate =
        shard % shardsAlong(axis) * shardPages[axis] + within % shardPages[axis];
    if (coordinate >= tensorPages[axis])
      return std::nullopt;
    page += coordinate * stride;
    shard /= shardsAlong(axis);
    within /= shardPages[axis];
  }
  return page;
}

// An axis joins the one inside it if shards span that one whole, or if shards are one page thick
// along it and divide the inner one evenly.
Sharding Sharding::squeezed() const {
  Sharding result = {.cores = cores, .contiguous = contiguous};
  std::vector<uint32_t>& extents = result.tensorPages;
  std::vector<uint32_t>& sizes = result.shardPages;
  for (size_t axis = tensorPages.size(); axis-- > 0;) {
    const bool joins =
        !extents.empty() && (extents.back() == sizes.back() ||
                             (shardPages[axis] == 1 && extents.back() % sizes.back() == 0));
    if (joins) {
      extents.back() *= tensorPages[axis];
      sizes.back() *= shardPages[axis];
    } else if (extents.empty() || product(std::span(tensorPages).first(axis + 1)) != 1 ||
               product(std::span(shardPages).first(axis + 1)) != 1) {
      extents.push_back(tensorPages[axis]);
      sizes.push_back(shardPages[axis]);
    }
  }
  std::ranges::reverse(extents);
  std::ranges::reverse(sizes);
  return result;
}

} // namespace tw::tensix
