// The host's side of the fabric, under Metalium's names: which links lead where, and the runtime
// arguments from which a kernel builds its connections.
#pragma once

#include "ops/descriptors/ProgramDescriptor.h"
#include "tensix/fabric/Topology.h"

namespace tw::metal {

/// There is one mesh, number 0. Its chips are numbered row by row.
struct FabricNodeId {
  uint32_t mesh_id = 0;
  uint32_t chip_id = 0;

  auto operator<=>(const FabricNodeId&) const = default;
};

enum class FabricApiType : uint8_t { Linear, Mesh };

/// The fabric of one mesh. Its functions throw `Error` for chips or links that it does not have.
class Fabric {
public:
  /// Throws `Error` if the topology has no fabric, or one that the chip cannot have.
  Fabric(const tensix::Chip& chip, const tensix::Topology& topology);

  /// Between two neighbours.
  uint32_t links() const { return linkCount; }
  uint32_t max_payload_size_bytes() const { return payloadBytes; }
  uint32_t packet_header_size_bytes() const { return headerBytes; }

  /// The first hop of the way. There is none from a chip to itself.
  std::optional<tensix::Direction> get_eth_forwarding_direction(FabricNodeId src,
                                                                FabricNodeId dst) const;
  std::vector<uint32_t> get_forwarding_link_indices(FabricNodeId src, FabricNodeId dst) const;
  /// What a kernel with a `RoutingPlaneConnectionManager` needs.
  KernelDescriptor::Defines kernel_defines(FabricApiType api = FabricApiType::Linear) const;

  /// Gives the next of the two semaphores that each connection has on the kernel's core.
  using NextSemaphore = std::function<uint32_t()>;
  /// For a `WorkerToFabricEdmSender`. In one dimension, `dst` must be a neighbour.
  std::vector<uint32_t> connectionArguments(FabricNodeId src, FabricNodeId dst, uint32_t link,
                                            const NextSemaphore& semaphore) const;
  /// For a `RoutingPlaneConnectionManager`. There may be no link, one for all, or one for each.
  std::vector<uint32_t> managerArguments(FabricNodeId src, const std::vector<FabricNodeId>& dsts,
                                         const std::vector<uint32_t>& links,
                                         const NextSemaphore& semaphore) const;

  const tensix::Topology topology;

private:
  uint32_t linkCount;
  uint32_t payloadBytes;
  uint32_t headerBytes;
};

// These append to `args`, and add each connection's semaphores to the program, which is a
// `ProgramDescriptor` or a `Program`.

template <typename AnyProgram>
void append_fabric_connection_rt_args(const Fabric& fabric, FabricNodeId src, FabricNodeId dst,
                                      uint32_t link, AnyProgram& program, CoreCoord core,
                                      std::vector<uint32_t>& args);

/// Also gives the kernel its defines.
template <typename AnyProgram>
void append_routing_plane_connection_manager_rt_args(const Fabric& fabric, FabricNodeId src,
                                                     const std::vector<FabricNodeId>& dsts,
                                                     const std::vector<uint32_t>& links,
                                                     AnyProgram& program, size_t kernel,
                                                     CoreCoord core, std::vector<uint32_t>& args,
                                                     FabricApiType api = FabricApiType::Linear);

} // namespace tw::metal
