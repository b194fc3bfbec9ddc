// How a product is dealt to cores: the one form to which all of ttnn's program configs are brought.
// Sizes count tiles, and what has an entry for each side has the rows' (and so A's) first.
#pragma once

#include "ops/tensor/Tensor.h"

namespace tw::ops::product {

using Pair = std::array<uint32_t, 2>;

enum class Scheme : uint8_t {
  Automatic, ///< Whatever Blocking.h estimates to be fastest.
  Rectangle, ///< Rows of cores share A, and columns share B.
  SharedA,   ///< All cores share A, and each has columns of the result.
  SharedB,   ///< All cores share B, and each has rows of the result.
  Apart,     ///< Each core has whole rows or whole matrices, and reads all that it needs.
  DramBanks, ///< As SharedA, on the cores next to the banks that hold B.
};

struct Distribution {
  Scheme scheme = Scheme::Automatic;
  Grid grid;
  uint32_t sumDepth = 1; ///< The tiles of K that DST sums at once.
  Pair perCore = {};
  Pair block = {};          ///< Zeros ask for the largest that fits L1.
  Pair subblock = {};       ///< Zeros ask for the best.
  bool columnMajor = false; ///< Cores are counted down the grid's columns.
  bool fusesBatch = true;   ///< If B is one matrix, A's count as one tall one.
};

/// The shards in which each core keeps its own part of a result of `extent` tiles, in all its
/// matrices together.
ShardSpec shardsOf(const Distribution& distribution, Pair extent);

} // namespace tw::ops::product
