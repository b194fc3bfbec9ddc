// The pipes of an operation, with what each needs at run time.
//
// A receiver posts by adding one word to a mailbox in the source's scratch memory: its block's
// address, and the semaphore on which it will wait. So a sender needs to know nothing of its
// receivers' buffers, and a node needs as many semaphores as it has receives outstanding, however
// many pipes end there.
#pragma once

#include "ttl/ir/TTL.h"

namespace tw::ttl {

/// Scratch memory begins with a word for each data-movement kernel to send from, 16 bytes apart.
/// Then come the semaphores that have no id, and then the mailboxes.
inline constexpr uint32_t kStagingWords = 8;

struct PipeGraph {
  std::vector<PipeSpec> pipes;
  uint32_t depth = 1;      ///< The most receives of one pipe that a node has outstanding.
  uint32_t semaphores = 0; ///< One more than the highest that a pipe uses.
  uint32_t scratchWords = 0;

  /// Empty before PlanPipes.
  static PipeGraph of(mlir::ModuleOp module);
  void attachTo(mlir::ModuleOp module) const;
};

} // namespace tw::ttl
