// Runs an instance, doing for it what a card's runtime does before a kernel starts.
#pragma once

#include "tpc/glue/Instance.h"
#include "tpc/sim/Kernel.h"

namespace tw::tpc::glue {

struct Node {
  Instance instance;
  std::shared_ptr<sim::Kernel> kernel;
  std::vector<sim::Array> arrays; ///< The inputs, the outputs and the auxiliary tensors.
  std::vector<std::vector<std::byte>> storage; ///< Of those arrays that are not the caller's.

  /// The instance gives the index space and the access patterns, and the arrays their names.
  sim::Run run(sim::RunOptions options) const;
};

/// Copies elements between arrays of one shape and width.
void copyElements(const sim::Array& from, const sim::Array& to);

} // namespace tw::tpc::glue
