// Python gives and takes the size of a tile as a pair.
#pragma once

#include "support/Diagnostic.h"
#include "support/Text.h"
#include "support/TileRules.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

namespace tw::bindings {

using TileSides = std::pair<int64_t, int64_t>;
inline constexpr TileSides kFullTile = {kTileSide, kTileSide};

inline TileShape toTile(TileSides sides) {
  const std::optional<TileShape> tile = TileShape::of(sides.first, sides.second);
  if (!tile)
    throw Error(ErrorKind::Value, concat("there is no tile of ", sides.first, " x ", sides.second));
  return *tile;
}

inline TileSides sidesOf(TileShape tile) { return {tile.height, tile.width}; }

inline void bindTiles(nanobind::module_& module) {
  module.def(
      "tile_bytes", [](DataFormat format, TileSides tile) { return toTile(tile).bytes(format); },
      nanobind::arg("dtype"), nanobind::arg("tile") = kFullTile);
  module.def("is_tile",
             [](TileSides tile) { return TileShape::of(tile.first, tile.second).has_value(); });
  module.def("why_not_multiplied", [](TileSides left, TileSides right, bool transposed) {
    return whyNotMultiplied(toTile(left), toTile(right), transposed);
  });
  module.def("why_not_transposed", [](TileSides tile) { return whyNotTransposed(toTile(tile)); });
  module.def("why_not_broadcast", [](TileSides tile) { return whyNotBroadcast(toTile(tile)); });
}

} // namespace tw::bindings
