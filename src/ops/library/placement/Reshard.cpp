// Moves between interleaved pages and shards, of a whole tensor or of a band of its rows.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/gather/Retile.h"

namespace tw::ops {
namespace {

using GridOrCores = std::variant<GridSize, Cores>;

Tensor placed(const Tensor& input, const Output& output) {
  if (!output.memory_config && !output.dtype)
    refuse("memory_config", "a ttnn.MemoryConfig", "None");
  warnIfLacksShardSpec(output);
  return toMemoryConfig(input, output);
}

/// The rectangles whose cores these are, row by row.
std::vector<NodeRange> rangesWith(const Cores& cores) {
  std::vector<NodeRange> rows;
  for (const auto [x, y] : cores) {
    if (!rows.empty() && rows.back().last == std::array<uint32_t, 2>{x - 1U, y})
      rows.back().last[0] = x;
    else
      rows.push_back({{x, y}, {x, y}});
  }
  std::vector<NodeRange> ranges;
  for (const NodeRange& row : rows) {
    if (!ranges.empty() && ranges.back().first[0] == row.first[0] &&
        ranges.back().last == std::array{row.last[0], row.last[1] - 1})
      ranges.back().last = row.last;
    else
      ranges.push_back(row);
  }
  return ranges;
}

/// Of a size, the shards take only as many cores as they need.
Output inShards(const TensorSpec& spec, const GridOrCores& grid, std::array<uint32_t, 2> shape,
                TensorMemoryLayout scheme, ShardOrientation orientation, Output output) {
  if (scheme == TensorMemoryLayout::Interleaved || scheme == TensorMemoryLayout::NdSharded)
    refuse("shard_scheme", "HEIGHT_SHARDED, WIDTH_SHARDED or BLOCK_SHARDED", "another layout");
  if (output.memory_config)
    return output;
  const auto* size = std::get_if<GridSize>(&grid);
  MemoryConfig memory =
      shardedL1(scheme, {size ? rangesOf({size->x, size->y}) : rangesWith(std::get<Cores>(grid)),
                         shape, orientation});
  if (size && canHold(memory, spec) && spec.elements() != 0) {
    const tensix::Sharding shards = shardingOf(memory, spec).value();
    memory.shardSpec->grid =
        scheme == TensorMemoryLayout::BlockSharded
            ? rangesOf({shards.cores.back().x + 1U, shards.cores.back().y + 1U})
            : firstCores(shards.shards(), {size->x, size->y},
                         orientation == ShardOrientation::RowMajor);
  }
  output.memory_config = std::move(memory);
  return output;
}

Tensor toShards(const Tensor& input, std::optional<bool>, const Output& output) {
  if (input.memoryConfig().isSharded())
    warnCard("its input must be interleaved", "use ttnn.to_memory_config");
  else if (output.memory_config && !output.memory_config->isSharded())
    warnCard("its memory config must be sharded", "use ttnn.to_memory_config");
  return placed(input, output);
}

Tensor toShardsOnGrid(const Tensor& input, const GridOrCores& grid, std::array<uint32_t, 2> shape,
                      TensorMemoryLayout scheme, ShardOrientation orientation,
                      std::optional<bool> aligned, const Output& output) {
  return toShards(input, aligned, inShards(input.spec(), grid, shape, scheme, orientation, output));
}

/// As in ttnn, a tensor that is interleaved already is the result, whatever else is asked.
Tensor toInterleaved(const Tensor& input, std::optional<bool>, Output output) {
  if (!input.memoryConfig().isSharded() && !output.output_tensor)
    return input;
  if (!output.memory_config)
    output.memory_config = MemoryConfig{};
  if (output.memory_config->isSharded())
    warnCard("its memory config must be interleaved", "use ttnn.to_memory_config");
  return toMemoryConfig(input, output);
}

Tensor reshard(const Tensor& input, const Output& output) {
  if (!input.memoryConfig().isSharded())
    warnCard("its input must be sharded", "use ttnn.to_memory_config");
  if (!output.memory_config)
    refuse("output_memory_config", "a ttnn.MemoryConfig", "None");
  warnIfLacksShardSpec(output);
  return clone(input, output);
}

/// One of `slices` equal bands of all the tensor's rows, as a tensor of rank 4.
Piece bandOf(const Tensor& tensor, uint32_t slices, uint32_t index) {
  const uint32_t width = withRank(tensor.shape(), 1).back();
  const auto rows = static_cast<uint32_t>(tensor.spec().elements() / width);
  if (slices == 0 || rows % slices != 0)
    refuse("num_slices", concat("a divisor of the tensor's ", rows, " rows"), concat(slices));
  if (index >= slices)
    refuse("slice_index", concat("below ", slices), concat(index));
  Piece piece = Piece::whole({1, 1, rows, width});
  AxisMap& map = piece.axes[2];
  map.length = map.period = rows / slices;
  map.start = index * map.length;
  return piece;
}

Tensor bandToShards(const Tensor& input, const GridOrCores& grid, std::array<uint32_t, 2> shape,
                    uint32_t slices, uint32_t index, TensorMemoryLayout scheme,
                    ShardOrientation orientation, const Output& output) {
  const Piece band = bandOf(input, slices, index);
  return gather(input, band,
                inShards({band.end(), input.dtype(), input.layout()}, grid, shape, scheme,
                         orientation, output));
}

Tensor shardsToBand(const Tensor& input, const Tensor& cache, uint32_t slices, uint32_t index,
                    const Output& output) {
  const Piece band = bandOf(cache, slices, index);
  if (withRank(input.shape(), 1).back() != band.view.back() ||
      input.spec().elements() != TensorSpec{band.end()}.elements())
    refuse("input_tensor", "one slice of 'cache_tensor', of shape " + shapeText(band.end()),
           shapeText(input.shape()));
  const std::optional<Tensor> rows = cache.viewAs(band.view);
  if (!rows)
    refuse("cache_tensor", "without padding between its matrices", shapeText(cache.shape()));
  writeInto(*rows, band, reshape(input, band.end()));
  return output.output_tensor ? deliver(cache, output) : cache;
}

void registerAll() {
  const Parameter aligned = {"keep_l1_aligned", false};
  const Parameter outputType = "dtype|output_dtype";
  register_operation(
      "ttnn.to_memory_config",
      "Moves a tensor on its device. One that lies there already is itself the result.",
      {overload(placed, {"tensor|input_tensor", "memory_config", "dtype", "output_tensor"})},
      kTakesAnyTiles);
  register_operation(
      "ttnn.interleaved_to_sharded", "Cuts an interleaved tensor into shards.",
      {overload(toShards, {"input_tensor", "memory_config|sharded_memory_config", outputType,
                           kKeywordsOnly, aligned, "output_tensor|preallocated_output"}),
       overload(toShardsOnGrid, {"input_tensor", "grid", "shard_shape", "shard_scheme",
                                 "shard_orientation", outputType, kKeywordsOnly, aligned})},
      kTakesAnyTiles);
  register_operation(
      "ttnn.sharded_to_interleaved",
      "Interleaves a sharded tensor, by default in DRAM. One that is interleaved "
      "already is itself the result.",
      {overload(
          toInterleaved,
          {"input_tensor", "memory_config", outputType, kKeywordsOnly, {"is_l1_aligned", false}})},
      {.takesEmptyTensors = true, .deliversItself = true, .takesSmallTiles = true});
  register_operation(
      "ttnn.reshard", "A copy of a sharded tensor, in other shards.",
      {overload(reshard, {"input_tensor", "memory_config|output_memory_config", "output_tensor"})},
      kTakesAnyTiles);
  register_operation(
      "ttnn.interleaved_to_sharded_partial",
      "One of `num_slices` equal bands of all the tensor's rows, in shards.",
      {overload(bandToShards, {"input_tensor", "grid", "shard_shape", "num_slices", "slice_index",
                               "shard_scheme", "shard_orientation", kKeywordsOnly, outputType})});
  register_operation("ttnn.sharded_to_interleaved_partial",
                     "Writes one of `num_slices` equal bands of the rows of `cache_tensor`, which "
                     "is the result.",
                     {overload(shardsToBand, {"input_tensor", "cache_tensor", "num_slices",
                                              "slice_index", kKeywordsOnly, outputType})},
                     {.deliversItself = true});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
