// Writes the records of kernels/arguments.h.
#pragma once

#include "ops/kits/gather/Gather.h"
#include "ops/kits/gather/kernels/arguments.h"

namespace tw::ops::gathering {

namespace wire = gather_arguments;
using Words = std::vector<uint32_t>;

inline constexpr uint32_t kWalkWords = sizeof(wire::Walk) / sizeof(uint32_t);

inline uint32_t widthOf(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }
inline uint32_t heightOf(const Shape& shape) { return shape.size() < 2 ? 1 : shape.end()[-2]; }

/// Returns the index of its first word, which is the tensor's address.
uint32_t appendPlace(Words& arguments, const Tensor& tensor);

/// Restates a piece in the source's cells: its tiles, or its elements.
void appendPiece(Words& arguments, const Piece& piece, const Shape& result, const Tensor& source,
                 uint32_t place, bool inTiles);

} // namespace tw::ops::gathering
