#include "tensix/fabric/FabricLayout.h"

#include "support/Diagnostic.h"
#include "support/Text.h"
#include "tilewright/packet.h"
#include "tt_metal/fabric/hw/inc/fabric_routing_mode.h"

namespace tw::tensix {
namespace {

constexpr uint32_t kHeaderStep = 16;
constexpr uint32_t kHopsPerWord = 16;
constexpr uint32_t kMeshFields = sizeof(abi::PacketHeader) + sizeof(abi::MeshRoute);

/// The most neighbours that a chip has along an axis of that length.
uint32_t sides(uint32_t length) { return std::min(length - 1, 2U); }

uint32_t extensionWords(const Topology& topology) {
  const uint32_t hops = std::max(topology.rows, topology.columns) - 1;
  return hops == 0 ? 0 : (hops - 1) / kHopsPerWord;
}

uint32_t headerBytesOf(const Topology& topology) {
  if (!topology.isTwoDimensional())
    return sizeof(abi::PacketHeader) + (extensionWords(topology) == 0 ? 0 : kHeaderStep);
  const uint32_t needed = kMeshFields + topology.rows + topology.columns;
  return std::max(96U, (needed + kHeaderStep - 1) / kHeaderStep * kHeaderStep);
}

uint32_t routingMode(const Topology& topology) {
  switch (topology.config) {
  case FabricConfig::Neighbours:
    return ROUTING_MODE_1D | ROUTING_MODE_NEIGHBOR_EXCHANGE;
  case FabricConfig::Line:
    return ROUTING_MODE_1D | ROUTING_MODE_LINE;
  case FabricConfig::Ring:
    return ROUTING_MODE_1D | ROUTING_MODE_RING;
  case FabricConfig::Mesh:
    return ROUTING_MODE_2D | ROUTING_MODE_MESH;
  default:
    return ROUTING_MODE_2D | ROUTING_MODE_TORUS;
  }
}

} // namespace

FabricLayout::FabricLayout(const Chip& chip, const Topology& topology)
    : spec(*chip.ethernet), topology(topology), headerBytes(headerBytesOf(topology)),
      packetBytes(topology.packetBytes != 0 ? topology.packetBytes : spec.usualPacketBytes) {
  if (packetBytes > spec.mostPacketBytes || packetBytes % kL1Alignment != 0)
    throw Error(ErrorKind::Value, concat("the payload of a packet must be a multiple of ",
                                         kL1Alignment, " bytes, and on ", chip.name, " at most ",
                                         spec.mostPacketBytes, ", not ", packetBytes));
  if (topology.isTwoDimensional() ? headerBytes > 128 : extensionWords(topology) > 3)
    throw Error(ErrorKind::Value, concat("a packet's header cannot hold the routes of ",
                                         topology.rows, " x ", topology.columns, " chips"));
  const uint32_t neighbours = std::max(sides(topology.rows) + sides(topology.columns), 1U);
  links = std::min({static_cast<uint32_t>(spec.routers.size()) / neighbours, abi::kMostLinks,
                    topology.links != 0 ? topology.links : abi::kMostLinks});

  // The two counts are halved in turn until they fit.
  const uint32_t channels = topology.isTwoDimensional() ? abi::kDirections : 2;
  senderSlots = topology.isTwoDimensional() ? 8 : 16;
  receiverSlots = 2 * senderSlots;
  while ((channels * senderSlots + receiverSlots) * (headerBytes + packetBytes) > spec.bufferBytes)
    (senderSlots == receiverSlots ? senderSlots : receiverSlots) /= 2;
}

// Which router has which cable differs between systems. Here they go to the directions in order.
Coord FabricLayout::routerOf(uint32_t connection) const {
  const auto direction = static_cast<uint32_t>(abi::directionOf(connection));
  const bool alongRow = direction < 2;
  const uint32_t side = (alongRow ? 0 : sides(topology.columns)) +
                        direction % 2 % sides(alongRow ? topology.columns : topology.rows);
  return spec.routers[side * links + connection % abi::kMostLinks];
}

void FabricLayout::describe(std::map<std::string, std::string>& defines) const {
  defines["ROUTING_MODE"] = std::to_string(routingMode(topology) | ROUTING_MODE_LOW_LATENCY);
  if (topology.isTwoDimensional())
    defines["FABRIC_2D_PKT_HDR_ROUTE_BUFFER_SIZE"] = std::to_string(headerBytes - kMeshFields);
  else
    defines["FABRIC_1D_PKT_HDR_EXTENSION_WORDS"] = std::to_string(extensionWords(topology));
}

} // namespace tw::tensix
