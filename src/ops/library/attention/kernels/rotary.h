// What the host and the kernels of rotary embeddings agree on. All include this file.
//
// A unit is a row of tiles of the input. Units that follow one another often have the same cosines
// and sines, which are then read once.
#pragma once

#include "paging.h"

namespace attention::rotary {

/// The first four are also the reader's tensors.
enum Buffer : uint8_t { kInput, kCosines, kSines, kMatrix, kTurned, kResult };

/// How an element finds the other of its pair.
enum class Turn : uint8_t {
  Tiles,  ///< It is half a row on, which is a whole number of tiles.
  Halves, ///< The same in a row of one tile, by a matrix that the reader makes.
  Matrix, ///< By the caller's matrix, within each tile.
};

/// The common arguments, after the addresses.
struct Plan {
  uint32_t matrices;
  uint32_t heads;       ///< The extent of the input's third axis from the end.
  uint32_t rows;        ///< In elements.
  uint32_t width;       ///< In tiles.
  uint32_t tableRows;   ///< In elements.
  uint32_t batchStride; ///< In the tables' rows of tiles, as are the next two.
  uint32_t headStride;
  uint32_t firstTableRow;
  uint32_t spreadRow;     ///< The row of a table's tile that serves all rows, or `kNone`.
  uint32_t clearsPadding; ///< For a result whose shape takes the padding in.

  constexpr uint32_t rowTileOf(uint32_t unit) const { return unit / matrices; }
  constexpr uint32_t inputRowOf(uint32_t unit) const {
    return unit % matrices * tilesFor(rows) + rowTileOf(unit);
  }
  constexpr uint32_t tableRowOf(uint32_t unit) const {
    return firstTableRow + unit % matrices / heads * batchStride + unit % heads * headStride +
           (spreadRow == kNone ? rowTileOf(unit) : 0);
  }
};

} // namespace attention::rotary
