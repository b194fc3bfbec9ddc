#include "ops/library/choosing/Workers.h"

#include "ops/framework/Records.h"

namespace tw::ops::choosing {
namespace {

constexpr uint32_t kWorkersPerNode = 2;
constexpr uint64_t kAlignment = 64;

bool isLast(uint32_t axis, const Tensor& tensor) { return axis + 1 >= tensor.shape().size(); }

MemoryConfig placeOf(const Tensor& input, const Output& output) {
  return output.memory_config.value_or(input.memoryConfig().interleaved());
}

/// Makes `kernel` that of one of a node's two workers.
Kernel& addWorker(Program& program, const Kernel& kernel, uint32_t half, uint64_t roomBytes) {
  Kernel& each = program.kernels.emplace_back(kernel);
  each.role = half == 0 ? KernelRole::Reader : KernelRole::Writer;
  each.name += half == 0 ? "_reader" : "_writer";
  each.compileTimeArgs.resize(kSettings);
  each.compileTimeArgs.insert(each.compileTimeArgs.begin(), half);
  program.buffers.push_back(byteBuffer(kOwn + half, each.name, roomBytes, 1));
  return each;
}

} // namespace

Number numberOf(DataFormat format) {
  if (!isInteger(format))
    return Number::Float;
  return format == DataFormat::Int32 ? Number::Signed : Number::Unsigned;
}

uint32_t workersOf(const Tensor& onDevice) {
  return kWorkersPerNode * onDevice.device()->chip().workers.size();
}

uint32_t rowsOf(const Tensor& tensor) { return tensor.spec().elements() / tensor.shape().back(); }

Tiled tiledOf(const Tensor& tensor) {
  const Shape shape = withRank(tensor.shape(), 2);
  return {shape[shape.size() - 2], shape.back()};
}

uint32_t pairsOf(const Tensor& tensor) {
  return rowsOf(tensor) / tiledOf(tensor).height * tiledOf(tensor).pairs();
}

uint64_t roomFor(std::initializer_list<uint64_t> bytes) {
  uint64_t total = kAlignment;
  for (const uint64_t each : bytes)
    total += tensix::alignUp(each, kAlignment) + kAlignment;
  return total;
}

Program onWorkers(const Kernel& kernel, const Device& device, uint64_t jobs, uint64_t roomBytes) {
  Program program = {.grid = split_work_to_cores(device, dividedUp(jobs, kWorkersPerNode)).grid};
  const uint32_t nodes = program.grid.size();
  for (uint32_t half = 0; half < std::min<uint64_t>(jobs, kWorkersPerNode); ++half) {
    Kernel& each = addWorker(program, kernel, half, roomBytes);
    for (uint32_t node = 0; node < nodes; ++node)
      appendRecord(each.runtimeArgs.emplace_back(),
                   Jobs{half * nodes + node, kWorkersPerNode * nodes, static_cast<uint32_t>(jobs)});
  }
  return program;
}

Program withSfpu(const Kernel& kernel, Kernel compute, const Device& device, uint64_t jobs,
                 uint64_t roomBytes, DataFormat sorted) {
  constexpr uint32_t kTiles = 4;
  const WorkSplit split = split_work_to_cores(device, jobs);
  Program program = {.grid = split.grid};
  program.compute.fp32Dst = true;
  for (uint32_t half = 0; half < kWorkersPerNode; ++half) {
    addWorker(program, kernel, half, roomBytes).runtimeArgs = split.ranges();
    program.buffers.push_back(
        tileBuffer(kRaw + half, concat("raw", half), DataFormat::UInt16, kTiles));
    program.buffers.push_back(tileBuffer(kSorted + half, concat("sorted", half), sorted, kTiles));
  }
  program.buffers.push_back(exactBuffer(kKeys, "keys", DataFormat::UInt32, 2));
  compute.runtimeArgs = split.ranges();
  program.kernels.push_back(std::move(compute));
  return program;
}

Tensor toRows(const Tensor& tensor, uint32_t axis) {
  // Block floats would be rounded again by a transposition of their tiles.
  Tensor rows =
      isBlockFloat(tensor.dtype()) ? toLayout(tensor, Layout::RowMajor, inDram()) : tensor;
  if (!isLast(axis, tensor))
    rows = transpose(rows, axis, -1, inDram());
  const TensorSpec spec = {rows.shape(), rows.dtype(), Layout::RowMajor};
  rows = inWholeRows(toLayout(rows, Layout::RowMajor, nearby(spec, *rows.device())));
  return rows.shape().empty() ? reshape(rows, {1}) : rows;
}

Output nearby(const TensorSpec& spec, const Device& device) {
  constexpr uint64_t kMostBytes = 64 << 10; // Of each core.
  constexpr uint64_t kLeastFree = 768 << 10;
  const uint64_t pages = dividedUp<uint64_t>(spec.pages(), device.chip().workers.size());
  const bool fits = pages * spec.pageBytes() <= kMostBytes && freeL1Bytes(device) >= kLeastFree;
  return fits ? Output{.memory_config = MemoryConfig{tensix::MemorySpace::L1}} : inDram();
}

Output placeOfRows(const TensorSpec& rows, uint32_t axis, const Tensor& input,
                   const Output& output) {
  if (isLast(axis, input) && input.layout() == Layout::RowMajor)
    return {.memory_config = placeOf(input, output).interleaved()};
  return nearby(rows, *input.device());
}

Tensor fromRows(const Tensor& rows, uint32_t axis, const Tensor& input, const Output& output) {
  Tensor result = input.shape().empty() ? reshape(rows, {}) : rows;
  const Output placed = {output.dtype, placeOf(input, output), output.output_tensor};
  if (input.layout() == Layout::RowMajor && result.layout() == Layout::Tile)
    result = toLayout(result, Layout::RowMajor, isLast(axis, input) ? placed : inDram());
  if (!isLast(axis, input))
    result = transpose(result, axis, -1, input.layout() == Layout::Tile ? inDram() : placed);
  if (input.layout() == Layout::Tile)
    result = toLayout(result, Layout::Tile, placed);
  return deliver(result, placed);
}

} // namespace tw::ops::choosing
