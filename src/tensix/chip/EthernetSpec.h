// A chip's Ethernet links, and the routers that serve them.
#pragma once

#include "tensix/chip/Chip.h"

namespace tw::tensix {

/// Times are in cycles. docs/reference/timing.md says what they were fitted to.
struct EthernetSpec {
  std::vector<Coord> routers; ///< The places on the NoC of those that have a cable.
  uint32_t processors;        ///< Of a router. With two, it sends and receives at once.
  uint32_t bufferBytes;       ///< That a router has for packets.
  uint32_t usualPacketBytes = 4352;
  uint32_t mostPacketBytes;
  uint32_t poolHeaders; ///< That a kernel may take from the pool.

  double bytesPerCycle; ///< Of one link, each way.
  uint32_t latency;     ///< From a packet's last byte until the far router acts on it.
  // A router looks at its queues in a loop, which is longer for these.
  uint32_t meshLatency;
  uint32_t ringLatency;

  // What a router's processor spends on a packet.
  uint32_t sending;
  uint32_t receiving;
  uint32_t meshReceiving; ///< More, in two dimensions.
  uint32_t ringReceiving; ///< More, where the links close a ring.
  uint32_t writing;       ///< For each write to its own chip, and each signal.
  uint32_t forwarding;    ///< For each router that it passes the packet to.

  // What a kernel spends.
  uint32_t handingOver; ///< A slot, beside the writes to it.
  uint32_t connecting;  ///< Opening a connection, or closing it.
};

} // namespace tw::tensix
