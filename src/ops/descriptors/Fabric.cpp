#include "ops/descriptors/Fabric.h"

#include "tensix/fabric/FabricLayout.h"

#include <numeric>

namespace tw::metal {
namespace {

using tensix::Direction;

bool has(const SemaphoreDescriptor& semaphore, CoreCoord core) {
  return semaphore.core_ranges.contains(core);
}
bool has(const SemaphoreSpec& semaphore, CoreCoord core) {
  return semaphore.nodes.contains(core.x, core.y);
}

void addSemaphore(ProgramDescriptor& program, uint32_t id, CoreCoord core) {
  program.semaphores.push_back({.id = id, .core_ranges = core});
}
void addSemaphore(Program& program, uint32_t id, CoreCoord core) {
  const std::array place = {static_cast<uint32_t>(core.x), static_cast<uint32_t>(core.y)};
  program.semaphores.push_back({.id = id, .nodes = {{{place, place}}}});
}

Fabric::NextSemaphore semaphoresOf(auto& program, CoreCoord core) {
  return [&program, core] {
    uint32_t id = 0;
    while (std::ranges::any_of(program.semaphores,
                               [&](const auto& each) { return each.id == id && has(each, core); }))
      ++id;
    if (id >= kSemaphoresPerCore)
      fail("core {} has no semaphore left for a connection to the fabric, which takes two", core);
    addSemaphore(program, id, core);
    return id;
  };
}

} // namespace

Fabric::Fabric(const tensix::Chip& chip, const tensix::Topology& topology) : topology(topology) {
  if (topology.config == tensix::FabricConfig::Disabled)
    throw Error(ErrorKind::Value, "the mesh has no fabric",
                "call ttnn.set_fabric_config() before opening it");
  const tensix::FabricLayout layout(chip, topology);
  linkCount = layout.links;
  payloadBytes = layout.packetBytes;
  headerBytes = layout.headerBytes;
}

std::optional<Direction> Fabric::get_eth_forwarding_direction(FabricNodeId src,
                                                              FabricNodeId dst) const {
  for (const auto [mesh, chip] : {src, dst})
    if (mesh != 0 || chip >= topology.chips())
      fail("the fabric has mesh 0 with {} chips, and no chip {} of mesh {}", topology.chips(), chip,
           mesh);
  // The chip where the way turns, which even a fabric of one dimension can reach.
  const uint32_t corner =
      dst.chip_id - dst.chip_id % topology.columns + src.chip_id % topology.columns;
  return topology.directionTo(src.chip_id, corner == src.chip_id ? dst.chip_id : corner);
}

std::vector<uint32_t> Fabric::get_forwarding_link_indices(FabricNodeId src,
                                                          FabricNodeId dst) const {
  std::vector<uint32_t> indices(get_eth_forwarding_direction(src, dst) ? links() : 0);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

KernelDescriptor::Defines Fabric::kernel_defines(FabricApiType api) const {
  KernelDescriptor::Defines defines = {
      {api == FabricApiType::Linear ? "API_TYPE_Linear" : "API_TYPE_Mesh", "1"}};
  if (topology.isTwoDimensional())
    defines.emplace_back("FABRIC_2D", "1");
  return defines;
}

std::vector<uint32_t> Fabric::connectionArguments(FabricNodeId src, FabricNodeId dst, uint32_t link,
                                                  const NextSemaphore& semaphore) const {
  const std::optional<Direction> direction = get_eth_forwarding_direction(src, dst);
  if (!direction)
    fail("chip {} cannot have a connection to itself", src.chip_id);
  if (!topology.isTwoDimensional() && topology.neighbour(src.chip_id, *direction) != dst.chip_id)
    throw Error(ErrorKind::Value,
                concat("in a fabric of one dimension, a connection leads to a neighbour, and chip ",
                       dst.chip_id, " is none of chip ", src.chip_id),
                "connect to the first chip on the way, and let the packet count its hops");
  if (link >= links())
    fail("neighbours have {} between them, and so no link {}", counted(links(), "link"), link);
  return {abi::connectionTo(*direction, link), semaphore(), semaphore()};
}

std::vector<uint32_t> Fabric::managerArguments(FabricNodeId src,
                                               const std::vector<FabricNodeId>& dsts,
                                               const std::vector<uint32_t>& links,
                                               const NextSemaphore& semaphore) const {
  if (links.size() > 1 && links.size() != dsts.size())
    fail("{} cannot take {}: give none, one for all, or one for each",
         counted(dsts.size(), "connection"), counted(links.size(), "link"));
  std::vector<uint32_t> words;
  std::set<Direction> taken;
  for (size_t i = 0; i < dsts.size(); ++i) {
    const std::vector<uint32_t> connection =
        connectionArguments(src, dsts[i], links.empty() ? 0 : links[i % links.size()], semaphore);
    const Direction direction = abi::directionOf(connection[0]);
    if (!taken.insert(direction).second)
      fail("a manager has one connection in each direction, but two of these lead {}",
           tensix::nameOf(direction));
    words.push_back(static_cast<uint32_t>(direction));
    words.insert(words.end(), connection.begin(), connection.end());
  }
  if (topology.isTwoDimensional()) {
    words.insert(words.end(), {src.chip_id, src.mesh_id});
    for (const auto [mesh, chip] : dsts)
      words.insert(words.end(), {chip, mesh});
  }
  return words;
}

template <typename AnyProgram>
void append_fabric_connection_rt_args(const Fabric& fabric, FabricNodeId src, FabricNodeId dst,
                                      uint32_t link, AnyProgram& program, CoreCoord core,
                                      std::vector<uint32_t>& args) {
  std::ranges::copy(fabric.connectionArguments(src, dst, link, semaphoresOf(program, core)),
                    std::back_inserter(args));
}

template <typename AnyProgram>
void append_routing_plane_connection_manager_rt_args(const Fabric& fabric, FabricNodeId src,
                                                     const std::vector<FabricNodeId>& dsts,
                                                     const std::vector<uint32_t>& links,
                                                     AnyProgram& program, size_t kernel,
                                                     CoreCoord core, std::vector<uint32_t>& args,
                                                     FabricApiType api) {
  if (kernel >= program.kernels.size())
    fail("the program has no kernel {}", kernel);
  std::ranges::copy(fabric.managerArguments(src, dsts, links, semaphoresOf(program, core)),
                    std::back_inserter(args));
  auto& defines = program.kernels[kernel].defines;
  for (const auto& define : fabric.kernel_defines(api))
    if (std::ranges::none_of(defines, [&](const auto& each) { return each.first == define.first; }))
      defines.insert(defines.end(), define);
}

#define TW_INSTANTIATE(AnyProgram)                                                                 \
  template decltype(append_fabric_connection_rt_args<AnyProgram>)                                  \
      append_fabric_connection_rt_args<AnyProgram>;                                                \
  template decltype(append_routing_plane_connection_manager_rt_args<AnyProgram>)                   \
      append_routing_plane_connection_manager_rt_args<AnyProgram>;
TW_INSTANTIATE(ProgramDescriptor)
TW_INSTANTIATE(Program)

} // namespace tw::metal
