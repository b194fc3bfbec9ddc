// What the host and the kernels of this family agree on. Both include this file.
//
// These operations look at single elements, so they run as scalar code on both data-movement
// processors of each node, the *workers*. Their tensors are row-major, with the chosen axis last.
#pragma once

#include <cstdint>

namespace choosing {

/// A run of elements that moves between a tensor and L1 begins at a multiple of this many.
inline constexpr uint32_t kGrain = 64;
/// The elements that a worker reads at a time, where it only passes through them.
inline constexpr uint32_t kChunk = 2048;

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

/// A gather either holds a row of its input, or reads each element by itself.
enum class Task : uint8_t { GatherFromRow, GatherOneByOne, Scatter };

/// What a scatter does with an element that is already there.
enum class Meeting : uint8_t { Replace, Add, Multiply, Max, Min };

/// A job is a piece of a row of the result. The extents of the other axes follow, from the last:
/// for each, those of the result and of the other two tensors.
struct Indexing {
  uint32_t width; ///< Of the input.
  uint32_t indices;
  uint32_t piece;
  uint32_t pieces;
  uint32_t axes;
};

} // namespace choosing
