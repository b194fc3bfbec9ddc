// The timing of the two networks and of the DRAM banks.
//
// Every link, port and bank is a queue that drains at its own rate. A transfer joins all the
// queues on its route at the moment the network accepts it, and is done when the slowest has served
// it, plus the latency of the route. So each resource is never busier than its bandwidth, flows
// that share nothing do not slow each other, and transfers on one route stay in order.
//
// Back-pressure acts at the source alone: the network accepts a core's next transfer only when its
// last is nearly through. That keeps the queues short, so cores that share a link take turns.
#pragma once

#include "tensix/fabric/Links.h"

#include <algorithm>
#include <span>
#include <vector>

namespace tw::tensix {

/// One end of a transfer.
struct Endpoint {
  static constexpr uint8_t kNotDram = 0xFF;

  Coord router;
  uint8_t dramBank = kNotDram;

  bool isDram() const { return dramBank != kNotDram; }
};

class Noc {
public:
  explicit Noc(const Chip& chip);

  struct WriteTimes {
    Cycles sent; ///< The source may be reused.
    Cycles arrived;
    Cycles acknowledged;
  };

  /// The earliest time for the next transfer that `core` starts.
  Cycles acceptsAt(uint32_t noc, Coord core) const { return routers[indexOf(noc, core)].acceptsAt; }

  /// Calls must come in order of `now`. A read returns when its data has landed.
  Cycles read(uint32_t noc, Coord reader, Endpoint source, uint32_t bytes, Cycles now);
  WriteTimes write(uint32_t noc, Coord writer, Endpoint target, uint32_t bytes, Cycles now);

  /// The data crosses each link of the tree once, after the whole tree has been reserved. Each
  /// packet reserves it again, unless the one before it was `linked`.
  WriteTimes multicast(uint32_t noc, Coord writer, std::span<const Coord> targets, uint32_t bytes,
                       bool linked, Cycles now);

  struct LinkLoad {
    uint32_t noc;
    Coord from; ///< The router that it leaves.
    bool alongY;
    Cycles busy;
  };
  /// Of the links that have carried anything.
  std::vector<LinkLoad> linkLoads() const;

private:
  /// Returns when the work has been done.
  static Cycles join(Cycles& queue, Cycles work, Cycles now) {
    return queue = std::max(queue, now) + work;
  }

  /// Of a link, by the latest multicast that crossed it.
  struct Reservation {
    Cycles until = 0;
    uint32_t multicast = 0; ///< Its number, so that a tree holds each link once.
  };

  struct Router {
    Cycles inject = 0;
    Cycles eject = 0;
    // Of the transfers that the core here starts:
    Cycles acceptsAt = 0;
    Cycles writesDone = 0;
    bool pathIsOpen = false;
  };

  using Load = Links::Load;

  /// The cycles that a transfer of some size takes at each stage.
  struct Demand {
    uint32_t bytes;
    uint32_t packets;
    uint32_t link;
    uint32_t linkToDram; ///< What does not fit the bank's buffer backs up, and moves at its pace.
    uint32_t bank;
    uint32_t answering;
    uint32_t sending;
  };

  size_t indexOf(uint32_t noc, Coord place) const {
    return (size_t{noc} * size.y + place.y) * size.x + place.x;
  }
  Router& routerAt(uint32_t noc, Coord place) { return routers[indexOf(noc, place)]; }
  [[gnu::noinline]] Demand demandOf(uint32_t bytes) const;
  /// Also brings `demand` up to date.
  Load loadOf(Coord user, uint32_t bytes);
  uint32_t hops(uint32_t noc, Coord from, Coord to) const;
  Cycles roundTrip(Coord from, Coord to) const;
  Cycles carry(uint32_t noc, Coord from, Coord to, Load load, Cycles now);
  void holdBack(Router& source, Cycles done) const;
  WriteTimes finishWrite(Router& source, Cycles done, uint32_t distance, Cycles acknowledgement);

  const Timing& timing;
  Coord size;
  Demand demand = demandOf(0); ///< Of the latest transfer, since most have the same size.
  std::vector<Router> routers;
  Links links;
  std::vector<Reservation> reserved; ///< By link.
  std::vector<Cycles> banks;
  std::vector<size_t> tree; ///< Of the latest multicast.
  uint32_t multicasts = 0;
};

} // namespace tw::tensix
