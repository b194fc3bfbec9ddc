// What kernels and the simulator agree on about packets between chips; see fabric_abi.h.
#pragma once

#include "tilewright/links.h"

namespace tw::abi {

enum class FabricProperty : uint8_t { Chip, Rows, Columns, PacketBytes, HeaderPool };

/// The L1 that each data-movement processor has for headers.
inline constexpr uint32_t kHeaderPoolBytes = 2048;

/// A header in L1. Its members are naturally aligned, so the chip and the host lay it out alike.
/// Each chip that receives the packet writes the payload, in pieces, and then changes one word.
struct PacketHeader {
  static constexpr uint32_t kMostWrites = 4;

  enum class Signal : uint8_t {
    None,
    Set,
    Increment,
    FlushedIncrement ///< It waits until all earlier writes of the router have landed.
  };
  enum class Route : uint8_t {
    None,
    Straight, ///< Bit n of `hops` asks for the chip that is n + 1 hops along the connection.
    ToChip,
    Multicast ///< The bytes of `hops` say how far it spreads in each `Direction`.
  };

  /// The value of the signal takes the place of the last sizes. After three writes it has 16 bits.
  constexpr uint32_t value() const {
    return sizes[2] | (writes < 3 ? uint32_t{sizes[1]} << 16 : 0);
  }

  uint64_t addresses[kMostWrites]; ///< On the NoC: one for each write, and then the signal's.
  uint16_t sizes[kMostWrites - 1]; ///< Of all writes but the last, which takes what is left.
  uint16_t payloadBytes;
  uint8_t writes;
  Signal signal;
  Route route;
  uint8_t chip; ///< The target, or the first chip that a multicast reaches.
  uint32_t hops;
};
static_assert(sizeof(PacketHeader) == 48);

} // namespace tw::abi
