// The runtime arguments of the gather kernels, as the host and the kernels both see them.
//
// The common arguments begin with a `Walk`. Other records are found by the index of their first
// word. A node's own arguments are its first unit and the one after its last.
// Every word that a kernel loads delays its first transfer, so the records are packed.
#pragma once

#include <cstdint>

namespace gather_arguments {

inline constexpr uint32_t kReadBuffer = 0;
inline constexpr uint32_t kConvertedBuffer = 1;
inline constexpr uint32_t kStagingBuffer = 2;
inline constexpr uint32_t kWriterStagingBuffer = 3;
inline constexpr uint32_t kTilizedBuffer = 4; ///< On the way from rows to transposed tiles.

inline constexpr uint32_t kStagingBytes = 16384;
inline constexpr uint32_t kMostUnitRows = 32;

/// The output is a stack of matrices, each cut into bands of rows and each band into units. A unit
/// is what passes from the reader to the writer at once. All sizes count elements.
struct Walk {
  uint32_t height;
  uint32_t width;
  uint32_t fill; ///< The bits of padding, and of whatever no piece covers.
  uint16_t unitColumns;
  uint8_t unitRows;
  uint8_t pagesPerUnit; ///< In the circular buffers.
  uint16_t firstPiece;
  uint16_t tensor; ///< The `Place` of the writer's output; of the reader's indices, or 0.
  uint16_t pieces;
  uint8_t elementBits; ///< In this kernel's buffer; of a block float, without the exponent.
  uint8_t buffer;
  bool isBlockFloat;
  bool hasGaps;    ///< The pieces leave some elements uncovered.
  bool padsTiles;  ///< This kernel's units become tiles, or are tiles, whose padding gets `fill`.
  bool transposes; ///< Tiles are transposed after they are read.
};

/// It stands just before the `Place` of the indices.
struct Indices {
  uint32_t perRow;
  uint32_t bytes;
  uint32_t areFloats;
  uint32_t limit;
};

/// How one coordinate of the output moves through a source. It counts cells, which are tiles for
/// whatever moves tiles whole, and otherwise elements.
struct Axis {
  uint32_t extent;
  uint32_t stride;
  uint32_t begin; ///< The piece covers the coordinates from here up to `end`.
  uint32_t end;
  uint32_t divisor;
  uint32_t shift;
  uint32_t period;
  float ratio; ///< If not 0, it takes the place of 1 / divisor.

  /// Each coordinate takes the next cell.
  static Axis plain(uint32_t extent, uint32_t stride) {
    return {extent, stride, 0, extent, 1, 0, extent, 0};
  }

  /// The steps of `stride` that lead to the source of a coordinate.
  uint32_t steps(uint32_t coordinate) const {
    uint32_t count = coordinate - begin;
    if (ratio != 0) {
      count = static_cast<uint32_t>(static_cast<float>(count) * ratio);
      return count < period ? count : period - 1;
    }
    if (divisor != 1)
      count /= divisor;
    if (count >= period)
      count %= period;
    return count < period - shift ? count + shift : count - (period - shift);
  }
};

/// A box of the output that comes from one source. Its `rank` axes follow it, outermost first.
struct Piece {
  uint16_t tensor;
  uint8_t rank;
  uint8_t plainAxes; ///< A bit for each of the innermost axes of which two words say all.
  uint32_t rowCells; ///< The cells in a row of the source, as it is stored.
  uint32_t origin;
  uint32_t matrixRows; ///< If rows of padding lie between the source's matrices, and otherwise 0.
};

/// Where a tensor's pages are. For shards, a `Dealing` follows it, then `rank` axes, innermost
/// first, and then the banks, two to a word.
struct Place {
  uint32_t address;
  uint32_t pageStride;
  uint32_t pageColumns;
  uint32_t pagesPerRow;
  uint16_t inDram;
  uint16_t rank; ///< 0 if it is interleaved.
};

struct Dealing {
  uint32_t banks;
  uint32_t shardRun; ///< The shards that a bank takes before the next has its turn.
  uint32_t pagesPerShard;
};

/// In pages.
struct ShardAxis {
  uint32_t extent;
  uint32_t size;
  uint32_t shardStride;
  uint32_t pageStride;
};

} // namespace gather_arguments
