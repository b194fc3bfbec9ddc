#include "tensix/jit/VectorLoops.h"

#include "tilewright/vector_abi.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace tw::tensix {
namespace {

using namespace llvm;

constexpr unsigned kMostUnrolledTurns = 17;

/// The blocks at which a turn of a loop that stays rolled begins, and those after its end.
SmallVector<BasicBlock*> bordersOf(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  AssumptionCache assumptions(function);
  const TargetLibraryInfoImpl libraries(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(libraries);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  SmallVector<BasicBlock*> borders;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    const unsigned turns = evolution.getSmallConstantTripCount(loop);
    if ((turns != 0 && turns <= kMostUnrolledTurns) ||
        none_of(loop->blocks(), [](BasicBlock* block) { return any_of(*block, isVectorCall); }))
      continue;
    borders.push_back(loop->getHeader());
    loop->getExitBlocks(borders);
  }
  return borders;
}

} // namespace

bool isVectorCall(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName().starts_with("tw.vector");
}

void markVectorLoops(Module& module) {
  SmallVector<BasicBlock*> borders;
  for (Function& function : module)
    if (any_of(instructions(function), isVectorCall))
      append_range(borders, bordersOf(function));
  IntegerType* word = Type::getInt32Ty(module.getContext());
  for (BasicBlock* block : borders)
    CallInst::Create(
        module.getOrInsertFunction("tw.vectorHint", Type::getVoidTy(module.getContext()), word),
        {ConstantInt::get(word, static_cast<uint32_t>(abi::CompilerHint::Border))}, "",
        block->getFirstInsertionPt());
}

} // namespace tw::tensix
