// Metalium's sets of cores, in logical coordinates, and its way to split work over them.
#pragma once

#include "ops/tensor/Tensor.h"

#include <set>
#include <tuple>

namespace tw::metal {

struct CoreCoord {
  CoreCoord() = default;
  CoreCoord(size_t x, size_t y) : x(x), y(y) {}
  CoreCoord(Grid size) : x(size.x), y(size.y) {}
  CoreCoord(tensix::Coord core) : x(core.x), y(core.y) {}

  std::string str() const { return concat('(', x, ", ", y, ')'); }
  std::string describe() const { return str(); }
  auto operator<=>(const CoreCoord&) const = default;

  size_t x = 0;
  size_t y = 0;
};

/// A rectangle, with both its corners.
struct CoreRange {
  CoreRange(CoreCoord only) : start_coord(only), end_coord(only) {}
  /// Throws `Error` if the end lies before the start.
  CoreRange(CoreCoord start, CoreCoord end);

  CoreCoord grid_size() const {
    return {end_coord.x - start_coord.x + 1, end_coord.y - start_coord.y + 1};
  }
  size_t size() const { return grid_size().x * grid_size().y; }
  bool contains(CoreCoord core) const { return intersects(core); }
  bool intersects(const CoreRange& other) const;
  std::string describe() const { return start_coord.str() + " to " + end_coord.str(); }
  auto operator<=>(const CoreRange&) const = default;

  CoreCoord start_coord;
  CoreCoord end_coord;
};

/// Rectangles in an order. The constructors throw `Error` if two overlap.
class CoreRangeSet {
public:
  CoreRangeSet() = default;
  CoreRangeSet(std::vector<CoreRange> ranges);
  CoreRangeSet(std::initializer_list<CoreRange> ranges) : CoreRangeSet(std::vector(ranges)) {}
  CoreRangeSet(const std::set<CoreRange>& ranges)
      : CoreRangeSet(std::vector(ranges.begin(), ranges.end())) {}
  CoreRangeSet(const CoreRange& only) : parts{only} {}
  CoreRangeSet(const CoreCoord& only) : parts{CoreRange(only)} {}
  /// The grid of a shard spec.
  CoreRangeSet(const std::vector<NodeRange>& grid);

  const std::vector<CoreRange>& ranges() const { return parts; }
  bool empty() const { return parts.empty(); }
  size_t size() const { return parts.size(); }
  uint32_t num_cores() const;
  bool contains(CoreCoord core) const { return intersects(core); }
  bool intersects(const CoreRangeSet& other) const;
  /// Throws `Error` if the set is empty.
  CoreRange bounding_box() const;
  CoreRangeSet merge(const CoreRangeSet& other) const;
  CoreRangeSet subtract(const CoreRangeSet& other) const;
  std::string describe() const;

private:
  std::vector<CoreRange> parts;
};

using NodeCoord = CoreCoord;
using NodeRangeSet = CoreRangeSet;

/// Range after range. Within one, column after column unless `row_wise`.
std::vector<CoreCoord> corerange_to_cores(const CoreRangeSet& cores,
                                          std::optional<uint32_t> max_cores = std::nullopt,
                                          bool row_wise = false);
/// The first cores of a grid, in that same order.
std::vector<CoreCoord> grid_to_cores(uint32_t num_cores, uint32_t grid_size_x, uint32_t grid_size_y,
                                     bool row_wise = false);
CoreRangeSet num_cores_to_corerangeset(uint32_t num_cores, CoreCoord grid_size,
                                       bool row_wise = false);

/// The number of cores that get work, and those cores; the first of them, which get more, and the
/// others; and the units for each core of those two groups.
using SplitWork =
    std::tuple<uint32_t, CoreRangeSet, CoreRangeSet, CoreRangeSet, uint32_t, uint32_t>;
SplitWork split_work_to_cores(const CoreRangeSet& cores, uint32_t units, bool row_wise = false);
SplitWork split_work_to_cores(CoreCoord grid_size, uint32_t units, bool row_wise = false);

} // namespace tw::metal
