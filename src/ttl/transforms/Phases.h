// The phases of a program with barriers, and the ones in which each buffer needs its memory.
//
// Phase 0 begins with the launch, and phase n at the barrier with that id. Loops and branches make
// a graph of them. A node's three kernels pass the same barriers, so it has only the edges that all
// three have. Each edge carries what the kernels together push and pop on the way. From that
// follows where a buffer is known to be empty, and there its memory may change hands.
#pragma once

#include "ttl/ir/Barriers.h"

#include <map>
#include <set>

namespace tw::ttl {

using Phase = uint64_t;
using PhaseSet = std::set<Phase>;

/// The life of one buffer.
struct Tenure {
  BufferOp buffer;
  PhaseSet resident;  ///< It has its memory and its index throughout these.
  PhaseSet installed; ///< It may not have had them before these.
  PhaseSet emptied;   ///< It may have been resident before these, and loses its pages.
  /// The pages that have been pushed and not popped at a barrier, where all paths agree on that.
  std::map<Phase, int64_t> pages;
};

class Phases {
public:
  /// Follows the last phase.
  static constexpr Phase kEnd = UINT64_MAX;

  /// Each of the module's kernels must have each barrier.
  explicit Phases(mlir::ModuleOp module);

  /// One op for each id.
  const std::map<Phase, BarrierOp>& barriers() const { return declared; }
  /// Those that the kernels can come to together.
  const PhaseSet& reachable() const { return reached; }

  /// Of a buffer with storage of its own, and those that share it.
  Tenure tenureOf(BufferOp buffer) const;

private:
  using Edge = std::pair<Phase, Phase>;

  PhaseSet after(const PhaseSet& phases) const;

  mlir::ModuleOp module;
  std::map<Phase, BarrierOp> declared;
  llvm::DenseSet<mlir::Operation*> holders; ///< The barriers, and the ops that they are in.
  std::set<Edge> edges;
  PhaseSet reached;
};

} // namespace tw::ttl
