#include "ops/tensor/Shape.h"

#include "support/Diagnostic.h"
#include "support/Text.h"

#include <algorithm>
#include <numeric>

namespace tw::ops {

Shape withRank(Shape shape, size_t rank) {
  shape.insert(shape.begin(), rank - std::min(rank, shape.size()), 1);
  return shape;
}

uint32_t Extents::operator[](int64_t axis) const {
  const auto index = static_cast<size_t>(axis < 0 ? axis + std::ssize(*this) : axis);
  if (index >= size())
    throw Error(ErrorKind::Value, concat("a shape of ", shapeText(*this), " has no axis ", axis));
  return at(index);
}

uint64_t Extents::volume() const {
  return std::accumulate(begin(), end(), uint64_t{1}, std::multiplies());
}

Shape tilesOf(const Shape& shape, TileShape tile) {
  Shape tiles = withRank(shape, 2);
  tiles.end()[-2] = dividedUp(tiles.end()[-2], tile.height);
  tiles.back() = dividedUp(tiles.back(), tile.width);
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
