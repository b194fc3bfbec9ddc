// What a router does to its own chip with a packet that has arrived: NoC writes, and a signal.
#pragma once

#include "tensix/run/Machine.h"
#include "tensix/run/Routers.h"

namespace tw::tensix {

inline constexpr uint8_t kRouterNoc = 1;

class Landing {
public:
  /// The machine has routers.
  explicit Landing(Machine& machine) : machine(machine) {}

  /// Returns when all of it has been acknowledged.
  Cycles writePayload(Coord router, const std::shared_ptr<const Packet>& packet, Cycles now);
  /// The packet has one. If it flushes, the router has waited.
  void sendSignal(Coord router, const Packet& packet, Cycles now);

private:
  Processor& visitorFor(const Packet& packet);
  Cycles write(Coord router, Processor& visitor, const Packet& packet, uint64_t address,
               ByteRange piece, Cycles now);
  void signal(Coord router, Processor& visitor, const Packet& packet, uint64_t address,
              Signal change, Cycles now);
  void keep(std::shared_ptr<const Packet> packet);

  Machine& machine;
  std::vector<std::shared_ptr<const Packet>> kept; ///< Logged commands may read their payloads.
};

} // namespace tw::tensix
