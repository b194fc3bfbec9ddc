#include "ops/framework/Shards.h"

namespace tw::ops {
namespace {

/// Without the cores that get no shard.
tensix::Sharding occupied(const Tensor& tensor) {
  tensix::Sharding shards = tensor.buffer()->sharding().value().squeezed();
  shards.cores.resize(std::min<uint64_t>(shards.cores.size(), shards.shards()));
  return shards;
}

} // namespace

bool hasShardsInL1(const Tensor& tensor) {
  return tensor.memoryConfig().isSharded() &&
         tensor.memoryConfig().space == tensix::MemorySpace::L1;
}

bool haveAlikeShards(const Tensor& a, const Tensor& b) {
  return hasShardsInL1(a) && hasShardsInL1(b) && a.layout() == b.layout() && a.tile() == b.tile() &&
         a.pageColumns() == b.pageColumns() && a.pagesPerRow() == b.pagesPerRow() &&
         occupied(a) == occupied(b);
}

ShardCores::ShardCores(const Tensor& tensor) : cores(occupied(tensor).cores) {
  std::vector<tensix::Coord> byRows = cores;
  std::ranges::sort(byRows, {}, [](tensix::Coord core) { return std::pair(core.y, core.x); });
  for (const auto [x, y] : byRows) {
    grid = {std::max(grid.x, x + 1U), std::max(grid.y, y + 1U)};
    if (!nodes.ranges.empty() && nodes.ranges.back().last == std::array<uint32_t, 2>{x - 1U, y})
      nodes.ranges.back().last[0] = x;
    else
      nodes.ranges.push_back({{x, y}, {x, y}});
  }
  if (cores.size() == grid.size())
    nodes.ranges.clear();
}

void ShardCores::place(Kernel& kernel,
                       const std::function<std::vector<uint32_t>(uint32_t)>& argumentsOf) const {
  kernel.nodes = nodes;
  kernel.runtimeArgs.assign(grid.size(), {});
  for (uint32_t i = 0; i < cores.size(); ++i)
    kernel.runtimeArgs[cores[i].y * grid.x + cores[i].x] = argumentsOf(i);
}

CircularBufferSpec ShardCores::bufferOn(const Tensor& tensor, uint32_t index,
                                        std::string name) const {
  const tensix::Buffer& memory = *tensor.buffer();
  return {.index = index,
          .name = std::move(name),
          .format = tensor.dtype(),
          .blocks = memory.bankBytes() / memory.pageStride(),
          .rawPageBytes = tensor.layout() == Layout::Tile ? 0 : memory.pageStride(),
          .backing = CircularBufferSpec::Backing{launchIndexOf(tensor), 0},
          .nodes = nodes,
          .tile = tensor.tile()};
}

} // namespace tw::ops
