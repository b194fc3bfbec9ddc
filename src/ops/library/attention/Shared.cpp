#include "ops/library/attention/Shared.h"

#include "ops/kits/gather/Rearrange.h"

namespace tw::ops {
namespace {

Tensor inRows(std::string_view argument, const Tensor& tensor) {
  if (tensor.layout() == Layout::RowMajor)
    return inWholeRows(tensor);
  warnCard(concat("'", argument, "' must be row-major"));
  return toLayout(tensor, Layout::RowMajor, inDram());
}

} // namespace

Crew Crew::first(const Device& device, uint64_t wanted) {
  const Grid workers = device.chip().workers;
  const auto count = static_cast<uint32_t>(std::clamp<uint64_t>(wanted, 1, workers.size()));
  return {coresOf(firstCores(count, workers, true), ShardOrientation::RowMajor)};
}

Crew Crew::near(const Tensor& tensor, uint64_t wanted) {
  const MemoryConfig& memory = tensor.memoryConfig();
  if (memory.space != tensix::MemorySpace::L1 || memory.layout != TensorMemoryLayout::HeightSharded)
    return first(*tensor.device(), wanted);
  return {tensor.buffer()->sharding()->cores};
}

Program Crew::program() const {
  Grid grid;
  for (const tensix::Coord core : cores)
    grid = {std::max(grid.x, core.x + 1U), std::max(grid.y, core.y + 1U)};
  return {.grid = grid};
}

void Crew::add(Program& program, Kernel kernel,
               const std::function<Words(uint32_t)>& argumentsOf) const {
  kernel.runtimeArgs.resize(program.grid.size());
  std::vector<NodeRange>& ranges = kernel.nodes.ranges;
  for (uint32_t member = 0; member < size(); ++member) {
    const std::array<uint32_t, 2> node = {cores[member].x, cores[member].y};
    kernel.runtimeArgs[node[1] * program.grid.x + node[0]] = argumentsOf(member);
    if (!ranges.empty() && ranges.back().last == std::array{node[0] - 1, node[1]})
      ranges.back().last = node;
    else
      ranges.push_back({node, node});
  }
  program.kernels.push_back(std::move(kernel));
}

Words shareOf(uint32_t member, uint32_t members, uint64_t units) {
  return {static_cast<uint32_t>(member * units / members),
          static_cast<uint32_t>((member + 1) * units / members)};
}

CircularBufferSpec indexBuffer(uint32_t index, std::string name, const OptionalTensor& indices) {
  return byteBuffer(index, std::move(name), indices ? indices->pageBytes() : 1, 1);
}

Tensor tiledFloats(std::string_view argument, const Tensor& tensor, size_t rank) {
  requireRank(argument, tensor, rank, rank);
  requireFloat(argument, tensor);
  if (tensor.spec().elements() == 0)
    refuse(argument, "a tensor with elements", "one of shape " + shapeText(tensor.shape()));
  if (tensor.layout() != Layout::Tile)
    warnCard(concat("'", argument, "' must be tiled"), "give it layout=ttnn.TILE_LAYOUT");
  return tiled(tensor);
}

OptionalTensor indicesOf(std::string_view argument, const OptionalTensor& tensor, uint32_t count) {
  if (!tensor)
    return std::nullopt;
  requireDtype(argument, *tensor, {DataFormat::Int32, DataFormat::UInt32});
  if (withRank(tensor->shape(), 1).back() < count)
    refuse(argument, concat("a row of ", counted(count, "number")),
           "of shape " + shapeText(tensor->shape()));
  return inRows(argument, *tensor);
}

attention::Paging PageTable::pagingOf(const Tensor& cache, uint32_t width, uint32_t users) {
  const Shape& shape = cache.shape();
  const PagedCacheGeometryOverride view = geometry.value_or(PagedCacheGeometryOverride{});
  const uint32_t heads = view.num_kv_heads != 0 ? view.num_kv_heads : shape[1];
  const uint32_t tokens = view.block_size != 0 ? view.block_size : shape[2];
  attention::Paging paging = {shape[0], heads, attention::tilesFor(tokens), 1};
  const bool isViewed = view.block_size != 0 || view.num_kv_heads != 0;
  if (!tensor && (isViewed || modulo))
    refuse(argument, "given with a block size, a number of heads or a modulo", "None");
  if (uint64_t{heads} * tokens * width != uint64_t{shape[1]} * shape[2] * shape[3] ||
      (isViewed && (width | shape[2] | shape[3]) % kTileSide != 0))
    throw Error(ErrorKind::Value,
                concat("a cache of shape ", shapeText(shape), " does not hold blocks of ",
                       counted(heads, "head"), " with ", counted(tokens, "token"), " of ",
                       counted(width, "element")));
  if (!tensor)
    return paging;

  if (tokens % kTileSide != 0)
    throw Error(
        ErrorKind::Value,
        concat("the blocks of a paged cache must have a multiple of 32 tokens, not ", tokens));
  requireDtype(argument, *tensor, {DataFormat::Int32, DataFormat::UInt32, DataFormat::UInt16});
  requireRank(argument, *tensor, 2, 2);
  if (tensor->shape()[0] < users || tensor->shape()[1] == 0)
    refuse(argument, concat("a row of blocks for each of ", counted(users, "user")),
           "of shape " + shapeText(tensor->shape()));
  tensor = inRows(argument, *tensor);
  paging.entries = tensor->shape()[1];
  paging.narrowEntries = tensor->dtype() == DataFormat::UInt16;
  if (modulo && (*modulo == 0 || *modulo % tokens != 0 || *modulo / tokens > paging.entries))
    refuse("cache_position_modulo",
           concat("a multiple of the block size, ", tokens, ", up to ", tokens * paging.entries),
           concat(*modulo));
  paging.ringTiles = modulo.value_or(0) / kTileSide;
  return paging;
}

uint32_t capacityOf(const Tensor& cache, const attention::Paging& paging) {
  const uint32_t tokens = cache.shape()[2];
  return tokens % kTileSide != 0 ? tokens : paging.entries * paging.blockTiles * kTileSide;
}

Words checkedPositions(std::string_view argument, const std::vector<int64_t>& positions,
                       uint32_t users, uint32_t end) {
  if (positions.size() != users)
    refuse(argument, concat("a position for each of ", counted(users, "user")),
           shapeText(positions));
  for (const int64_t position : positions)
    if (position < -1 || position >= end)
      refuse(argument, concat("below ", end, ", the length of the cache"), concat(position));
  return {positions.begin(), positions.end()};
}

} // namespace tw::ops
