#include "bindings/Export.h"
#include "bindings/Convert.h"
#include "bindings/Tiles.h"
#include "tensix/run/Snapshot.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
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

void addConfig(const ComputeConfig& config, nb::dict& entry) {
  constexpr const char* kFidelities[] = {"LoFi", "HiFi2", "HiFi3", "HiFi4"};
  entry["math_fidelity"] = kFidelities[static_cast<size_t>(config.fidelity) - 1];
  entry["fp32_dest_acc_en"] = config.fp32Dst;
  entry["dst_full_sync_en"] = config.fullSync;
  entry["math_approx_mode"] = config.approximate;
  if (config.precisePack)
    entry["bfp8_pack_precise"] = true;
}

const char* nameOf(KernelRole role) {
  constexpr const char* kRoles[] = {"reader", "writer", "compute"};
  return kRoles[static_cast<size_t>(role)];
}

nb::dict exportMesh(const MeshSpec& mesh) {
  const auto names = [](const std::vector<KernelRole>& roles) {
    nb::list list;
    for (const KernelRole role : roles)
      list.append(nameOf(role));
    return list;
  };
  nb::list nets;
  for (const MeshNetSpec& net : mesh.nets) {
    nb::dict entry;
    entry["pipes"] = net.pipes;
    entry["first_send"] = net.firstSend;
    entry["first_receive"] = net.firstReceive;
    entry["senders"] = names(net.senders);
    entry["receivers"] = names(net.receivers);
    entry["buffers"] = net.receivingBuffers;
    entry["semaphores"] = net.semaphores;
    nets.append(entry);
  }
  nb::dict result;
  result["shape"] = mesh.shape;
  result["chips"] = mesh.chips;
  result["depth"] = mesh.depth;
  result["nets"] = nets;
  return result;
}

nb::dict exportKernel(const Kernel& kernel, Grid grid) {
  nb::dict entry;
  entry["name"] = kernel.name;
  entry["role"] = nameOf(kernel.role);
  entry["defines"] = kernel.defines;
  entry["include_paths"] = kernel.includePaths;
  entry["compile_time_args"] = kernel.compileTimeArgs;
  entry["tensors"] = kernel.tensors;
  entry["runtime_args"] = kernel.runtimeArgs;
  entry["common_runtime_args"] = kernel.commonRuntimeArgs;
  entry["named_compile_time_args"] = kernel.namedCompileTimeArgs;
  entry["nodes"] = exportNodes(kernel.nodes, grid);
  if (kernel.compute)
    addConfig(*kernel.compute, entry);
  if (kernel.role != KernelRole::Compute) {
    entry["noc"] = kernel.defaultNoc();
    entry["dynamic_noc"] = kernel.sharesNoc;
  }
  return entry;
}

nb::dict exportBuffer(const CircularBufferSpec& buffer, Grid grid) {
  nb::dict entry;
  entry["name"] = buffer.name;
  entry["index"] = buffer.index;
  entry["dtype"] = info(buffer.format).name;
  entry["page_size"] = buffer.pageBytes();
  if (!buffer.tile.isFull())
    entry["tile"] = sidesOf(buffer.tile);
  entry["total_size"] = buffer.bytes();
  entry["unpack_to_dest"] = buffer.unpackToDst;
  entry["tensor"] = buffer.backing ? nb::cast(buffer.backing->tensor) : nb::none();
  entry["offset"] = buffer.backing ? buffer.backing->offset : 0;
  entry["alias_of"] = buffer.aliasOf;
  entry["nodes"] = exportNodes(buffer.nodes, grid);
  return entry;
}

nb::dict exportTensor(const tensix::Snapshot::Tensor& tensor) {
  nb::dict entry;
  entry["name"] = tensor.name;
  entry["shape"] = tensor.contents.shape;
  entry["dtype"] = info(tensor.contents.format).name;
  entry["tiled"] = tensor.contents.tiled;
  if (!tensor.contents.tile.isFull())
    entry["tile"] = sidesOf(tensor.contents.tile);
  entry["memory"] = nameOf(tensor.space);
  entry["address"] = tensor.address;
  entry["shard_cores"] = nb::none();
  if (tensor.sharding) {
    std::vector<std::pair<uint8_t, uint8_t>> cores;
    for (const auto [x, y] : tensor.sharding->cores)
      cores.emplace_back(x, y);
    entry["shard_cores"] = cores;
    entry["shard_pages"] = tensor.sharding->shardPages;
    entry["tensor_pages"] = tensor.sharding->tensorPages;
    entry["page_columns"] = tensor.contents.pageColumns;
    entry["contiguous_shards"] = tensor.sharding->contiguous;
  }
  entry["before"] = nb::bytes(tensor.before.data(), tensor.before.size());
  entry["after"] = nb::bytes(tensor.after.data(), tensor.after.size());
  return entry;
}

} // namespace

nb::dict exportProgram(const Program& program) {
  nb::list kernels;
  for (const Kernel& kernel : program.kernels)
    kernels.append(exportKernel(kernel, program.grid));
  nb::list buffers;
  for (const CircularBufferSpec& buffer : program.buffers)
    buffers.append(exportBuffer(buffer, program.grid));
  nb::list semaphores;
  for (const SemaphoreSpec& semaphore : program.semaphores)
    semaphores.append(nb::make_tuple(semaphore.id, semaphore.initial,
                                     exportNodes(semaphore.nodes, program.grid)));

  nb::dict result;
  result["name"] = program.name;
  result["grid"] = std::pair(program.grid.x, program.grid.y);
  addConfig(program.compute, result);
  result["kernels"] = kernels;
  result["buffers"] = buffers;
  result["semaphores"] = semaphores;
  result["scratch_bytes"] = program.scratchBytes;
  result["scratch_tables"] = program.scratchTables;
  if (!program.mesh.shape.empty())
    result["mesh"] = exportMesh(program.mesh);
  return result;
}

nb::dict exportSnapshot(const tensix::Snapshot& snapshot) {
  nb::list sources;
  for (const Kernel& kernel : snapshot.program.kernels)
    sources.append(nb::make_tuple(bytesOf(kernel.path), bytesOf(kernel.source)));
  nb::dict headers;
  for (const auto& [path, text] : snapshot.headers)
    headers[bytesOf(path)] = bytesOf(text);
  nb::list tensors;
  for (const tensix::Snapshot::Tensor& tensor : snapshot.tensors)
    tensors.append(exportTensor(tensor));

  nb::dict result;
  result["chip"] = snapshot.chip;
  result["program"] = exportProgram(snapshot.program);
  result["sources"] = sources;
  result["headers"] = headers;
  result["tensors"] = tensors;
  result["arguments"] = snapshot.arguments;
  result["bit_for_bit"] = snapshot.bitForBit;
  return result;
}

} // namespace tw::bindings
