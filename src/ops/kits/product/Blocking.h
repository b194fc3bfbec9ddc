// Chooses the blocks of a product, where no program config has: those that fit L1 and, by an
// estimate of each choice's cycles, are fastest.
#pragma once

#include "ops/kits/product/Distribution.h"

namespace tw::ops::product {

/// Sizes count tiles.
struct Problem {
  uint32_t matrices;
  Pair extent;
  uint32_t depth;
  Pair operandTileBytes;
  uint32_t sumTileBytes;
  uint32_t resultTileBytes;
  uint32_t biasTileBytes; ///< 0 without a bias.
  MathFidelity fidelity;
  uint32_t dstTiles; ///< The slots that can hold sums.
  /// The sums are exact enough that it does not matter how many tiles DST sums at once.
  bool anySumDepth;
  uint64_t l1Bytes;
  // Only if A is made of windows.
  uint32_t windowRun = 0; ///< The elements that one read fetches.
  uint32_t pixelBytes = 0;
  uint32_t bandStep = 0; ///< A block's band has so many pixels for each window,
  uint32_t bandHalo = 0; ///< and so many more.
};

/// A team is a rectangle of nodes that share their operands. Teams take rectangles of the result in
/// turn, a block for each member.
struct Blocking {
  Pair team = {1, 1};
  Pair block = {1, 1};
  Pair subblock = {1, 1};
  uint32_t blockDepth = 1;
  uint32_t sumDepth = 1;
  uint32_t jobs = 0;
  Grid teams;              ///< How many lie side by side, and one below the other.
  uint32_t readerSide = 0; ///< The operand that is read over NoC 0.
};

/// How many blocks of each operand, and subblocks of the result, the circular buffers hold.
inline constexpr uint32_t kOperandBlocks = 2;
inline constexpr uint32_t kResultSubblocks = 4;

/// For `Scheme::Automatic`. If nothing fits, it is the smallest choice, whose launch then reports
/// the lack of L1.
Blocking chooseBlocking(const Problem& problem, const Distribution& distribution,
                        const tensix::Chip& chip);

/// For another scheme: fills in the block and the subblock, if they are zeros. Both divide what
/// they are cut from, and let the result be packed straight into shards.
Distribution withBlocks(const Problem& problem, Distribution distribution);

} // namespace tw::ops::product
