// From a distribution to what each node does: its jobs, and with whom it shares its operands.
#pragma once

#include "ops/kits/product/Blocking.h"
#include "ops/kits/product/kernels/arguments.h"

namespace tw::ops::product {

struct Schedule {
  struct Node {
    product_arguments::Member member;
    std::array<product_arguments::Line, 2> lines;
  };

  product_arguments::Plan plan; ///< With its extents, blocks, rounds and depths.
  Grid grid;
  std::vector<Node> nodes; ///< With x fastest.
  uint32_t readerSide = 1; ///< The operand that is read over NoC 0.
  uint32_t writerSide = 1; ///< The one whose feeder writes the result.
  uint32_t resultPages;    ///< Of its circular buffer, unless that is a shard.
  /// These feed each operand over the other's NoC, so that results leave on both.
  std::optional<NodeRange> swapped;
};

/// `operands` are where A and B lie. Refuses a distribution that needs more cores than its grid
/// has.
Schedule scheduleOf(const Problem& problem, const Distribution& distribution,
                    const std::array<MemoryConfig, 2>& operands, const tensix::Chip& chip);

/// Whether each node finds the blocks of A (0), B (1) or the result (2) in its own shard of
/// `tensor`, one after the other and laid out as its circular buffer has them.
bool liesInPlace(const Schedule& schedule, uint32_t which, const Tensor& tensor);

/// Whether each block of A lies in one piece in the shard of the node that multicasts it.
bool sendsFromShards(const Schedule& schedule, const Tensor& a);

} // namespace tw::ops::product
