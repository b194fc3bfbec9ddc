#include "tensix/run/packets/Header.h"

#include "support/Text.h"

#include <cstring>

namespace tw::tensix {
namespace {

using abi::ChunkKind, abi::PacketCommand, abi::PacketHeader;

template <typename T>
T firstOf(std::span<const std::byte> bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

void addWrite(Delivery& delivery, uint64_t address, uint32_t end) {
  const uint32_t begin = delivery.payloadBytes();
  if (end <= begin)
    throw Error(ErrorKind::Value,
                delivery.writeCount == 0 && end == 0
                    ? "the packet's header announces a write of no bytes"
                    : "a chunk of a scattered write is empty, or its chunks pass its payload",
                "give the header the payload's size, and that of each chunk but the last");
  delivery.pieces[delivery.writeCount++] = {address, {begin, end}};
}

void addIncrement(Delivery& delivery, uint64_t address, uint32_t amount, bool flushes) {
  delivery.signal = flushes ? Delivery::Signal::FlushedIncrement : Delivery::Signal::Increment;
  delivery.signalAddress = address;
  delivery.value = amount;
}

void addIncrement(Delivery& delivery, const uint64_t* words) {
  addIncrement(delivery, words[0], words[1], static_cast<uint8_t>(words[1] >> 32) != 0);
}

void addChunks(Delivery& delivery, const PacketHeader& header) {
  if (header.chunks < 2 || header.chunks > PacketHeader::kMostChunks)
    throw Error(ErrorKind::Value,
                concat("a scattered write has from 2 to ", PacketHeader::kMostChunks,
                       " chunks, not ", +header.chunks));
  const uint32_t last = header.chunks - 1;
  const auto kind = static_cast<ChunkKind>(header.chunkKinds >> 2 * last & 3);
  const bool signals = kind >= ChunkKind::Increment && last < std::size(header.chunkSizes);
  if (!signals && kind != ChunkKind::Write)
    throw Error(ErrorKind::Value, "the last chunk of a scattered write has no command");
  const uint32_t writes = header.chunks - signals;
  for (uint32_t i = 0; i < writes; ++i)
    addWrite(delivery, header.words[i],
             i + 1 == writes ? header.payloadBytes
                             : delivery.payloadBytes() + header.chunkSizes[i]);
  if (signals)
    addIncrement(delivery, header.words[last], header.chunkSizes[last],
                 kind == ChunkKind::FlushedIncrement);
}

} // namespace

Delivery deliveryIn(std::span<const std::byte> bytes) {
  const auto header = firstOf<PacketHeader>(bytes);
  Delivery delivery;
  switch (header.command) {
  case PacketCommand::Write:
    addWrite(delivery, header.words[0], header.payloadBytes);
    return delivery;
  case PacketCommand::Set:
    return {.signal = Delivery::Signal::Set,
            .signalAddress = header.words[0],
            .value = static_cast<uint32_t>(header.words[1])};
  case PacketCommand::Increment:
    addIncrement(delivery, header.words);
    return delivery;
  case PacketCommand::WriteAndIncrement:
    addWrite(delivery, header.words[0], header.payloadBytes);
    addIncrement(delivery, header.words + 1);
    return delivery;
  case PacketCommand::Scatter:
    addChunks(delivery, header);
    return delivery;
  }
  throw Error(ErrorKind::Value, "the packet's header has no command that a router carries out",
              "give it one, as with to_noc_unicast_write()");
}

Destination destinationIn(std::span<const std::byte> bytes, const Topology& topology) {
  const uint32_t route = firstOf<PacketHeader>(bytes).route;
  const bool namesChips = route == PacketHeader::kToChip || route == PacketHeader::kToRectangle;
  if (topology.isTwoDimensional()) {
    if (!namesChips)
      throw Error(ErrorKind::Value,
                  "the packet's header has no route for a fabric of two dimensions",
                  "name the chip, with fabric_set_unicast_route(header, chip, mesh)");
    const auto target = firstOf<abi::MeshRoute>(bytes.last(sizeof(abi::MeshRoute)));
    if (target.mesh != 0)
      throw Error(ErrorKind::Value,
                  concat("the packet is for mesh ", target.mesh, ", but there is only mesh 0"));
    if (route == PacketHeader::kToChip)
      return ToChip{target.chip};
    return Rectangle{std::to_array<uint32_t>(
        {target.extents[0], target.extents[1], target.extents[2], target.extents[3]})};
  }
  const std::span rest = bytes.subspan(sizeof(PacketHeader));
  const uint64_t hops = route | uint64_t{rest.empty() ? 0 : firstOf<uint32_t>(rest)} << 32;
  if (namesChips || hops == 0)
    throw Error(ErrorKind::Value, "the packet's header has no route for a fabric of one dimension",
                "count its hops, with fabric_set_unicast_route<false>(header, hops)");
  return Straight{hops};
}

} // namespace tw::tensix
