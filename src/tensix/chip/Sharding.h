// How a tensor's pages are cut into shards, and the shards dealt to cores or to banks of DRAM.
#pragma once

#include "tensix/chip/Chip.h"

#include <optional>
#include <vector>

namespace tw::tensix {

/// The tensor is an array of pages, cut into equal boxes; the last along an axis may overhang it.
/// Pages, boxes and the pages in a box are all numbered in row-major order.
struct Sharding {
  std::vector<Coord> cores; ///< In the order in which they take shards. In DRAM, x is the bank.
  std::vector<uint32_t> tensorPages;
  std::vector<uint32_t> shardPages; ///< Of the same rank, which is at least 1.
  bool contiguous = false;          ///< A core takes a run of shards, and not every n-th.

  struct Place {
    uint32_t core; ///< An index into `cores`.
    uint32_t row;  ///< Counts pages from the tensor's address.
  };

  uint64_t shards() const;
  uint64_t pagesPerShard() const;
  uint64_t shardsPerCore() const { return (shards() + cores.size() - 1) / cores.size(); }
  uint32_t shardsAlong(size_t axis) const {
    return (uint64_t{tensorPages[axis]} + shardPages[axis] - 1) / shardPages[axis];
  }

  Place placeOf(uint32_t page) const;
  /// Empty where a shard overhangs the tensor, and on a core with no such shard.
  std::optional<uint32_t> pageAt(Place place) const;

  /// With as few axes as put every page in the same place. Metalium gives kernels this form.
  Sharding squeezed() const;

  bool operator==(const Sharding&) const = default;
};

} // namespace tw::tensix
