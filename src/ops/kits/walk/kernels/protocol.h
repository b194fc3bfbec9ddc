// What the host and the kernels of a walk agree on. Both include this file.
#pragma once

#include <cstdint>

namespace walk {

/// Circular buffers. Operand i arrives in buffer i.
enum Buffer : uint8_t {
  kGuides = 8, ///< From the reader, once.
  kZeros = 14, ///< From compute to itself, once; see rows.h.
  kResult = 16,
};

/// The tiles of `kGuides`. Each is int32, and only its first row or column is set.
enum Guide : uint8_t {
  kRealColumns, ///< A row: 1 where the last tile of a row of tiles is not padding.
  kRealRows,    ///< A column: the same for the last tile of a column.
  kColumnIndex, ///< A row: 0 to 31.
  kGuideCount,
};

/// What the reader brings of an operand's tiles: no more than a broadcast looks at.
enum class Part : uint8_t { Whole, FirstRow, LeftFaces };

/// The reader waits for this many tiles of each operand at a time.
inline constexpr uint32_t kBatch = 4;

} // namespace walk
