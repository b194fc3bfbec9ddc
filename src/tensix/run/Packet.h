// What one chip sends to another. Nothing changes it on its way, so host threads may share it.
#pragma once

#include "tensix/fabric/Routes.h"
#include "tensix/run/Events.h"
#include "tilewright/packet.h"

namespace tw::tensix {

struct CarriedValues;

/// What each chip that receives a packet does: it writes the payload, in pieces, and then changes
/// one word.
struct Delivery {
  enum class Signal : uint8_t {
    None,
    Set,
    Increment,
    FlushedIncrement ///< It waits until all earlier writes of the router have landed.
  };
  struct Write {
    uint64_t address = 0;
    ByteRange piece;
  };

  std::span<const Write> writes() const { return std::span(pieces).first(writeCount); }
  uint32_t payloadBytes() const { return writeCount == 0 ? 0 : writes().back().piece.end; }

  std::array<Write, abi::PacketHeader::kMostChunks> pieces = {};
  uint32_t writeCount = 0;
  Signal signal = Signal::None;
  uint64_t signalAddress = 0;
  uint32_t value = 0;
};

struct Packet {
  /// Another chip may look only at what is fixed for the launch: its kernel and its place.
  const Processor* sender = nullptr;
  uint32_t site = 0;
  uint32_t callerSite = 0;
  uint32_t connection = 0;

  /// The sender's vector clock. Each packet counts as one of its signals.
  VectorClock::Lanes ownClock = {};
  VectorClock::Tables otherClocks;

  Route route;
  Delivery delivery;
  std::vector<std::byte> payload;
  std::vector<ByteRange> unwritten;
  std::shared_ptr<const CarriedValues> exact; ///< Under the exact arithmetic.
};

} // namespace tw::tensix
