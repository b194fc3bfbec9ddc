// The steps that Optimize.cpp puts in order. Each works on the entry function.
#pragma once

#include "tpc/frontend/optimize/Optimize.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

namespace tw::tpc::frontend {

/// Builds before an instruction, with its source location.
struct Builder : llvm::IRBuilder<llvm::InstSimplifyFolder> {
  explicit Builder(llvm::Instruction& before)
      : IRBuilder(before.getContext(), llvm::InstSimplifyFolder(before.getDataLayout())) {
    SetInsertPoint(&before);
  }

  /// Builds a normalised call of an intrinsic. `leading` gives the first arguments, member by
  /// member, and the rest take their defaults.
  llvm::CallInst* intrinsic(const llvm::Twine& name, llvm::ArrayRef<llvm::Value*> leading);
  llvm::Type* memberType(const CType& type, unsigned member);
};

/// Returns a snapshot of the instructions, which is safe to walk while the function changes.
template <class Sought = llvm::Instruction>
std::vector<Sought*> instructionsOf(llvm::Function& function) {
  std::vector<Sought*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (auto* sought = llvm::dyn_cast<Sought>(&instruction))
      found.push_back(sought);
  return found;
}

inline void replace(llvm::Instruction& old, llvm::Value* with) {
  if (!old.getType()->isVoidTy())
    old.replaceAllUsesWith(with);
  old.eraseFromParent();
}

/// There is no stack, so every call is inlined. Tensor parameters become their numbers.
void inlineCalls(Kernel& kernel);

/// Brings calls of intrinsics into the one form that Calls.cpp describes, and turns accesses
/// through global pointers into such calls.
void normalizeCalls(llvm::Function& function);
/// Marks what each intrinsic reads and writes.
void describeEffects(llvm::Function& function);
/// Replaces calls that have known arguments with LLVM's own operations, where it can. Returns
/// whether any changed.
bool foldCalls(llvm::Function& function);
/// Broadcasts become calls.
void hideBroadcasts(llvm::Function& function);

/// Casts from floats to integers become calls, which Casts.cpp explains.
void hideCasts(llvm::Function& function, bool roundingMayChange);
/// Folds those calls whose argument is a constant. Returns whether there were any.
bool truncateConstants(llvm::Function& function);
/// Turns them back into instructions, which now round. Nothing may simplify the function
/// afterwards.
void revealCasts(llvm::Function& function);

void expandPrintf(Kernel& kernel);

/// Takes each `int5` apart, so that its dimensions are ordinary scalars to every later pass.
void splitIndices(llvm::Function& function);

/// Local memory is not initialised when a kernel is loaded, so each variable at file scope becomes
/// a local of the entry function, initialised by stores. Constants are moved only with
/// `constantsToo`, because most loads from them fold away first.
void localizeVariables(llvm::Function& function, bool constantsToo);
void expandCopies(llvm::Function& function);
/// Scalar local memory is read and written by whole words.
void widenAccesses(llvm::Function& function);

// LocalFaults.cpp keeps faults of local arrays for the simulator to find.
void markUnwrittenArrays(llvm::Function& function);
void hideStrayOffsets(llvm::Function& function);
/// Undoes both, once no pass is left that would fold such a fault away.
void restoreLocalFaults(llvm::Function& function);

/// Loops must be in simplified and LCSSA form. True if any was unrolled.
bool unrollLoops(llvm::Function& function, llvm::FunctionAnalysisManager& analyses, Job& job);

/// Each of these emits the sequence that replaces one instruction, and returns its result.
llvm::Value* divideFloats(Builder& builder, llvm::Value* dividend, llvm::Value* divisor);
llvm::Value* divideIntegers(Builder& builder, Arch arch, llvm::Instruction::BinaryOps operation,
                            llvm::Value* dividend, llvm::Value* divisor);
llvm::Value* multiplyHigh(Builder& builder, llvm::Value* a, llvm::Value* b, bool isSigned);

using Values = llvm::SmallVector<llvm::Value*, 16>;

/// Each builds what a call with that `Lowering` stands for, and returns the members of its result.
Values perDimension(Builder& builder, const Intrinsic& row, const llvm::CallInst& call);
Values advancing(Builder& builder, const Intrinsic& row, const llvm::CallInst& call);

} // namespace tw::tpc::frontend
