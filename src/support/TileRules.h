// What the chip's kernel library can do with tiles of each size. The compiler, the simulator and
// the operations all ask here. Each function gives the reason why it cannot, or an empty string.
#pragma once

#include "support/TileShape.h"

namespace tw {

/// Its second face lies below the first in memory, but beside it in the registers.
inline constexpr TileShape kTallTile = {kTileSide, kFaceSide};

/// `right` is the tile as it lies in memory, also if it is used `transposed`.
std::string whyNotMultiplied(TileShape left, TileShape right, bool transposed);
constexpr TileShape productOf(TileShape left, TileShape right, bool transposed) {
  return {left.height, transposed ? right.height : right.width};
}

std::string whyNotTransposed(TileShape tile);
/// For a row or a column that is repeated on its own, and not as an operand of the FPU.
std::string whyNotBroadcast(TileShape tile);
std::string whyNotPacked(TileShape tile, DataFormat format);

} // namespace tw
