// The runtime arguments of the product's kernels, as the host and the kernels both see them.
//
// A node makes its part of the result one block at a time, and each block is a job. All sizes count
// tiles, and what has an entry for each side has the rows' (and so A's) first.
#pragma once

#include <cstdint>

namespace product_arguments {

/// A's buffer is 0 and B's is 1: the side that each spans.
inline constexpr uint32_t kBiasBuffer = 2;
inline constexpr uint32_t kSumsBuffer = 3;
inline constexpr uint32_t kResultBuffer = 4;
/// Only in a convolution: A's blocks before they are tilized, a part of the image, and pixels
/// on their way there.
inline constexpr uint32_t kRowsBuffer = 5;
inline constexpr uint32_t kBandBuffer = 6;
inline constexpr uint32_t kStripesBuffer = 7;

/// Each operand has two. Both only count up.
constexpr uint32_t readySemaphore(uint32_t side) { return 2 * side; }
constexpr uint32_t sentSemaphore(uint32_t side) { return 2 * side + 1; }

constexpr uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }
/// As much of `size` as lies between `first` and `end`.
constexpr uint32_t clipped(uint32_t size, uint32_t first, uint32_t end) {
  return first < end ? least(size, end - first) : 0;
}

/// The common arguments, after the addresses. `batchRank` records of `BatchAxis` follow, or else
/// the `Windows` of a convolution.
struct Plan {
  uint32_t extent[2];
  uint32_t block[2];
  uint32_t subblock[2]; ///< What DST holds at once.
  uint32_t rounds[2];   ///< A node's blocks in one matrix.
  uint32_t stride[2];   ///< From one of those to the next.
  uint32_t jobStep;
  uint32_t depth;
  uint32_t blockDepth;        ///< Of the operands' blocks.
  uint32_t sumDepth;          ///< What DST sums at once. It divides `blockDepth`.
  uint32_t lastDepthElements; ///< Of the last tile along K; the rest is padding.
  uint32_t accumulates;       ///< The packer adds to the sums. Otherwise DST loads them each time.
  uint32_t sumsLieInResult;   ///< The two buffers share their memory.
  uint32_t inPlace[3];        ///< The buffer of A, of B, or of the result is the node's shard.
  uint32_t sendsShards;       ///< Each block of A lies in one piece in the shard of its sender.
  uint32_t batchRank;

  /// A subblock takes as many pages as a whole one, even if it is cut short.
  uint32_t subblockPages() const { return subblock[0] * subblock[1]; }
  uint32_t blockPages() const {
    return subblockPages() * ((block[0] + subblock[0] - 1) / subblock[0]) *
           ((block[1] + subblock[1] - 1) / subblock[1]);
  }
};

/// Innermost first. An operand's stride is 0 along an axis where it is broadcast.
struct BatchAxis {
  uint32_t extent;
  uint32_t stride[2];
};

/// Sizes count pixels, with the height first. A pixel is a page of the image.
struct Windows {
  uint32_t image[2];
  uint32_t before[2]; ///< The padding above and to the left.
  uint32_t padded[2];
  uint32_t kernel[2];
  uint32_t stride[2];
  uint32_t dilation[2];
  uint32_t result[2];
  uint32_t pixels;     ///< Of the result, in all its images.
  uint32_t replicates; ///< The padding repeats the nearest pixel, and is not zero.
  uint32_t tapBytes;
  uint32_t pitch;        ///< The bytes from one pixel of the band to the next.
  uint32_t shardPixels;  ///< If the image has height shards, one read fetches up to so many.
  uint32_t bandPixels;   ///< 0 if L1 has no room for a band.
  uint32_t stripePixels; ///< If not 0, one read fetches so many from a bank of DRAM. See stripes.h.

  /// Where a window begins, with the pixels of all padded images counted in a row.
  uint32_t cornerOf(uint32_t pixel) const {
    const uint32_t row = pixel / result[1];
    return (row / result[0] * padded[0] + row % result[0] * stride[0]) * padded[1] +
           pixel % result[1] * stride[1];
  }
  /// From there to its end.
  uint32_t reach() const {
    return (kernel[0] - 1) * dilation[0] * padded[1] + (kernel[1] - 1) * dilation[1] + 1;
  }
};

/// A node's own arguments. The feeders have a `Line` after them.
struct Member {
  uint32_t firstJob;
  uint32_t endJob;
  uint32_t origin[2]; ///< Of its first block in a matrix.
  uint32_t end[2];    ///< Its blocks are cut short there.
};

/// The rectangle of nodes that need the same blocks of an operand. One of them reads and
/// multicasts them, or else its nodes take turns, each with `turnDepth` tiles of K.
struct Line {
  uint32_t corner[2]; ///< x and y, as is the size.
  uint32_t size[2];
  uint32_t turnDepth;   ///< 0 without turns.
  uint32_t turnsAcross; ///< The senders in each row of the rectangle.
  uint32_t firstTurn;   ///< Without turns, the node that sends, counted along the rows.
  uint32_t linked;      ///< A block's packets and its signal share one reservation of their path.
};

/// At the result's edges it is cut short, perhaps to nothing.
struct Block {
  uint32_t matrix;
  uint32_t first[2];
  uint32_t size[2];

  Block(const Plan& plan, const Member& member, uint32_t job) : matrix(job) {
    for (uint32_t side = 2; side-- > 0;) {
      first[side] = matrix % plan.rounds[side] * plan.stride[side] + member.origin[side];
      matrix /= plan.rounds[side];
      size[side] = clipped(plan.block[side], first[side], member.end[side]);
    }
  }

  bool isEmpty() const { return size[0] == 0 || size[1] == 0; }

  /// Calls `visit(row, column, rows, columns)`, in the order in which results are packed. A
  /// subblock beyond the edge has no rows.
  template <typename Visit>
  void forEachSubblock(const Plan& plan, Visit visit) const {
    for (uint32_t row = 0; row < plan.block[0]; row += plan.subblock[0])
      for (uint32_t column = 0; column < plan.block[1]; column += plan.subblock[1]) {
        const uint32_t columns = clipped(plan.subblock[1], column, size[1]);
        visit(row, column, columns == 0 ? 0 : clipped(plan.subblock[0], row, size[0]), columns);
      }
  }
};

} // namespace product_arguments
