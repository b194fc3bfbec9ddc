// What kernels and the simulator agree on about packets between chips; see fabric_abi.h.
#pragma once

#include "tilewright/links.h"

namespace tw::abi {

enum class FabricProperty : uint8_t { Chip, PacketBytes, HeaderPool };

/// Asks for the address of the header pool, of which the kernel has then taken so many headers.
constexpr uint32_t headerPoolFor(uint32_t headers) {
  return static_cast<uint32_t>(FabricProperty::HeaderPool) | headers << 8;
}

/// The L1 that each data-movement processor has for headers.
inline constexpr uint32_t kHeaderPoolBytes = 2048;

/// The values are Metalium's.
enum class PacketCommand : uint8_t { Write, Set, Increment, WriteAndIncrement, Scatter };
enum class ChunkKind : uint8_t { None, Write, Increment, FlushedIncrement };

/// The beginning of every header, whose command lies as in Metalium. Its members are naturally
/// aligned, so the chip and the host lay it out alike.
struct PacketHeader {
  static constexpr uint32_t kMostChunks = 4;
  /// In a route of two dimensions. No count of hops along a line gives these.
  static constexpr uint32_t kToChip = 0x2D5A0001;
  static constexpr uint32_t kToRectangle = 0x2D5A0002;

  /// NoC addresses. After the last comes the value of a signal, with `flush` in bit 32.
  uint64_t words[kMostChunks];
  /// Of a scattered write's chunks, but the last. For an increment among them, its amount.
  uint16_t chunkSizes[kMostChunks - 1];
  uint8_t chunks;
  uint8_t chunkKinds; ///< Two bits for each.
  uint16_t payloadBytes;
  PacketCommand command;
  uint8_t unused;
  /// On a line, bit n asks for the chip that is n + 1 hops away. A longer header goes on with a
  /// second word of such bits.
  uint32_t route;
};
static_assert(sizeof(PacketHeader) == 48);

/// The end of a header for two dimensions.
struct MeshRoute {
  uint16_t chip;
  uint16_t mesh;
  uint16_t extents[kDirections]; ///< Of a multicast, from its sender.
};

} // namespace tw::abi
