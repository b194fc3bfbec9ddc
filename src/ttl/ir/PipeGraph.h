// The pipes of an operation, with what each needs at run time.
//
// A receiver posts by adding one word to a mailbox in the source's scratch memory: its block's
// address, and the semaphore on which it will wait. So a sender needs to know nothing of its
// receivers' buffers, and a node needs as many semaphores as it has receives outstanding, however
// many pipes end there. The receiver clears its semaphore before it posts, and the sender makes it
// 1 when the data has landed: by an increment, or for a multicast by a write.
#pragma once

#include "ttl/ir/TTL.h"

namespace tw::ttl {

/// Words that the NoC reads or changes lie 16 bytes apart, as Metalium's own semaphores do.
inline constexpr uint32_t kSignalWords = 4;
/// Scratch memory begins with a word for each data-movement kernel to send from. Then come the
/// semaphores that have no id, the mailboxes, and the counters of pipes if they are many.
inline constexpr uint32_t kStagingWords = 2 * kSignalWords;
/// With more, their table and counters would crowd a processor's own memory, and lie in scratch.
inline constexpr size_t kMostLocalPipes = 40;
inline constexpr uint32_t kCounterWords = 4; ///< For each pipe and data-movement kernel.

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
