// The pipes of an operation, with what each needs at run time. device/ttl/pipes.h has the protocol,
// and device/ttl/layout.h a map of the scratch memory that it uses.
#pragma once

#include "device/ttl/layout.h"
#include "ttl/ir/TTL.h"

namespace tw::ttl {

static_assert(ttlang::kFirstScratchSemaphore == kSemaphoresPerCore);

/// With more, their table and counters would crowd a processor's own memory, and lie in scratch.
inline constexpr size_t kMostLocalPipes = 40;

namespace attr {
/// On a module that runs on a mesh as a whole; see `MeshSpec`.
inline constexpr llvm::StringLiteral kMeshShape = "ttl.mesh_shape";
inline constexpr llvm::StringLiteral kMeshChips = "ttl.mesh_chips";
/// On a receive: its pipe's position among those of its net that end at the node, if it is known.
inline constexpr llvm::StringLiteral kRank = "ttl.rank";
/// A net's receives may all be posted when the kernel begins. `kAhead` marks the op that does so,
/// with the most posts that it makes for one pipe. `kPosted` marks the program's own receives,
/// which then only count. Each end has one semaphore, from the op's on, which counts its arrivals.
inline constexpr llvm::StringLiteral kAhead = "ttl.ahead";
inline constexpr llvm::StringLiteral kPosted = "ttl.posted";
} // namespace attr

/// What a post can offer. A send's `targets` are a list of these.
struct Target {
  uint32_t number = 0;            ///< 0 stands for any block.
  mlir::FlatSymbolRefAttr tensor; ///< Otherwise, a slice of this, of that size.
  llvm::ArrayRef<int64_t> extents;

  static Target from(mlir::Attribute stored);
  mlir::Attribute store(mlir::MLIRContext* context) const;
};

struct PipeGraph {
  std::vector<PipeSpec> pipes;
  MeshSpec mesh;
  uint32_t depth = 1;        ///< The most receives of one pipe that a node has outstanding.
  uint32_t semaphores = 0;   ///< One more than the highest that a pipe uses.
  uint32_t firstCounter = 0; ///< A word of scratch memory, as are the next two.
  uint32_t firstTurn = 0;
  uint32_t firstTicket = 0;
  uint32_t scratchWords = 0; ///< Before the tables.

  bool isLocal() const { return pipes.size() <= kMostLocalPipes; }
  /// What the tables of scratch memory begin with: the 1 that a multicast signals with, and the
  /// pipes unless they are local.
  llvm::SmallVector<int64_t> tables() const;

  /// What the module declares, before PlanPipes has added to it.
  static PipeGraph declaredBy(mlir::ModuleOp module);
  /// Without pipes before PlanPipes.
  static PipeGraph of(mlir::ModuleOp module);
  /// Stores each pipe's part in its `ttl.pipe` or `ttl.mesh_net`, and the rest in the module.
  void attachTo(mlir::ModuleOp module) const;
};

} // namespace tw::ttl
