#include "bindings/Export.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;

/// The corners of each rectangle.
nb::list exportNodes(const NodeSet& nodes, Grid grid) {
  nb::list ranges;
  for (const NodeRange& range : nodes.ranges)
    ranges.append(nb::make_tuple(range.first, range.last));
  if (nodes.ranges.empty())
    ranges.append(nb::make_tuple(std::array{0, 0}, std::array{grid.x - 1, grid.y - 1}));
  return ranges;
}

nb::dict exportKernel(const Kernel& kernel) {
  constexpr const char* kRoles[] = {"reader", "writer", "compute"};
  nb::dict entry;
  entry["name"] = kernel.name;
  entry["role"] = kRoles[static_cast<size_t>(kernel.role)];
  entry["defines"] = kernel.defines;
  entry["include_paths"] = kernel.includePaths;
  entry["compile_time_args"] = kernel.compileTimeArgs;
  entry["tensors"] = kernel.tensors;
  entry["runtime_args"] = kernel.runtimeArgs;
  return entry;
}

nb::dict exportBuffer(const CircularBufferSpec& buffer) {
  nb::dict entry;
  entry["name"] = buffer.name;
  entry["index"] = buffer.index;
  entry["dtype"] = info(buffer.format).name;
  entry["page_size"] = buffer.pageBytes();
  entry["total_size"] = buffer.bytes();
  entry["unpack_to_dest"] = buffer.unpackToDst;
  entry["tensor"] = buffer.backing ? nb::cast(buffer.backing->tensor) : nb::none();
  entry["offset"] = buffer.backing ? buffer.backing->offset : 0;
  return entry;
}

} // namespace

nb::dict exportProgram(const Program& program) {
  constexpr const char* kFidelities[] = {"LoFi", "HiFi2", "HiFi3", "HiFi4"};
  nb::list kernels;
  for (const Kernel& kernel : program.kernels)
    kernels.append(exportKernel(kernel));
  nb::list buffers;
  for (const CircularBufferSpec& buffer : program.buffers)
    buffers.append(exportBuffer(buffer));
  nb::list semaphores;
  for (const SemaphoreSpec& semaphore : program.semaphores)
    semaphores.append(nb::make_tuple(semaphore.id, semaphore.initial,
                                     exportNodes(semaphore.nodes, program.grid)));

  nb::dict result;
  result["name"] = program.name;
  result["grid"] = std::pair(program.grid.x, program.grid.y);
  result["math_fidelity"] = kFidelities[static_cast<size_t>(program.compute.fidelity) - 1];
  result["fp32_dest_acc_en"] = program.compute.fp32Dst;
  result["dst_full_sync_en"] = program.compute.fullSync;
  result["kernels"] = kernels;
  result["buffers"] = buffers;
  result["semaphores"] = semaphores;
  result["scratch_bytes"] = program.scratchBytes;
  return result;
}

} // namespace tw::bindings
