// A chip's Ethernet links, and the routers that serve them.
#pragma once

#include "tensix/chip/Chip.h"

namespace tw::tensix {

/// Times are in cycles. docs/reference/timing.md says what each was fitted to.
struct EthernetSpec {
  std::vector<Coord> routers; ///< Their places on the NoC, by `abi::connectionTo`.
  uint32_t links;             ///< Between two neighbours.
  uint32_t usualPacketBytes = 4352;
  uint32_t mostPacketBytes;

  uint32_t senderSlots;   ///< The packets that a router holds for its own chip's kernel.
  uint32_t receiverSlots; ///< Those that it holds until it has written them to its chip.
  uint32_t headerBytes = 48;
  double bytesPerCycle; ///< Of one link, each way.
  uint32_t interval;    ///< The least time between two packets on a link.
  uint32_t latency;     ///< From a packet's last byte until the far router acts on it.
  uint32_t forwarding;  ///< From one router of a chip to the next, beside the time of the bytes.
  uint32_t connecting;  ///< Opening a connection, or closing it.
};

} // namespace tw::tensix
