// The extents of a tensor, and the arithmetic on them that all operations share.
#pragma once

#include "support/TileShape.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace tw::ops {

using Shape = std::vector<uint32_t>;

/// A shape as ttnn's factories use one: an axis may count from the end.
struct Extents : Shape {
  /// Throws `Error` if there is no such axis.
  uint32_t operator[](int64_t axis) const;
  size_t rank() const { return size(); }
  uint64_t volume() const;
};

/// A shape in tiles. It has at least two axes.
Shape tilesOf(const Shape& shape, TileShape tile = {});

/// With leading extents of 1, up to `rank`.
Shape withRank(Shape shape, size_t rank);

/// By NumPy's rule; empty if the two do not broadcast.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

template <typename T>
constexpr T dividedUp(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

} // namespace tw::ops
