// The links of the two networks, each a queue that drains at one flit a cycle.
//
// Routes go one way round each ring: NoC 0 goes +x, then +y; NoC 1 goes -y, then -x. A route's
// length cannot be predicted, so a transfer visits whole rings, in vectors, under a mask.
#pragma once

#include "tensix/chip/Chip.h"

#include <vector>

namespace tw::tensix {

class Links {
public:
  /// What one transfer asks of each link.
  struct Load {
    uint32_t user;
    uint32_t cycles;
    uint32_t switching; ///< More, on a link that is still busy with another user's transfer.
  };

  explicit Links(Coord size);

  size_t count() const { return busyBefore.size(); }
  /// The number of the link that leaves a router.
  size_t numberOf(uint32_t noc, Coord from, bool alongY) const {
    return alongY ? kLanes * columnAt(noc, from.x) + from.y : kLanes * rowAt(noc, from.y) + from.x;
  }

  /// Calls `visit` with the number of each link of a route.
  template <typename Visit>
  void forEachLink(uint32_t noc, Coord from, Coord to, Visit visit) const {
    for (const bool alongY : {noc != 0, noc == 0}) {
      uint8_t& place = alongY ? from.y : from.x;
      const uint32_t length = alongY ? size.y : size.x;
      while (place != (alongY ? to.y : to.x)) {
        visit(numberOf(noc, from, alongY));
        place =
            noc == 0 ? (place + 1 == length ? 0 : place + 1) : (place == 0 ? length : place) - 1;
      }
    }
  }

  /// These queue a load on one link or on a route, and return when the slowest link has passed it.
  /// `now` may be a little earlier than in the call before.
  Cycles cross(size_t link, Load load, Cycles now);
  Cycles carry(uint32_t noc, Coord from, Coord to, Load load, Cycles now);

  Cycles busy(size_t link) const {
    return busyBefore[link] + groups[link / kLanes].busy[link % kLanes];
  }

private:
  static constexpr uint32_t kLanes = 8;
  using Lanes = int32_t __attribute__((vector_size(kLanes * sizeof(int32_t)), aligned(32)));

  /// Neighbours on one ring. Times count from `origin`.
  struct Group {
    Lanes queue = {}; ///< When it will be empty.
    Lanes busy = {};
    Lanes lastUser = {};
  };

  /// The first group of a ring.
  size_t rowAt(uint32_t noc, size_t y) const { return (noc * size.y + y) * rowGroups; }
  size_t columnAt(uint32_t noc, size_t x) const {
    return rowAt(2, 0) + (noc * size.x + x) * columnGroups;
  }
  int32_t sinceOrigin(Cycles now);
  inline int32_t sweep(uint32_t noc, Coord from, Coord to, Load load, int32_t now);
  int32_t sweepWide(uint32_t noc, Coord from, Coord to, Load load, int32_t now);

  Coord size;
  uint32_t rowGroups;
  uint32_t columnGroups;
  bool hasWideVectors;
  Cycles origin = 0;
  std::vector<Group> groups;
  std::vector<Cycles> busyBefore; ///< By link, until `origin`.
};

} // namespace tw::tensix
