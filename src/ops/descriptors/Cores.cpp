#include "ops/descriptors/Cores.h"

#include "ops/framework/Checks.h"
#include "ops/framework/Reflection.h"

namespace tw::metal {
namespace {

/// Just these cores, where neighbours in the list have become rectangles.
CoreRangeSet joinedUp(std::span<const CoreCoord> cores, bool rowWise) {
  std::vector<CoreRange> ranges(cores.begin(), cores.end());
  for (const bool across : {rowWise, !rowWise}) {
    std::vector<CoreRange> joined;
    for (const CoreRange& next : ranges) {
      CoreRange* last = joined.empty() ? nullptr : &joined.back();
      const bool continues =
          last &&
          (across ? next.start_coord == CoreCoord(last->end_coord.x + 1, last->start_coord.y) &&
                        next.end_coord.y == last->end_coord.y
                  : next.start_coord == CoreCoord(last->start_coord.x, last->end_coord.y + 1) &&
                        next.end_coord.x == last->end_coord.x);
      if (continues)
        last->end_coord = next.end_coord;
      else
        joined.push_back(next);
    }
    ranges = std::move(joined);
  }
  return ranges;
}

CoreRange wholeGrid(CoreCoord size) {
  if (size.x == 0 || size.y == 0)
    ops::refuse("grid_size", "at least (1, 1)", size.str());
  return {{0, 0}, {size.x - 1, size.y - 1}};
}

} // namespace

CoreRange::CoreRange(CoreCoord start, CoreCoord end) : start_coord(start), end_coord(end) {
  if (end.x < start.x || end.y < start.y)
    throw Error(ErrorKind::Value, "a CoreRange ends before it starts: " + describe());
  if (std::max(end.x, end.y) > UINT8_MAX)
    throw Error(ErrorKind::Value, "a CoreRange reaches beyond any chip: " + describe());
}

bool CoreRange::intersects(const CoreRange& other) const {
  return start_coord.x <= other.end_coord.x && other.start_coord.x <= end_coord.x &&
         start_coord.y <= other.end_coord.y && other.start_coord.y <= end_coord.y;
}

CoreRangeSet::CoreRangeSet(std::vector<CoreRange> ranges) : parts(std::move(ranges)) {
  for (size_t i = 0; i < parts.size(); ++i)
    for (const CoreRange& earlier : std::span(parts).first(i))
      if (earlier.intersects(parts[i]))
        throw Error(ErrorKind::Value, concat("the ranges of a CoreRangeSet overlap: ",
                                             earlier.describe(), ", and ", parts[i].describe()));
}

CoreRangeSet::CoreRangeSet(const std::vector<NodeRange>& grid) {
  for (const auto& [first, last] : grid)
    parts.emplace_back(CoreCoord(first[0], first[1]), CoreCoord(last[0], last[1]));
}

uint32_t CoreRangeSet::num_cores() const { return corerange_to_cores(*this).size(); }

bool CoreRangeSet::intersects(const CoreRangeSet& other) const {
  for (const CoreRange& own : parts)
    for (const CoreRange& theirs : other.parts)
      if (own.intersects(theirs))
        return true;
  return false;
}

CoreRange CoreRangeSet::bounding_box() const {
  if (empty())
    throw Error(ErrorKind::Value, "an empty CoreRangeSet has no bounding box");
  auto [start, end] = parts.front();
  for (const CoreRange& each : parts) {
    start = {std::min(start.x, each.start_coord.x), std::min(start.y, each.start_coord.y)};
    end = {std::max(end.x, each.end_coord.x), std::max(end.y, each.end_coord.y)};
  }
  return {start, end};
}

CoreRangeSet CoreRangeSet::merge(const CoreRangeSet& other) const {
  std::set<CoreCoord> all;
  for (const CoreRangeSet* each : {this, &other})
    for (const CoreCoord core : corerange_to_cores(*each))
      all.insert(core);
  return joinedUp(std::vector(all.begin(), all.end()), false);
}

CoreRangeSet CoreRangeSet::subtract(const CoreRangeSet& other) const {
  std::vector<CoreCoord> rest = corerange_to_cores(*this);
  std::erase_if(rest, [&](CoreCoord core) { return other.contains(core); });
  return joinedUp(rest, false);
}

std::string CoreRangeSet::describe() const { return ops::reflection::describe(parts); }

std::vector<CoreCoord> corerange_to_cores(const CoreRangeSet& cores,
                                          std::optional<uint32_t> max_cores, bool row_wise) {
  std::vector<CoreCoord> all;
  for (const CoreRange& range : cores.ranges()) {
    const auto [width, height] = range.grid_size();
    for (size_t i = 0; i < range.size() && all.size() < max_cores.value_or(UINT32_MAX); ++i)
      all.emplace_back(range.start_coord.x + (row_wise ? i % width : i / height),
                       range.start_coord.y + (row_wise ? i / width : i % height));
  }
  return all;
}

std::vector<CoreCoord> grid_to_cores(uint32_t num_cores, uint32_t grid_size_x, uint32_t grid_size_y,
                                     bool row_wise) {
  const CoreRange grid = wholeGrid({grid_size_x, grid_size_y});
  if (num_cores > grid.size())
    ops::refuse("num_cores", concat("at most the grid's ", grid.size()), concat(num_cores));
  return corerange_to_cores(grid, num_cores, row_wise);
}

CoreRangeSet num_cores_to_corerangeset(uint32_t num_cores, CoreCoord grid_size, bool row_wise) {
  return joinedUp(grid_to_cores(num_cores, grid_size.x, grid_size.y, row_wise), row_wise);
}

SplitWork split_work_to_cores(const CoreRangeSet& cores, uint32_t units, bool row_wise) {
  const std::vector<CoreCoord> used = corerange_to_cores(cores, units, row_wise);
  if (used.empty() && units != 0)
    throw Error(ErrorKind::Value, "cannot split work over no cores");
  const auto count = static_cast<uint32_t>(used.size());
  const uint32_t most = count == 0 ? 0 : ops::dividedUp(units, count);
  const uint32_t busier = most * count == units ? count : units % count;
  return {count,
          joinedUp(used, row_wise),
          joinedUp(std::span(used).first(busier), row_wise),
          joinedUp(std::span(used).subspan(busier), row_wise),
          most,
          busier == count ? 0 : most - 1};
}

SplitWork split_work_to_cores(CoreCoord grid_size, uint32_t units, bool row_wise) {
  return split_work_to_cores(CoreRangeSet(wholeGrid(grid_size)), units, row_wise);
}

} // namespace tw::metal
