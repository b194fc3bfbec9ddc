// From tiles of one size to tiles of another.
#pragma once

#include "ops/Operation.h"

namespace tw::ops {

/// The traits of an operation that takes any tensor at all.
inline constexpr OperationTraits kTakesAnyTiles = {.takesEmptyTensors = true,
                                                   .takesSmallTiles = true};

/// The same elements, bit for bit. It is `input` itself if that is row-major or has such tiles, and
/// otherwise lies in DRAM by default.
Tensor retile(const Tensor& input, TileShape tile, const Output& output = {});

/// For a parameter that takes a ttnn.Tile or None.
std::optional<TileShape> tileOf(std::string_view argument, const Value& value);

/// Whether the library's kernels can compute on such tiles as they are. They cannot pack small
/// block floats, and DRAM can be read only to aligned places of a buffer.
constexpr bool suitsKernels(TileShape tile, DataFormat format) {
  constexpr uint32_t kStrictestAlignment = 64;
  return tile.isFull() || (!isBlockFloat(format) && tile.bytes(format) % kStrictestAlignment == 0);
}

} // namespace tw::ops
