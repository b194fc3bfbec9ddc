// Libraries of TPC kernels with their glue, in tilewright._tpc.

#include "bindings/Convert.h"
#include "bindings/Tpc.h"
#include "support/host/Files.h"
#include "tpc/glue/KernelLibrary.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
namespace glue = tpc::glue;
namespace sim = tpc::sim;
using namespace nb::literals;

/// Each tensor with its rank.
using Tensors = std::vector<std::pair<sim::TensorArgument, uint32_t>>;

std::vector<glue::Operand> operandsOf(const Tensors& tensors) {
  std::vector<glue::Operand> operands;
  operands.reserve(tensors.size());
  for (const auto& [tensor, rank] : tensors)
    operands.emplace_back(tensor.array, rank);
  return operands;
}

trace::Report run(glue::KernelLibrary& library, const std::string& guid,
                  const std::optional<std::string>& march, const Tensors& inputs,
                  const Tensors& outputs, const nb::bytes& params, const sim::RunOptions& options,
                  const nb::callable& print) {
  const glue::Node node = library.instantiate(
      {guid, march, operandsOf(inputs), operandsOf(outputs), {params.c_str(), params.size()}});
  return runFromPython(*node.kernel, options, print,
                       [&](const sim::RunOptions& complete) { return node.run(complete); });
}

} // namespace

void bindKernelLibrary(nb::module_& module) {
  nb::class_<glue::KernelLibrary>(module, "KernelLibrary")
      .def("__init__",
           [](glue::KernelLibrary* self, const nb::bytes& path) {
             new (self) glue::KernelLibrary(std::string(path.c_str(), path.size()));
           })
      .def(
          "guids",
          [](const glue::KernelLibrary& library, const std::optional<std::string>& march) {
            nb::list names;
            for (const std::string& guid : library.guids(march))
              names.append(bytesOf(guid));
            return names;
          },
          "march"_a.none())
      .def("run", run, "guid"_a, "march"_a.none(), "inputs"_a, "outputs"_a, "params"_a, "options"_a,
           "print"_a);
  module.attr("TEST_LIBRARY") = host::libraryName("tw_tpc_glue");
}

} // namespace tw::bindings
