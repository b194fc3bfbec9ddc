#include "bindings/System.h"

#include "ops/descriptors/Fabric.h"

#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using tensix::FabricConfig, tensix::Topology;

/// Metalium has it, and `ttnn.set_fabric_config` refuses it.
constexpr auto kCustom = static_cast<FabricConfig>(8);

void bindFabric(nb::module_& module) {
  using metal::Fabric, metal::FabricNodeId;
  nb::class_<FabricNodeId>(module, "FabricNode").def(nb::init<uint32_t, uint32_t>());
  nb::class_<Fabric>(module, "Fabric")
      .def(nb::init<const tensix::Chip&, const Topology&>())
      .def_prop_ro("links", &Fabric::links)
      .def_prop_ro("payload_bytes", &Fabric::max_payload_size_bytes)
      .def_prop_ro("header_bytes", &Fabric::packet_header_size_bytes)
      .def("direction",
           [](const Fabric& fabric, FabricNodeId from, FabricNodeId to) {
             const auto direction = fabric.get_eth_forwarding_direction(from, to);
             return direction ? std::optional(static_cast<int>(*direction)) : std::nullopt;
           })
      .def("link_indices", &Fabric::get_forwarding_link_indices)
      .def("defines",
           [](const Fabric& fabric, bool forMesh) {
             return fabric.kernel_defines(static_cast<metal::FabricApiType>(forMesh));
           })
      .def("connection_arguments", &Fabric::connectionArguments)
      .def("manager_arguments", &Fabric::managerArguments);
}

} // namespace

void bindSystem(nb::module_& module) {
  nb::enum_<FabricConfig>(module, "FabricConfig")
      .value("DISABLED", FabricConfig::Disabled)
      .value("FABRIC_1D_NEIGHBOR_EXCHANGE", FabricConfig::Neighbours)
      .value("FABRIC_1D", FabricConfig::Line)
      .value("FABRIC_1D_RING", FabricConfig::Ring)
      .value("FABRIC_2D", FabricConfig::Mesh)
      .value("FABRIC_2D_TORUS_X", FabricConfig::TorusX)
      .value("FABRIC_2D_TORUS_Y", FabricConfig::TorusY)
      .value("FABRIC_2D_TORUS_XY", FabricConfig::TorusXY)
      .value("CUSTOM", kCustom);
  nb::class_<Topology>(module, "Topology")
      .def(nb::init<uint32_t, uint32_t, FabricConfig, uint32_t, uint32_t>(), "rows"_a, "columns"_a,
           "config"_a, "packet_bytes"_a = 0, "links"_a = 0)
      .def_ro("rows", &Topology::rows)
      .def_ro("columns", &Topology::columns)
      .def_ro("config", &Topology::config);
  bindFabric(module);
}

} // namespace tw::bindings
