// What the host and the kernels of this family agree on. Both include this file.
//
// These operations look at single elements, so most of their work is scalar code on both
// data-movement processors of each node, the *workers*. The chosen axis is the last.
//
// A tiled tensor is reached in *strips*: the 16 columns of a face, in a *pair* of neighbouring
// rows. That is the least that every chip can read from DRAM into any place.
#pragma once

#include <cstdint>

namespace choosing {

/// The compile-time arguments that a worker's kernel can have of its own.
inline constexpr uint32_t kSettings = 8;
/// A run of elements that moves between a tensor and L1 begins at a multiple of this many.
inline constexpr uint32_t kGrain = 64;
/// The elements that a worker reads at a time, where it only passes through them.
inline constexpr uint32_t kChunk = 2048;

inline constexpr uint32_t kStripColumns = 16;
inline constexpr uint32_t kStripElements = 2 * kStripColumns;

/// The shape of a tiled tensor.
struct Tiled {
  uint32_t height;
  uint32_t width;

  constexpr uint32_t pairs() const { return (height + 1) / 2; }
  constexpr uint32_t tileRows() const { return (height + 31) / 32; }
  constexpr uint32_t tileColumns() const { return (width + 31) / 32; }
};

/// How an element's bits are ordered.
enum class Number : uint8_t { Float, Signed, Unsigned };

/// A worker takes the jobs `first`, `first + step` and so on, below `end`.
struct Jobs {
  uint32_t first;
  uint32_t step;
  uint32_t end;
};

/// A row is cut into *runs* of `span` elements. Each is sorted, and keeps its `most` first.
struct Runs {
  uint32_t width;
  uint32_t span;
  uint32_t most;
  uint32_t descending;
  uint32_t piece; ///< The most entries that one job makes.

  constexpr uint32_t count() const { return (width + span - 1) / span; }
  constexpr uint32_t elementsOf(uint32_t run) const {
    return run >= count() ? 0 : (width - run * span < span ? width - run * span : span);
  }
  constexpr uint32_t lengthOf(uint32_t run) const {
    return elementsOf(run) < most ? elementsOf(run) : most;
  }
  constexpr uint32_t pieces() const { return (lengthOf(0) + piece - 1) / piece; }
  /// The entries that a job gathers before it sorts them and drops all but `most`.
  constexpr uint32_t room() const {
    const uint32_t wanted = 2 * most < kGrain ? kGrain : 2 * most;
    return wanted < elementsOf(0) ? wanted : elementsOf(0);
  }
};

/// The SFPU sorts the 1,024 elements of a tile, which are one run or several shorter ones.
/// A run has 2^phases, and kernels are told how many phases it has beyond the least.
inline constexpr uint32_t kLeastPhases = 5;
inline constexpr uint32_t kMostPhases = 10;
/// A *group* is the 32 elements that a row has in one tile. The k best of a row lie in the k groups
/// whose own best are the best, so a long row is first cut down to those.
inline constexpr uint32_t kGroup = 32;

/// The circular buffers of kernels that use the SFPU. A worker adds its number to the first three.
enum Buffer : uint8_t { kOwn = 0, kRaw = 2, kSorted = 4, kKeys = 6 };

/// What becomes of a sorted tile.
enum class Finish : uint8_t {
  InPairs, ///< The SFPU sorts both rows of each pair, and makes strips of values and of indices.
  ByRow,   ///< The workers take the values and the indices of one row from its keys.
  Entries, ///< They make the entries that later stages merge.
};

/// A job is a run of as many pairs as fill a tile, in `sides` turns if it takes their rows apart.
struct TileSort {
  Runs runs; ///< Of the row, or of the groups that are chosen from it.
  Tiled input;
  uint32_t pairs;
  uint32_t sides;
};

/// A job finds the best of 16 groups in each of 32 rows: a column of faces of the result.
struct GroupSearch {
  Tiled input;

  constexpr uint32_t jobsInRow() const { return (input.tileColumns() + 15) / 16; }
  constexpr uint32_t firstOf(uint32_t job) const { return job % jobsInRow() * 16; }
  constexpr uint32_t countOf(uint32_t job) const {
    const uint32_t left = input.tileColumns() - firstOf(job);
    return left < 16 ? left : 16;
  }
  /// Which of its groups a job takes in this turn. Jobs begin at different ones, or else they would
  /// all want the same few banks at once.
  static constexpr uint32_t groupAt(uint32_t job, uint32_t count, uint32_t turn) {
    return count == 16 ? (turn + 2 * (job / 3)) % 16 : turn;
  }
};

/// A gather either holds a row of its input, or reads each element by itself.
enum class Task : uint8_t { GatherFromRow, GatherOneByOne, Scatter };

/// What a scatter does with an element that is already there.
enum class Meeting : uint8_t { Replace, Add, Multiply, Max, Min };

/// A job is a piece of a row of the result. The extents of the other axes
/// follow, from the last: for each, those of the result and of the other two tensors.
struct Indexing {
  uint32_t width; ///< Of the input.
  uint32_t indices;
  uint32_t piece;
  uint32_t pieces;
  uint32_t axes;
};

} // namespace choosing
