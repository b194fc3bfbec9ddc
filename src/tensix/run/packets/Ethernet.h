// A chip's routers, one for each of its Ethernet links, and their timing.
//
// A router has a channel of slots for its chip's kernel, one for each router of the chip that
// forwards to it, and one for the packets that come over its link. It serves them in turn, and each
// packet takes its processor some time. A packet moves on only when there is a slot for it, and
// keeps the slot that it leaves until the far router has finished with it. So a link that is busy
// holds back the links and the kernels before it. A packet keeps its link's number at every hop.
//
// In a ring, that could make routers wait for one another in a circle. So there a packet gives up
// its slot as soon as it has arrived in the next, and enters the ring only if it leaves a slot
// free. And a route turns only from a column into a row.
#pragma once

#include "tensix/run/packets/Landing.h"
#include "trace/Totals.h"

namespace tw::tensix {

/// What goes over a link: a packet, or without one, word that the oldest packet is done with. It
/// takes at least `EthernetSpec::latency`, which lets chips run apart; see launch/System.h.
struct Crossing {
  Cycles arrival = 0;
  uint32_t chip = 0;
  uint32_t connection = 0; ///< Of that chip.
  std::shared_ptr<const Packet> packet;
  uint16_t hop = 0; ///< Its place in the packet's route.
};

class Ethernet {
public:
  /// The machine has routers.
  explicit Ethernet(Machine& machine);
  Ethernet(const Ethernet&) = delete;
  Ethernet& operator=(const Ethernet&) = delete;
  ~Ethernet();

  /// Those of one link come in order.
  void receive(Crossing crossing);
  /// Of the links that have carried anything away from the chip.
  std::vector<trace::EthernetLink> loads() const;

  std::vector<Crossing> sent; ///< For other chips to receive.

private:
  class Router;

  Router& routerOf(uint32_t connection);

  Machine& machine;
  Landing landing;
  std::array<std::unique_ptr<Router>, abi::kConnections> routers; ///< Null until used.
};

} // namespace tw::tensix
