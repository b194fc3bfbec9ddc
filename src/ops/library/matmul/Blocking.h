// Chooses how a matmul is cut into blocks and dealt to teams of nodes (see kernels/arguments.h), by
// estimating the cycles of every choice that fits L1.
#pragma once

#include "support/Program.h"
#include "tensix/chip/Chip.h"

namespace tw::ops::matmul {

/// Sizes count tiles. What has an entry for each side has the rows' (and so A's) first.
struct Problem {
  uint32_t matrices;
  std::array<uint32_t, 2> extent;
  uint32_t depth;
  std::array<uint32_t, 2> operandTileBytes;
  uint32_t resultTileBytes;
  uint32_t biasTileBytes; ///< 0 without a bias.
  MathFidelity fidelity;
  uint32_t dstTiles; ///< The slots that can hold sums.
  Grid grid;
  uint64_t l1Bytes;
};

struct Blocking {
  std::array<uint32_t, 2> team = {1, 1};
  std::array<uint32_t, 2> block = {1, 1};
  std::array<uint32_t, 2> subblock = {1, 1};
  uint32_t blockDepth = 1;
  uint32_t jobs = 0;
  Grid teams;              ///< How many lie side by side, and one below the other.
  uint32_t readerSide = 0; ///< The operand that the reader feeds; the writer has the other.
};

/// How many blocks of each operand, and subblocks of the result, the circular buffers hold.
inline constexpr uint32_t kOperandBlocks = 2;
inline constexpr uint32_t kResultSubblocks = 4;

/// If nothing fits, the smallest choice, whose launch then reports the lack of L1.
Blocking chooseBlocking(const Problem& problem, const tensix::Chip& chip);

} // namespace tw::ops::matmul
