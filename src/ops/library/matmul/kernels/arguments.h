// The runtime arguments of the matmul kernels, as the host and the kernels both see them.
//
// The nodes form teams, which are rectangles. A job is one matrix of the batch and one rectangle of
// blocks of its result, a block for each member of a team. Teams take jobs in turn. All sizes count
// tiles, and what has an entry for each side has the rows' (and so A's) first.
#pragma once

#include <cstdint>

namespace matmul_arguments {

/// A's buffer is 0 and B's is 1: the side that each spans.
inline constexpr uint32_t kBiasBuffer = 2;
inline constexpr uint32_t kSumsBuffer = 3;
inline constexpr uint32_t kResultBuffer = 4;
inline constexpr uint32_t kZerosBuffer = 5; ///< Only if the bias needs it; see walk/rows.h.

/// Each operand has two. Both only count up.
constexpr uint32_t readySemaphore(uint32_t side) { return 2 * side; }
constexpr uint32_t sentSemaphore(uint32_t side) { return 2 * side + 1; }

/// The common arguments, after the addresses. `batchRank` records of `BatchAxis` follow.
struct Plan {
  uint32_t extent[2];
  uint32_t block[2];
  uint32_t subblock[2]; ///< What DST holds at once.
  uint32_t team[2];
  uint32_t depth;
  uint32_t blockDepth;
  uint32_t lastDepthElements; ///< Of the last tile along K; the rest is padding.
  uint32_t jobs;
  uint32_t teams;
  uint32_t batchRank;
};

/// Innermost first. An operand's stride is 0 along an axis where it is broadcast.
struct BatchAxis {
  uint32_t extent;
  uint32_t stride[2];
};

/// A node's own arguments.
struct Member {
  uint32_t team;
  uint32_t place[2]; ///< Its row and column in the team.
};

/// A member's part of a job. At the result's edges it is cut short, perhaps to nothing.
struct Block {
  uint32_t matrix;
  uint32_t first[2];
  uint32_t size[2];

  Block(const Plan& plan, const Member& member, uint32_t job) : matrix(job) {
    for (uint32_t side = 2; side-- > 0;) {
      const uint32_t span = plan.block[side] * plan.team[side];
      const uint32_t count = (plan.extent[side] + span - 1) / span;
      first[side] = matrix % count * span + member.place[side] * plan.block[side];
      matrix /= count;
      const uint32_t rest = first[side] < plan.extent[side] ? plan.extent[side] - first[side] : 0;
      size[side] = rest < plan.block[side] ? rest : plan.block[side];
    }
  }

  bool isEmpty() const { return size[0] == 0 || size[1] == 0; }

  /// Calls `visit(row, column, rows, columns)`, in the order in which results are packed.
  template <typename Visit>
  void forEachSubblock(const Plan& plan, Visit visit) const {
    const auto cut = [&](uint32_t side, uint32_t at) {
      return size[side] - at < plan.subblock[side] ? size[side] - at : plan.subblock[side];
    };
    for (uint32_t row = 0; row < size[0]; row += plan.subblock[0])
      for (uint32_t column = 0; column < size[1]; column += plan.subblock[1])
        visit(row, column, cut(0, row), cut(1, column));
  }
};

} // namespace matmul_arguments
