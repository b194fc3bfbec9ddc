// What the host and the kernels of a walk agree on. Both include this file.
#pragma once

#include <cstdint>

namespace walk {

/// Circular buffers. Operand i arrives in buffer i.
enum Buffer : uint8_t {
  kGuides = 8,         ///< From the reader, once.
  kStaged,             ///< From compute to itself, to be transposed.
  kUnfolded,           ///< From compute to the writer,
  kShifted,            ///< which hands it back several times, each moved up by some rows.
  kSpare,              ///< This and the next are the operation's own.
  kZeros = kSpare + 2, ///< From compute to itself, once; see rows.h.
  kResult = 16,
};

/// The tiles of `kGuides`. Each is int32, and only its first row or column is set.
enum Guide : uint8_t {
  kRealColumns, ///< A row: 1 where the last tile of a row of tiles is not padding.
  kRealRows,    ///< A column: the same for the last tile of a column.
  kFirstRow,    ///< A column: 1 and then zeros.
  kColumnIndex, ///< A row: 0 to 31.
  kGuideCount,
};

/// One round of folding a tile's rows: row r takes in rows r + stride, r + 2 * stride and so on.
struct Round {
  uint32_t copies;
  uint32_t stride;
};

inline constexpr Round kRounds[] = {{.copies = 4, .stride = 8}, {.copies = 8, .stride = 1}};
inline constexpr uint32_t kShiftedTiles = kRounds[0].copies + kRounds[1].copies;

/// The reader waits for this many tiles of each operand at a time.
inline constexpr uint32_t kBatch = 4;

/// Where one of the nearly equal parts of a line begins.
constexpr uint32_t startOfPart(uint32_t part, uint32_t parts, uint32_t length) {
  return part * (length / parts) + (part < length % parts ? part : length % parts);
}

enum class Fold : uint8_t { Sum, Product, Max, Min };

} // namespace walk
