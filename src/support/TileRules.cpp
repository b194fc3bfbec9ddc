#include "support/TileRules.h"

#include "support/Text.h"

namespace tw {

std::string whyNotMultiplied(TileShape left, TileShape right, bool transposed) {
  constexpr TileShape kWide = {kFaceSide, kTileSide};
  const bool hasRows = left.width == kTileSide;
  if (transposed ? hasRows && (right.isFull() || (left == kWide && right == kWide))
                 : (hasRows && right.height == kTileSide) || (left == kTallTile && right == kWide))
    return {};
  return concat("the chip cannot multiply tiles of ", left.describe(), " by ",
                transposed ? "transposed " : "", "tiles of ", right.describe(), "; it takes ",
                transposed ? "h x 32 by 32 x 32, and 16 x 32 by 16 x 32"
                           : "h x 32 by 32 x 32 or 32 x 16, and 32 x 16 by 16 x 32");
}

std::string whyNotTransposed(TileShape tile) {
  if (tile.height == tile.width)
    return {};
  return concat("the chip transposes only tiles of 32 x 32 and 16 x 16, and not of ",
                tile.describe());
}

std::string whyNotBroadcast(TileShape tile) {
  return tile == kTallTile ? "the chip cannot broadcast a row or a column over a tile of 32 x 16"
                           : "";
}

std::string whyNotPacked(TileShape tile, DataFormat format) {
  if (!isBlockFloat(format) || tile.height != kFaceSide)
    return {};
  return concat("the packer misplaces the exponents of ", info(format).name, " in tiles of ",
                tile.describe());
}

} // namespace tw
