// What the loops of a guest's function are for, found before the lowering changes them.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

namespace tw::tensix {

/// Ends the name of a function that the lowering has replaced, and whose calls it has yet to lower.
inline constexpr llvm::StringLiteral kReplacedSuffix = ".guest";

struct GuestLoops {
  explicit GuestLoops(llvm::Function& function);

  /// The branches that go back, in loops of any shape.
  llvm::SmallSetVector<llvm::Instruction*, 8> latches;
  /// Those of loops that only look: each turn is like the last unless another processor acts, so
  /// the loop can sleep until one does. With each, the block that it goes back to.
  llvm::MapVector<llvm::Instruction*, llvm::BasicBlock*> spins;
  /// Loads that a loop repeats in order to see another processor's write. They synchronise, where
  /// any other load would race.
  llvm::DenseSet<const llvm::Instruction*> polls;
  /// For each outermost loop that calls nothing: a block that it exits to, and its latch.
  llvm::SmallVector<std::pair<llvm::BasicBlock*, llvm::Instruction*>> silentExits;
};

} // namespace tw::tensix
