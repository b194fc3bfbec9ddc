// The timing of the two networks and of the DRAM banks.
//
// Every link, port and bank is a queue that drains at its own rate. A transfer joins all the
// queues on its route at the moment it is issued, and is done when the slowest has served it, plus
// the latency of the route. So each resource is never busier than its bandwidth, flows that share
// nothing do not slow each other, and transfers on one route stay in order. Back-pressure from one
// link onto those before it is not modelled.
#pragma once

#include "tensix/Chip.h"

#include <span>
#include <vector>

namespace tw::tensix {

/// One end of a transfer.
struct Endpoint {
  static constexpr uint8_t kNotDram = 0xFF;

  Coord router;
  uint8_t dramBank = kNotDram;
};

class Noc {
public:
  explicit Noc(const Chip& chip);

  struct WriteTimes {
    Cycles sent; ///< The source may be reused.
    Cycles arrived;
    Cycles acknowledged;
  };

  /// Calls must come in order of `now`. A read returns when its data has landed.
  Cycles read(uint32_t noc, Coord reader, Endpoint source, uint32_t bytes, Cycles now);
  WriteTimes write(uint32_t noc, Coord writer, Endpoint target, uint32_t bytes, Cycles now);

  /// The data crosses each link of the tree once, after the whole tree has been reserved.
  WriteTimes multicast(uint32_t noc, Coord writer, std::span<const Coord> targets, uint32_t bytes,
                       Cycles now);

  struct LinkLoad {
    uint32_t noc;
    Coord from; ///< The router that it leaves.
    bool alongY;
    Cycles busy;
  };
  /// Of the links that have carried anything.
  std::vector<LinkLoad> linkLoads() const { return {}; }

private:
  struct Router {
    Cycles alongX = 0; ///< When each queue will be empty.
    Cycles alongY = 0;
    Cycles inject = 0;
    Cycles eject = 0;
  };

  uint32_t flitsFor(uint32_t bytes) const;
  uint32_t hops(uint32_t noc, Coord from, Coord to) const;
  template <typename Visit>
  void forEachQueue(uint32_t noc, Coord from, Coord to, Visit join);
  Cycles carry(uint32_t noc, Coord from, Coord to, uint32_t bytes, Cycles now);
  Cycles serve(Endpoint memory, uint32_t bytes, Cycles now);
  Cycles roundTrip(Coord from, Endpoint to) const;

  const Timing& timing;
  Coord size;
  std::array<std::vector<Router>, 2> routers;
  std::vector<Cycles> banks;
};

} // namespace tw::tensix
