#include "ops/tensor/MemoryConfig.h"

namespace tw::ops {
namespace {

std::string textOf(const std::vector<NodeRange>& grid, ShardOrientation orientation) {
  const auto corner = [](std::array<uint32_t, 2> at) {
    return concat('(', at[0], ',', at[1], ')');
  };
  std::string text = " on";
  for (const auto& [first, last] : grid)
    text += concat(' ', corner(first), first == last ? "" : '-' + corner(last));
  return orientation == ShardOrientation::ColMajor ? text + " by columns" : text;
}

} // namespace

std::vector<NodeRange> rangesOf(Grid size) { return {{{0, 0}, {size.x - 1, size.y - 1}}}; }

std::vector<NodeRange> firstCores(uint32_t count, Grid size, bool rowWise) {
  const uint32_t line = rowWise ? size.x : size.y;
  const uint32_t lines = count / line;
  std::vector<NodeRange> ranges;
  if (lines != 0)
    ranges.push_back({{0, 0}, {line - 1, lines - 1}});
  if (count % line != 0)
    ranges.push_back({{0, lines}, {count % line - 1, lines}});
  for (NodeRange& range : ranges) {
    if (!rowWise) {
      std::ranges::reverse(range.first);
      std::ranges::reverse(range.last);
    }
  }
  return ranges;
}

std::vector<tensix::Coord> coresOf(const std::vector<NodeRange>& grid, ShardOrientation order) {
  std::vector<tensix::Coord> cores;
  for (const NodeRange& range : grid) {
    if (std::ranges::max(range.last) > UINT8_MAX)
      throw Error(ErrorKind::Value,
                  concat("no chip has the core (", range.last[0], ", ", range.last[1], ")"));
    const Grid size = sizeOf(range);
    const bool byRows = order == ShardOrientation::RowMajor;
    for (uint32_t i = 0; i < size.size(); ++i)
      cores.push_back({static_cast<uint8_t>(range.first[0] + (byRows ? i % size.x : i / size.y)),
                       static_cast<uint8_t>(range.first[1] + (byRows ? i / size.x : i % size.y))});
  }
  return cores;
}

NodeRange boundingBoxOf(const std::vector<NodeRange>& grid) {
  NodeRange box = grid.empty() ? NodeRange{} : grid.front();
  for (const NodeRange& range : grid) {
    for (const size_t axis : {0, 1}) {
      box.first[axis] = std::min(box.first[axis], range.first[axis]);
      box.last[axis] = std::max(box.last[axis], range.last[axis]);
    }
  }
  return box;
}

std::string MemoryConfig::text() const {
  constexpr const char* kKinds[] = {"", "height", "width", "block", "ND"};
  constexpr const char* kDistributions[] = {"", " as a grid", " in runs"};
  std::string text(small ? "L1_SMALL" : nameOf(space));
  if (!isSharded())
    return text;
  text += concat(" in ", kKinds[static_cast<size_t>(layout)], " shards");
  if (ndShardSpec)
    return concat(text, " of ", shapeText(ndShardSpec->shape),
                  textOf(ndShardSpec->grid, ndShardSpec->orientation),
                  kDistributions[static_cast<size_t>(ndShardSpec->distribution)]);
  if (shardSpec)
    text += concat(" of ", shapeText(shardSpec->shape),
                   textOf(shardSpec->grid, shardSpec->orientation));
  return text;
}

} // namespace tw::ops
