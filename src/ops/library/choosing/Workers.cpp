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
    Kernel& each = program.kernels.emplace_back(kernel);
    each.role = half == 0 ? KernelRole::Reader : KernelRole::Writer;
    each.name += half == 0 ? "_reader" : "_writer";
    each.compileTimeArgs.insert(each.compileTimeArgs.begin(), half);
    for (uint32_t node = 0; node < nodes; ++node)
      appendRecord(each.runtimeArgs.emplace_back(),
                   Jobs{half * nodes + node, kWorkersPerNode * nodes, static_cast<uint32_t>(jobs)});
    program.buffers.push_back(byteBuffer(half, each.name, roomBytes, 1));
  }
  return program;
}

Tensor toRows(const Tensor& tensor, uint32_t axis) {
  // Block floats would be rounded again by a transposition of their tiles.
  Tensor rows =
      isBlockFloat(tensor.dtype()) ? toLayout(tensor, Layout::RowMajor, inDram()) : tensor;
  if (!isLast(axis, tensor))
    rows = transpose(rows, axis, -1, inDram());
  rows = inWholeRows(toLayout(rows, Layout::RowMajor, inDram()));
  return rows.shape().empty() ? reshape(rows, {1}) : rows;
}

Output placeOfRows(uint32_t axis, const Tensor& input, const Output& output) {
  const bool isFinal = isLast(axis, input) && input.layout() == Layout::RowMajor;
  return {.memory_config = isFinal ? placeOf(input, output).interleaved() : MemoryConfig{}};
}

Tensor fromRows(const Tensor& rows, uint32_t axis, const Tensor& input, const Output& output) {
  Tensor result = input.shape().empty() ? reshape(rows, {}) : rows;
  const Output placed = {output.dtype, placeOf(input, output), output.output_tensor};
  if (!isLast(axis, input))
    result = transpose(result, axis, -1, input.layout() == Layout::Tile ? inDram() : placed);
  if (input.layout() == Layout::Tile)
    result = toLayout(result, Layout::Tile, placed);
  return deliver(result, placed);
}

} // namespace tw::ops::choosing
