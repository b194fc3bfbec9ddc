#include "ops/tensor/Sharding.h"

#include "ops/tensor/Tensor.h"

#include <numeric>

namespace tw::ops {
namespace {

using enum TensorMemoryLayout;

constexpr size_t kMostAxes = 8; ///< Of a kernel's accessor.

/// A tensor with its padding, as one matrix.
struct Matrix {
  explicit Matrix(const TensorSpec& spec) {
    const Shape padded = withRank(spec.paddedShape(), 1);
    height = std::accumulate(padded.begin(), padded.end() - 1, uint64_t{1}, std::multiplies());
    width = padded.back();
  }

  uint64_t height;
  uint64_t width;
};

uint32_t pageRowsOf(const TensorSpec& spec) {
  return spec.layout == Layout::Tile ? spec.tile.height : 1;
}

/// The rows and the columns of block shards that a rectangle of cores has room for.
std::array<uint32_t, 2> roomOf(const NodeRange& range, ShardOrientation orientation) {
  const Grid size = sizeOf(range);
  if (orientation == ShardOrientation::RowMajor)
    return {size.y, size.x};
  return {size.x, size.y};
}

/// The corner of a rectangle that so many rows and columns of block shards take.
NodeRange cornerOf(NodeRange range, ShardOrientation orientation, uint32_t down, uint32_t across) {
  const bool byRows = orientation == ShardOrientation::RowMajor;
  range.last = {range.first[0] + std::max(byRows ? across : down, 1U) - 1,
                range.first[1] + std::max(byRows ? down : across, 1U) - 1};
  return range;
}

std::string whyNotBlocks(const std::vector<NodeRange>& grid, ShardOrientation orientation,
                         uint64_t down, uint64_t across) {
  if (grid.size() != 1)
    return concat("block shards need a grid that is one rectangle, and it has ", grid.size());
  const auto [rows, columns] = roomOf(grid.front(), orientation);
  if (down <= rows && across <= columns)
    return {};
  return concat("it takes ", down, " x ", across, " shards (down x across), and in this ",
                "orientation the grid has room for ", rows, " x ", columns);
}

std::string whyNotMatrixShards(TensorMemoryLayout layout, const ShardSpec& shards,
                               const TensorSpec& spec) {
  const Matrix matrix(spec);
  const auto [height, width] = shards.shape;
  const uint64_t down = dividedUp(matrix.height, height);
  const uint64_t across = dividedUp(matrix.width, width);
  if (layout == BlockSharded)
    return whyNotBlocks(shards.grid, shards.orientation, down, across);
  // Rows are padded to the width of a shard.
  const bool spans = spec.layout == Layout::Tile ? width == matrix.width : width >= matrix.width;
  if (layout == HeightSharded && !spans)
    return concat("a height shard must have the tensor's padded width, ", matrix.width);
  if (layout == WidthSharded && height != matrix.height)
    return concat("a width shard must have the tensor's padded height, ", matrix.height);
  if (const size_t cores = shards.cores().size(); down * across > cores)
    return concat("it takes ", down * across, " shards, and the grid has ", counted(cores, "core"));
  return {};
}

/// Leading axes that the shard does not have count as part of its first.
tensix::Sharding cut(const Shape& shardShape, const TensorSpec& spec) {
  Shape extents = withRank(spec.paddedShape(), shardShape.size());
  Shape sizes = shardShape;
  const uint32_t pageColumns = spec.layout == Layout::Tile ? spec.tile.width : sizes.back();
  for (Shape* shape : {&extents, &sizes}) {
    shape->back() = dividedUp<uint64_t>(shape->back(), pageColumns);
    if (shape->size() > 1)
      shape->end()[-2] /= pageRowsOf(spec);
  }
  const auto first = extents.end() - std::ssize(sizes);
  *first = std::accumulate(extents.begin(), first + 1, 1U, std::multiplies());
  return {.tensorPages = {first, extents.end()}, .shardPages = sizes};
}

std::string whyNotNdShards(const NdShardSpec& shards, const TensorSpec& spec) {
  if (shards.shape.size() > std::max<size_t>(spec.paddedShape().size(), 1))
    return "a shard cannot have more axes than the tensor";
  const tensix::Sharding boxes = cut(shards.shape, spec);
  if (boxes.squeezed().tensorPages.size() > kMostAxes)
    return concat("kernels can address shards of at most ", kMostAxes, " axes");
  const size_t cores = coresOf(shards.grid, shards.orientation).size();
  if (shards.distribution == ShardDistribution::Contiguous && boxes.shards() % cores != 0)
    return concat("CONTIGUOUS_1D cannot deal ", boxes.shards(), " shards equally to ", cores,
                  " cores");
  if (shards.distribution != ShardDistribution::Grid)
    return {};
  if (shards.shape.size() != 2)
    return "GRID_2D needs shards of two axes";
  return whyNotBlocks(shards.grid, shards.orientation, boxes.shardsAlong(0), boxes.shardsAlong(1));
}

ShardSpec evenShards(TensorMemoryLayout layout, ShardSpec shards, const TensorSpec& spec) {
  const Matrix matrix(spec);
  const auto cores = static_cast<uint32_t>(std::max<size_t>(shards.cores().size(), 1));
  std::array<uint32_t, 2> parts = {layout == HeightSharded ? cores : 1,
                                   layout == WidthSharded ? cores : 1};
  if (layout == BlockSharded)
    parts = roomOf(shards.boundingBox(), shards.orientation);
  const auto share = [](uint64_t extent, uint32_t count, uint32_t unit) {
    return static_cast<uint32_t>(
        tensix::alignUp(dividedUp(std::max<uint64_t>(extent, 1), count), count == 1 ? 1 : unit));
  };
  const bool tiled = spec.layout == Layout::Tile;
  shards.shape = {
      share(matrix.height, parts[0], pageRowsOf(spec)),
      share(matrix.width, parts[1],
            tiled ? spec.tile.width : tensix::kL1Alignment / info(spec.format).elementBytes)};
  return shards;
}

} // namespace

std::string whyCannotHold(const MemoryConfig& memory, const TensorSpec& spec) {
  if (!memory.isSharded())
    return memory.small ? "L1_SMALL holds only sharded tensors" : "";
  if (memory.lacksShardSpec())
    return "it has no shard spec, which only an operation can choose";
  const std::optional<NdShardSpec>& nd = memory.ndShardSpec;
  const Shape shape =
      nd ? nd->shape : Shape{memory.shardSpec->shape[0], memory.shardSpec->shape[1]};
  if ((nd ? nd->grid : memory.shardSpec->grid).empty())
    return "its grid has no cores";
  const double volume = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
  if (shape.empty() || volume == 0 || volume > UINT32_MAX)
    return "no memory can have a shard of that shape";
  if (spec.layout == Layout::Tile && (shape.size() < 2 || shape.back() % spec.tile.width != 0 ||
                                      shape.end()[-2] % spec.tile.height != 0))
    return "a shard of a tiled tensor must be made of whole tiles";
  return nd ? whyNotNdShards(*nd, spec)
            : whyNotMatrixShards(memory.layout, *memory.shardSpec, spec);
}

uint32_t pageColumnsOf(const MemoryConfig& memory, const TensorSpec& spec) {
  if (spec.layout == Layout::Tile)
    return spec.tile.width;
  if (memory.ndShardSpec)
    return memory.ndShardSpec->shape.back();
  return memory.shardSpec ? memory.shardSpec->shape[1]
                          : std::max(withRank(spec.shape, 1).back(), 1U);
}

std::optional<tensix::Sharding> shardingOf(const MemoryConfig& memory, const TensorSpec& spec) {
  if (!memory.isSharded())
    return std::nullopt;
  const std::optional<ShardSpec>& matrix = memory.shardSpec;
  NdShardSpec shards =
      matrix ? NdShardSpec{{matrix->shape[0], matrix->shape[1]}, matrix->grid, matrix->orientation}
             : *memory.ndShardSpec;
  tensix::Sharding result = cut(shards.shape, spec);
  if (memory.layout == BlockSharded || shards.distribution == ShardDistribution::Grid)
    shards.grid = {cornerOf(shards.grid.front(), shards.orientation, result.shardsAlong(0),
                            result.shardsAlong(1))};
  result.cores = coresOf(shards.grid, shards.orientation);
  result.contiguous = shards.distribution == ShardDistribution::Contiguous;
  return result;
}

MemoryConfig resolved(const MemoryConfig& memory, const TensorSpec& spec) {
  if (const std::string reason = whyCannotHold(memory, spec); !reason.empty())
    throw Error(ErrorKind::Value, concat(memory.text(), " cannot hold a tensor of shape ",
                                         shapeText(spec.shape), ": ", reason));
  if (!memory.ndShardSpec)
    return memory;
  const NdShardSpec& nd = *memory.ndShardSpec;
  MemoryConfig result = {memory.space, NdSharded, std::nullopt, nd, memory.small};
  const tensix::Sharding given = shardingOf(result, spec)->squeezed();
  const uint32_t rows =
      std::accumulate(nd.shape.begin(), nd.shape.end() - 1, 1U, std::multiplies());
  const ShardSpec flat = {nd.grid, {rows, nd.shape.back()}, nd.orientation};
  for (const TensorMemoryLayout layout : {WidthSharded, HeightSharded, BlockSharded}) {
    const MemoryConfig plain = {memory.space, layout, flat};
    if (!canHold(plain, spec))
      continue;
    const tensix::Sharding same = shardingOf(plain, spec)->squeezed();
    if (!given.contiguous && same.tensorPages == given.tensorPages &&
        same.shardPages == given.shardPages && same.cores.size() <= given.cores.size() &&
        std::equal(same.cores.begin(), same.cores.end(), given.cores.begin()))
      return {memory.space, layout, flat, nd, memory.small};
  }
  return result;
}

MemoryConfig fitted(const MemoryConfig& memory, const TensorSpec& spec) {
  if (!memory.shardSpec)
    return recut(memory, spec);
  MemoryConfig result = memory;
  auto& [height, width] = result.shardSpec->shape;
  const Matrix matrix(spec);
  const uint32_t unit = pageRowsOf(spec);
  height = memory.layout == WidthSharded ? matrix.height : tensix::alignUp(height, unit);
  width = memory.layout == HeightSharded
              ? matrix.width
              : tensix::alignUp(width, spec.layout == Layout::Tile ? spec.tile.width : 1);
  result.ndShardSpec.reset();
  return canHold(result, spec) ? result : recut(memory, spec);
}

MemoryConfig recut(const MemoryConfig& memory, const TensorSpec& spec) {
  MemoryConfig result = memory;
  if (memory.shardSpec) {
    result.shardSpec = evenShards(memory.layout, *memory.shardSpec, spec);
    result.ndShardSpec.reset();
  }
  return canHold(result, spec) ? result : memory.interleaved();
}

MemoryConfig completed(const MemoryConfig& wanted, const TensorSpec& spec, const tensix::Chip& chip,
                       const MemoryConfig& like) {
  if (!wanted.lacksShardSpec() || wanted.layout == NdSharded)
    return wanted;
  MemoryConfig result = wanted;
  if (like.layout == wanted.layout && like.space == wanted.space && like.shardSpec) {
    result.shardSpec = like.shardSpec;
    return fitted(result, spec);
  }
  const Grid room = wanted.space == tensix::MemorySpace::L1
                        ? chip.workers
                        : Grid{static_cast<uint32_t>(chip.dramBanks.size()), 1};
  ShardSpec shards = evenShards(wanted.layout, {rangesOf(room)}, spec);
  const Matrix matrix(spec);
  const auto down = static_cast<uint32_t>(dividedUp(matrix.height, shards.shape[0]));
  const auto across = static_cast<uint32_t>(dividedUp(matrix.width, shards.shape[1]));
  if (wanted.layout == BlockSharded)
    shards.grid = {cornerOf(shards.grid.front(), shards.orientation, down, across)};
  else
    shards.grid = firstCores(std::max(down * across, 1U), room, true);
  result.shardSpec = std::move(shards);
  return result;
}

} // namespace tw::ops
