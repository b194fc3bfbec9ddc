// What the host and the kernel of a normalisation agree on. Both include this file.
#pragma once

#include <cstdint>

namespace normalization {

enum class Normalization : uint8_t { Softmax, Layer, RootMeanSquare };

/// Circular buffers from compute to itself, counted from `walk::kSpare`.
inline constexpr uint32_t kCentreOffset = 0; ///< What a line is shifted by,
inline constexpr uint32_t kScaleOffset = 1;  ///< and what it is then multiplied by.

} // namespace normalization
