// What one chip sends to another. Nothing changes it on its way, so host threads may share it.
#pragma once

#include "tensix/run/Events.h"
#include "tilewright/packet.h"

namespace tw::tensix {

struct CarriedValues;

struct Packet {
  /// Another chip may look only at what is fixed for the launch: its kernel and its place.
  const Processor* sender = nullptr;
  uint32_t site = 0;
  uint32_t callerSite = 0;
  uint32_t connection = 0;

  /// The sender's vector clock. Each packet counts as one of its signals.
  VectorClock::Lanes ownClock = {};
  VectorClock::Tables otherClocks;

  abi::PacketHeader header = {};
  std::vector<std::byte> payload;
  std::vector<ByteRange> unwritten;
  std::shared_ptr<const CarriedValues> exact; ///< Under the exact arithmetic.
};

} // namespace tw::tensix
