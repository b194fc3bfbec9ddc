// The pipes of an operation, with what each needs at run time. device/ttl/pipes.h has the protocol,
// and device/ttl/layout.h a map of the scratch memory that it uses.
#pragma once

#include "device/ttl/layout.h"
#include "ttl/ir/TTL.h"

namespace tw::ttl {

static_assert(ttlang::kFirstScratchSemaphore == kSemaphoresPerCore);

/// With more, their table and counters would crowd a processor's own memory, and lie in scratch.
inline constexpr size_t kMostLocalPipes = 40;

struct PipeGraph {
  std::vector<PipeSpec> pipes;
  uint32_t depth = 1;        ///< The most receives of one pipe that a node has outstanding.
  uint32_t semaphores = 0;   ///< One more than the highest that a pipe uses.
  uint32_t firstCounter = 0; ///< A word of scratch memory.
  uint32_t scratchWords = 0; ///< Before the tables.

  bool isLocal() const { return pipes.size() <= kMostLocalPipes; }
  /// What the tables of scratch memory begin with: the 1 that a multicast signals with, and the
  /// pipes unless they are local.
  llvm::SmallVector<int64_t> tables() const;

  /// Empty before PlanPipes.
  static PipeGraph of(mlir::ModuleOp module);
  /// Stores each pipe's part in its `ttl.pipe`, and the rest in the module.
  void attachTo(mlir::ModuleOp module) const;
};

} // namespace tw::ttl
