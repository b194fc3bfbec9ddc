// What a chip's routers do with the packets that arrive: each writes them over the NoC, in order.
#pragma once

#include "tensix/run/Machine.h"
#include "tensix/run/Routers.h"

namespace tw::tensix {

class Landing {
public:
  /// The machine has routers.
  explicit Landing(Machine& machine) : machine(machine) {}

  /// At the router of one of the chip's connections. Those of one router come in order.
  void arrives(Cycles time, uint32_t connection, std::shared_ptr<const Packet> packet);

private:
  /// As an event, it goes on with its oldest packet.
  struct Router final : Event {
    void fire(Cycles now) override { owner->serve(*this, now); }

    Landing* owner = nullptr;
    Coord place;
    std::deque<std::pair<Cycles, std::shared_ptr<const Packet>>> queue;
    bool hasWritten = false; ///< Only the signal of the oldest packet is left.
    Cycles acknowledged = 0; ///< Of the last of its writes.
  };

  void serve(Router& router, Cycles now);
  Processor& visitorFor(const Packet& packet);
  void write(Router& router, Processor& visitor, const Packet& packet, uint64_t address,
             ByteRange piece, Cycles now);
  void signal(Router& router, Processor& visitor, const Packet& packet, uint64_t address,
              Signal change, Cycles now);
  void keep(std::shared_ptr<const Packet> packet);

  Machine& machine;
  std::array<std::unique_ptr<Router>, abi::kConnections> routers; ///< Null until used.
  std::vector<std::shared_ptr<const Packet>> kept; ///< Logged commands may read their payloads.
};

} // namespace tw::tensix
