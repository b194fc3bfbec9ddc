// Where on a device a tensor lies, in ttnn's terms. Sharding.h applies that to a tensor.
#pragma once

#include "ops/tensor/Shape.h"
#include "tensix/chip/Buffer.h"

namespace tw {

inline bool operator==(const NodeRange& a, const NodeRange& b) {
  return a.first == b.first && a.last == b.last;
}

} // namespace tw

namespace tw::ops {

enum class TensorMemoryLayout : uint8_t {
  Interleaved,
  HeightSharded,
  WidthSharded,
  BlockSharded,
  NdSharded,
};

/// Whether shards go to the cores of a rectangle row by row, or column by column.
enum class ShardOrientation : uint8_t { RowMajor, ColMajor };

enum class ShardDistribution : uint8_t {
  RoundRobin, ///< To one core after another, and then again.
  Grid,       ///< The shard in row r and column c to the core in that row and column.
  Contiguous, ///< An equal run of shards to each core.
};

/// The rectangle of that size at the origin.
std::vector<NodeRange> rangesOf(Grid size);
/// The first `count` cores of that rectangle, as whole rows or columns and a part of one.
std::vector<NodeRange> firstCores(uint32_t count, Grid size, bool rowWise);
/// Range after range; within one, as the orientation says.
std::vector<tensix::Coord> coresOf(const std::vector<NodeRange>& grid, ShardOrientation order);
NodeRange boundingBoxOf(const std::vector<NodeRange>& grid);
inline Grid sizeOf(const NodeRange& range) {
  return {range.last[0] - range.first[0] + 1, range.last[1] - range.first[1] + 1};
}

/// Shards of the tensor seen as one matrix, with its padding. A core has at most one.
struct ShardSpec {
  std::vector<NodeRange> grid;        ///< In DRAM, x is the bank.
  std::array<uint32_t, 2> shape = {}; ///< In elements.
  ShardOrientation orientation = ShardOrientation::RowMajor;

  std::vector<tensix::Coord> cores() const { return coresOf(grid, orientation); }
  NodeRange boundingBox() const { return boundingBoxOf(grid); }
  bool operator==(const ShardSpec&) const = default;
};

/// Shards of any rank up to the tensor's. A core may have several.
struct NdShardSpec {
  Shape shape;
  std::vector<NodeRange> grid;
  ShardOrientation orientation = ShardOrientation::RowMajor;
  ShardDistribution distribution = ShardDistribution::RoundRobin;

  bool operator==(const NdShardSpec&) const = default;
};

struct MemoryConfig {
  tensix::MemorySpace space = tensix::MemorySpace::Dram;
  TensorMemoryLayout layout = TensorMemoryLayout::Interleaved;
  /// A tensor's ND shards have both specs if they are also height, width or block shards.
  std::optional<ShardSpec> shardSpec;
  std::optional<NdShardSpec> ndShardSpec;
  bool small = false; ///< In the part of L1 that ttnn calls L1_SMALL.

  bool isSharded() const { return layout != TensorMemoryLayout::Interleaved; }
  /// Then the operation that is given it chooses the shards.
  bool lacksShardSpec() const { return isSharded() && !shardSpec && !ndShardSpec; }
  MemoryConfig interleaved() const { return {space}; }
  /// Configs that differ have different texts.
  std::string text() const;
  bool operator==(const MemoryConfig&) const = default;
};

inline MemoryConfig shardedL1(TensorMemoryLayout layout, ShardSpec shards) {
  return {tensix::MemorySpace::L1, layout, std::move(shards)};
}

} // namespace tw::ops
