#include "bindings/Mesh.h"

#include "bindings/Operations.h"
#include "ops/tensor/GlobalSemaphore.h"
#include "ops/tensor/Trace.h"
#include "tensix/fabric/Topology.h"

#include <nanobind/stl/function.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using ops::Mesh, tensix::LaunchOptions;

/// `programs` is one that each chip runs apart, or a list with a program or None for each chip.
ops::Reports launch(Mesh& mesh, nb::handle programs, const std::vector<ops::Tensor>& tensors,
                    const LaunchOptions& options) {
  ops::Workload workload = {.usesFabric = !nb::isinstance<Program>(programs)};
  const nb::tuple all = workload.usesFabric ? nb::tuple(programs) : nb::make_tuple(programs);
  for (const nb::handle program : all)
    workload.programs.push_back(program.is_none() ? nullptr : &nb::cast<Program&>(program));
  const nb::gil_scoped_release released;
  return ops::runOrRecord(mesh.shared_from_this(), workload, tensors, talkingToPython(options));
}

} // namespace

void bindMesh(nb::module_& module) {
  nb::class_<Mesh>(module, "Device")
      .def(nb::new_([](const tensix::Chip& chip) { return std::make_shared<Mesh>(chip); }))
      .def(nb::new_([](const tensix::Chip& chip, const tensix::Topology& topology) {
        return std::make_shared<Mesh>(chip, topology);
      }))
      .def_prop_ro("chip", &Mesh::chip, nb::rv_policy::reference)
      .def_prop_ro("size", &Mesh::size)
      .def_prop_ro("topology", [](const Mesh& mesh) { return mesh.topology(); })
      .def_rw("has_one_axis", &Mesh::hasOneAxis)
      .def_prop_ro("is_open", &Mesh::isOpen)
      .def_prop_ro("is_capturing", &Mesh::isCapturing)
      .def("node_of", &Mesh::nodeOf)
      .def("part", &Mesh::part)
      .def("indices_in", &Mesh::indicesIn)
      .def("submesh", [](Mesh& mesh, uint32_t rows, uint32_t columns, uint32_t top,
                         uint32_t left) { return mesh.submesh({rows, columns}, {top, left}); })
      .def("reshape",
           [](Mesh& mesh, uint32_t rows, uint32_t columns) { mesh.reshape({rows, columns}); })
      .def("usage",
           [](const Mesh& mesh, bool inDram, bool small) {
             const auto space = inDram ? tensix::MemorySpace::Dram : tensix::MemorySpace::L1;
             const auto [total, allocated, largestFree] = mesh.usage(space, small);
             return nb::make_tuple(mesh.banks(space), total, allocated, largestFree);
           })
      .def("close", &Mesh::close)
      .def("reserve_small_l1", &Mesh::reserveSmallL1)
      .def("require_open", &Mesh::requireOpen)
      .def("launch", &launch);

  nb::class_<ops::Trace>(module, "Trace")
      .def("__init__",
           [](ops::Trace* self, Mesh& mesh) { new (self) ops::Trace(mesh.shared_from_this()); })
      .def("end", &ops::Trace::end)
      .def("replay", [](const ops::Trace& trace, const LaunchOptions& options,
                        const std::function<void(ops::Reports)>& afterLaunch) {
        const nb::gil_scoped_release released;
        trace.replay(talkingToPython(options), afterLaunch);
      });

  nb::class_<ops::GlobalSemaphore>(module, "GlobalSemaphore").def(nb::init<ops::Tensor>());
}

} // namespace tw::bindings
