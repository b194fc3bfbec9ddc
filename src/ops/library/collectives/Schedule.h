// Who sends which pages to whom in a collective among the chips of one row or column: the steps of
// each core. See kernels/protocol.h.
#pragma once

#include "ops/library/collectives/kernels/protocol.h"
#include "ops/tensor/Shape.h"

#include <array>

namespace tw::ops::collectives {

/// How a tensor's pages are divided into one chunk for each rank.
struct Cut {
  /// Each chunk is the whole tensor.
  static Cut none(uint32_t pages);
  /// Along an axis of a shape that counts pages.
  static Cut along(const Shape& pages, uint32_t axis, uint32_t ranks);
  /// Into runs, of which the last may be short or empty.
  static Cut flat(uint32_t pages, uint32_t ranks);

  uint32_t first(uint32_t rank) const { return rank * step; }
  uint32_t count(uint32_t rank) const;

  exchange::Spacing spacing = {1, 1};
  uint32_t step = 0;
  uint32_t largest = 0; ///< The pages of a chunk.
  uint32_t total = 0;
};

/// What one core does. In each `Reach`, `firstChip` is a rank, and the coordinates are not yet set.
struct Worker {
  exchange::Duties duties = {};
  std::vector<exchange::Step> steps;
};

class Schedule {
public:
  /// Without `isRing`, no packet passes between the last rank and the first.
  Schedule(uint32_t ranks, bool isRing, uint32_t links, uint32_t piecesPerPage);

  /// Pages that one rank has, and where they are to go.
  struct Chunk {
    uint32_t source;
    uint32_t target;
    uint32_t pages;
  };
  /// `from` and `to` may be the same.
  void copy(uint32_t from, uint32_t to, Chunk chunk);
  /// To every other rank. Each link carries the pages once.
  void copyToOthers(uint32_t from, Chunk chunk);
  /// Gives each rank the sum of its chunk of all sources. A chunk's partial sum grows on its way
  /// there from both sides, and waits on each chip in an inbox of `ranks + 1` chunks.
  void reduce(const Cut& source, const Cut& target);

  /// Once, after those: makes each core tell its senders when it is ready.
  void addHandshakes();

  const Worker& worker(uint32_t rank, uint32_t link, uint32_t role) const {
    return workers[(rank * links + link) * kRoles + role];
  }
  uint32_t next(uint32_t rank, uint32_t way, uint32_t hops = 1) const {
    return (rank + (way == exchange::kForward ? hops : ranks - hops)) % ranks;
  }
  /// The pieces that cross the link which has the most.
  uint64_t busiestLink() const;

  static constexpr uint32_t kRoles = 3;
  const uint32_t ranks;
  const uint32_t links;

private:
  Worker& at(uint32_t rank, uint32_t link, uint32_t role) {
    return workers[(rank * links + link) * kRoles + role];
  }
  /// How many ranks are nearest by going that way.
  uint32_t reach(uint32_t rank, uint32_t way) const;
  /// Gives each link its share of the pages.
  void add(uint32_t rank, uint32_t role, uint32_t pages, exchange::Step step);
  void send(uint32_t from, uint32_t way, uint32_t firstHop, uint32_t count, Chunk chunk);

  const bool isRing;
  const uint32_t piecesPerPage;
  std::vector<Worker> workers;
  bool addsUp = false;
};

} // namespace tw::ops::collectives
