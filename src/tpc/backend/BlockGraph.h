// The dependences between the instructions of one block, out of SSA form.
#pragma once

#include "tpc/backend/Machine.h"

namespace tw::tpc::mir {

struct BlockGraph {
  struct Edge {
    uint32_t to; ///< Always a later instruction.
    int latency;
  };
  struct Node {
    Issue issue;
    std::vector<Edge> successors;
    uint32_t predecessors = 0;
    int height = 0; ///< The longest chain of latencies from here to the end of the block.
  };
  std::vector<Node> nodes;

  BlockGraph(Machine& machine, const Function& function, const Block& block);
};

} // namespace tw::tpc::mir
