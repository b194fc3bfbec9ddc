#include "ops/tensor/Shape.h"

#include "support/DataFormat.h"

#include <algorithm>
#include <span>

namespace tw::ops {

Shape withRank(Shape shape, size_t rank) {
  shape.insert(shape.begin(), rank - std::min(rank, shape.size()), 1);
  return shape;
}

Shape tilesOf(const Shape& shape) {
  Shape tiles = withRank(shape, 2);
  for (uint32_t& extent : std::span(tiles).last(2))
    extent = dividedUp(extent, kTileSide);
  return tiles;
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape result = withRank(a, b.size());
  const Shape other = withRank(b, a.size());
  for (size_t axis = 0; axis < result.size(); ++axis) {
    if (result[axis] != other[axis] && result[axis] != 1 && other[axis] != 1)
      return std::nullopt;
    result[axis] = result[axis] == 1 ? other[axis] : result[axis];
  }
  return result;
}

} // namespace tw::ops
