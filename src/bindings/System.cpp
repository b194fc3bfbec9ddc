#include "bindings/System.h"

#include "bindings/Operations.h"
#include "ops/tensor/Tensor.h"
#include "tensix/launch/System.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using tensix::FabricConfig, tensix::Topology;

using Share = std::tuple<ops::Device*, std::optional<Program>, std::vector<ops::Tensor>>;

std::vector<trace::Report> launchTogether(const Topology& topology,
                                          const std::vector<Share>& shares,
                                          const tensix::LaunchOptions& options) {
  std::vector<std::vector<tensix::Buffer*>> buffers(shares.size());
  std::vector<std::shared_ptr<tensix::Buffer>> kept; // Even if one is deallocated meanwhile.
  std::vector<tensix::ChipProgram> chips;
  for (const auto& [device, program, tensors] : shares) {
    for (const ops::Tensor& tensor : tensors) {
      if (!tensor.buffer() || tensor.device().get() != device)
        throw Error(ErrorKind::Value, "a tensor of the launch is not on its device");
      buffers[chips.size()].push_back(kept.emplace_back(tensor.sharedBuffer()).get());
    }
    chips.push_back({device->card(0).get(), program ? &*program : nullptr, buffers[chips.size()]});
  }
  const nb::gil_scoped_release released;
  return tensix::launchTogether(topology, chips, talkingToPython(options));
}

} // namespace

void bindSystem(nb::module_& module) {
  nb::enum_<FabricConfig>(module, "FabricConfig")
      .value("DISABLED", FabricConfig::Disabled)
      .value("FABRIC_1D", FabricConfig::Line)
      .value("FABRIC_1D_RING", FabricConfig::Ring)
      .value("FABRIC_2D", FabricConfig::Mesh)
      .value("FABRIC_2D_TORUS_X", FabricConfig::TorusX)
      .value("FABRIC_2D_TORUS_Y", FabricConfig::TorusY)
      .value("FABRIC_2D_TORUS_XY", FabricConfig::TorusXY);
  nb::class_<Topology>(module, "Topology")
      .def(nb::init<uint32_t, uint32_t, FabricConfig, uint32_t>(), "rows"_a, "columns"_a,
           "config"_a, "packet_bytes"_a = 0)
      .def_ro("rows", &Topology::rows)
      .def_ro("columns", &Topology::columns)
      .def_ro("config", &Topology::config);
  module.def("launch_together", &launchTogether);
}

} // namespace tw::bindings
