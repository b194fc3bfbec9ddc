// What a topology comes to on one kind of chip: its links, the sizes of its packets, and the slots
// that its routers have for them. The rules are those of Metalium's builder.
#pragma once

#include "tensix/chip/EthernetSpec.h"
#include "tensix/fabric/Topology.h"

#include <map>

namespace tw::tensix {

struct FabricLayout {
  /// Throws `Error` if the chip cannot have such a fabric.
  FabricLayout(const Chip& chip, const Topology& topology);

  /// Of a connection that exists.
  Coord routerOf(uint32_t connection) const;
  /// Adds the macros by which a kernel's headers follow the fabric.
  void describe(std::map<std::string, std::string>& defines) const;

  const EthernetSpec& spec;
  const Topology topology;
  uint32_t links; ///< Between two neighbours.
  uint32_t headerBytes;
  uint32_t packetBytes;   ///< The largest payload.
  uint32_t senderSlots;   ///< For a router's kernel, and for each router that forwards to it.
  uint32_t receiverSlots; ///< For the packets that come over its link.
};

} // namespace tw::tensix
