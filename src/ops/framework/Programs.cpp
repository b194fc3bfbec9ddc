#include "ops/framework/Programs.h"

#include "ops/framework/Session.h"
#include "support/Resources.h"
#include "support/Text.h"
#include "support/TileFunctions.h"

#include <fstream>

namespace tw::ops {

std::vector<std::vector<uint32_t>> WorkSplit::ranges(const std::vector<uint32_t>& more) const {
  std::vector<std::vector<uint32_t>> words;
  for (uint32_t node = 0; node < grid.size(); ++node) {
    words.push_back({begin(node), begin(node + 1)});
    words.back().insert(words.back().end(), more.begin(), more.end());
  }
  return words;
}

WorkSplit split_work_to_cores(const Device& device, uint64_t units) {
  if (units == 0 || units > UINT32_MAX)
    throw Error(ErrorKind::Value, concat("cannot split ", units, " units of work over the cores"));
  const Grid workers = device.chip().workers;
  WorkSplit best = {.units = static_cast<uint32_t>(units)};
  const auto cost = [](const WorkSplit& split) {
    return std::pair(split.mostPerNode(), split.grid.size());
  };
  for (uint32_t y = 1; y <= workers.y; ++y)
    for (uint32_t x = 1; x <= workers.x && x * y <= units; ++x)
      if (const WorkSplit split = {{x, y}, best.units}; cost(split) < cost(best))
        best = split;
  return best;
}

uint32_t freeL1Bytes(const Device& device) {
  return device.l1TensorsBegin() - device.chip().l1Base;
}

std::string detail::kernelPath(const std::string& path) { return resourceRoot() / "ops" / path; }

Kernel loadKernel(KernelRole role, const std::string& path, const std::vector<Tensor>& tensors) {
  const std::filesystem::path whole = detail::kernelPath(path);
  const std::ifstream file(whole, std::ios::binary);
  if (!file)
    throw Error(ErrorKind::Runtime, concat("cannot read the kernel '", whole.string(), "'"));
  Kernel kernel = {.name = whole.stem(),
                   .role = role,
                   .path = whole,
                   .source = concat(file.rdbuf()),
                   .includePaths = {whole.parent_path(), resourceRoot() / "ops"}};
  for (const Tensor& tensor : tensors)
    kernel.tensors.push_back(launchIndexOf(tensor));
  return kernel;
}

uint32_t launchIndexOf(const Tensor& tensor) {
  if (!tensor.launchIndex)
    throw Error(ErrorKind::Runtime, "a program factory uses a tensor that it was not handed",
                "make it a member of tensor_args_t, so that a cached program gets its new address");
  return *tensor.launchIndex;
}

CircularBufferSpec tileBuffer(uint32_t index, std::string name, DataFormat format, uint32_t blocks,
                              uint32_t tilesPerBlock) {
  return {.index = index,
          .name = std::move(name),
          .format = format,
          .pagesPerBlock = tilesPerBlock,
          .blocks = blocks};
}

CircularBufferSpec exactBuffer(uint32_t index, std::string name, DataFormat format,
                               uint32_t tiles) {
  CircularBufferSpec buffer = tileBuffer(index, std::move(name), format, tiles);
  buffer.unpackToDst = format == DataFormat::Float32;
  return buffer;
}

CircularBufferSpec byteBuffer(uint32_t index, std::string name, uint64_t pageBytes,
                              uint32_t pages) {
  constexpr uint64_t kAlignment = 64; // The strictest of the chips'.
  const uint64_t bytes = tensix::alignUp(std::clamp<uint64_t>(pageBytes, 1, INT32_MAX), kAlignment);
  return {.index = index,
          .name = std::move(name),
          .format = DataFormat::UInt8,
          .blocks = pages,
          .rawPageBytes = static_cast<uint32_t>(bytes)};
}

DataFormat formatInDst(DataFormat format) {
  if (!isInteger(format))
    return DataFormat::Float32;
  return format == DataFormat::UInt32 ? format : DataFormat::Int32;
}

uint64_t sharedOut(const Tensor& onDevice, double cycles) {
  return std::llround(std::ceil(cycles / onDevice.device()->chip().workers.size()));
}

uint32_t cyclesOf(std::initializer_list<std::string_view> functions) {
  uint32_t cycles = 0;
  for (const std::string_view name : functions)
    cycles += findTileFunction(name)->cycles;
  return cycles;
}

} // namespace tw::ops
