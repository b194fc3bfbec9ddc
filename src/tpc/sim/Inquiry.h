// What follows a run that has ended well: trials that settle its doubts, and that ask what another
// cut of the index space would do. docs/internals/tpc-checks.md explains the method.
#pragma once

#include "tpc/sim/Boxes.h"
#include "tpc/sim/Runner.h"

namespace tw::tpc::sim {

/// What the run's cores have noted.
struct Evidence {
  Footprint footprint;
  Doubts doubts{};
  uint64_t bundles = 0;
};

/// Memory for trials to store to, with the arguments moved there. It is made before the run, so
/// that it has the first contents of whatever the kernel may both load and store.
struct Sandbox {
  Sandbox(const Bound& arguments, const Regions& real);

  Bound bound;
  Regions regions;
  std::vector<std::unique_ptr<std::byte[]>> memory;
};

struct Inquiry {
  Blocks& blocks;
  const TensorUse& use;
  const RunOptions& options;
  const Cut& cut; ///< The run's.
  const Evidence& evidence;
  const Sandbox& sandbox;
  std::function<bool()> stops;

  bool isNeeded() const;
  /// Throws an error, and adds warnings. It needs a thread of the simulator's own.
  void hold(std::vector<Diagnostic>& warnings) const;
};

} // namespace tw::tpc::sim
