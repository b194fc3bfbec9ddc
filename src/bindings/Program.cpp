// tilewright._program: programs put together from hand-written kernels, and what their hosts must
// know about tensors and chips. Python has checked every argument.

#include "support/Program.h"
#include "bindings/Convert.h"
#include "bindings/Tiles.h"
#include "ops/tensor/Tensor.h"
#include "support/Text.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Rectangles = std::vector<std::array<uint32_t, 4>>;

NodeSet toNodes(const Rectangles& rectangles) {
  NodeSet nodes;
  for (const auto& [left, top, right, bottom] : rectangles)
    nodes.ranges.push_back({{left, top}, {right, bottom}});
  return nodes;
}

void bindKernel(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel")
      .def("__init__",
           [](Kernel* self, std::string name, std::string path, const nb::bytes& source,
              const Rectangles& nodes) {
             new (self) Kernel{.name = std::move(name),
                               .path = std::move(path),
                               .source = {source.c_str(), source.size()},
                               .nodes = toNodes(nodes)};
           })
      .def_rw("defines", &Kernel::defines)
      .def_rw("include_paths", &Kernel::includePaths)
      .def_rw("compile_time_args", &Kernel::compileTimeArgs)
      .def_rw("named_compile_time_args", &Kernel::namedCompileTimeArgs)
      .def_rw("runtime_args", &Kernel::runtimeArgs)
      .def_rw("common_runtime_args", &Kernel::commonRuntimeArgs)
      .def(
          "move_data",
          [](Kernel& kernel, bool onNcrisc, uint8_t noc, bool sharesNoc) {
            kernel.role = onNcrisc ? KernelRole::Reader : KernelRole::Writer;
            kernel.noc = noc;
            kernel.sharesNoc = sharesNoc;
          },
          "on_ncrisc"_a, "noc"_a, "shares_noc"_a)
      .def(
          "compute",
          [](Kernel& kernel, uint8_t phases, bool fp32Dst, bool fullSync, bool approximate,
             bool precisePack) {
            kernel.role = KernelRole::Compute;
            kernel.compute = {.fidelity = static_cast<MathFidelity>(phases),
                              .fp32Dst = fp32Dst,
                              .fullSync = fullSync,
                              .approximate = approximate,
                              .precisePack = precisePack};
          },
          "phases"_a, "fp32_dst"_a, "full_sync"_a, "approximate"_a, "precise_pack"_a);
}

void bindProgram(nb::module_& module) {
  nb::class_<CircularBufferSpec>(module, "CircularBuffer")
      .def(
          "__init__",
          [](CircularBufferSpec* self, uint32_t index, nb::handle location, DataFormat format,
             uint32_t pageBytes, uint32_t pages, const Rectangles& nodes, TileSides sides) {
            const TileShape tile = toTile(sides);
            new (self)
                CircularBufferSpec{.index = index,
                                   .name = concat("c_", index),
                                   .location = toLocation(location),
                                   .format = format,
                                   .blocks = pages,
                                   .rawPageBytes = pageBytes == tile.bytes(format) ? 0 : pageBytes,
                                   .nodes = toNodes(nodes),
                                   .tile = tile};
          },
          "index"_a, "location"_a.none(), "format"_a, "page_bytes"_a, "pages"_a, "nodes"_a,
          "tile"_a)
      .def_rw("unpack_to_dst", &CircularBufferSpec::unpackToDst)
      .def_rw("alias_of", &CircularBufferSpec::aliasOf)
      .def("place_on", [](CircularBufferSpec& buffer, uint32_t tensor, uint32_t offset) {
        buffer.backing = {tensor, offset};
      });

  nb::class_<SemaphoreSpec>(module, "Semaphore")
      .def("__init__",
           [](SemaphoreSpec* self, uint32_t id, uint32_t initial, const Rectangles& nodes) {
             new (self) SemaphoreSpec{id, initial, toNodes(nodes)};
           });

  module.def(
      "assemble",
      [](nb::handle location, std::array<uint32_t, 2> grid, std::vector<Kernel> kernels,
         std::vector<CircularBufferSpec> buffers, std::vector<SemaphoreSpec> semaphores,
         const std::vector<std::string>& tensors) {
        Program program = {.name = "generic_op",
                           .location = toLocation(location),
                           .grid = {grid[0], grid[1]},
                           .kernels = std::move(kernels),
                           .buffers = std::move(buffers),
                           .semaphores = std::move(semaphores)};
        for (const std::string& name : tensors)
          program.tensorUses.push_back({.name = name});
        return program;
      },
      "location"_a.none(), "grid"_a, "kernels"_a, "buffers"_a, "semaphores"_a, "tensors"_a);
}

void bindQueries(nb::module_& module) {
  using tensix::Buffer, tensix::Chip;
  nb::class_<Buffer>(module, "Buffer")
      .def_prop_ro("address", &Buffer::address)
      .def_prop_ro("pages", &Buffer::pages)
      .def_prop_ro("page_stride", &Buffer::pageStride)
      .def_prop_ro("bank_bytes", &Buffer::bankBytes)
      .def_prop_ro("accessor_words", &Buffer::accessorWords);
  module.def("buffer_of", &ops::Tensor::buffer, nb::rv_policy::reference, nb::keep_alive<0, 1>());
  module.def("page_bytes", [](const ops::Tensor& tensor) { return tensor.pageBytes(); });

  module.def("translated", [](const Chip& chip, uint8_t x, uint8_t y) {
    const tensix::Coord core = chip.translated({x, y});
    return std::pair(core.x, core.y);
  });
  module.def("dram_banks", [](const Chip& chip) { return chip.dramBanks.size(); });
  module.def("dram_alignment", [](const Chip& chip) { return chip.dramReadAlignment; });
  module.attr("L1_ALIGNMENT") = tensix::kL1Alignment;
  module.attr("SEMAPHORES_PER_CORE") = kSemaphoresPerCore;
}

} // namespace

NB_MODULE(_program, module) {
  nb::module_::import_("tilewright._runtime");
  bindKernel(module);
  bindProgram(module);
  bindQueries(module);
}

} // namespace tw::bindings
