#include "tensix/jit/GuestLoops.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace tw::tensix {
namespace {

using namespace llvm;

template <typename Predicate>
bool anyInstruction(const Loop& loop, Predicate predicate) {
  return any_of(loop.blocks(), [&](const BasicBlock* block) { return any_of(*block, predicate); });
}

bool isCall(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && !isa<IntrinsicInst>(call) && !call->isInlineAsm();
}

/// A host call whose result changes only when some processor acts.
bool onlyLooks(const Instruction& call) {
  constexpr StringRef kNames[] = {"tw.poll",
                                  "tw.cbCanReserve",
                                  "tw.cbHasFront",
                                  "tw.cbReadPointer",
                                  "tw.cbWritePointer",
                                  "tw.cbProperty",
                                  "tw.runtimeArgument",
                                  "tw.logicalCoordinate",
                                  "tw.semaphoreAddress"};
  StringRef name = cast<CallInst>(call).getCalledOperand()->getName();
  return name.consume_back(kReplacedSuffix) && is_contained(kNames, name);
}

bool hasEffect(const Instruction& instruction) {
  return isCall(instruction) ? !onlyLooks(instruction) : isa<StoreInst, MemIntrinsic>(instruction);
}

/// Whether each turn computes the same address, also where the optimiser cannot know it.
bool isFixed(const Value* address, const Loop& loop, uint32_t depth = 8) {
  if (loop.isLoopInvariant(address))
    return true;
  const auto* instruction = cast<Instruction>(address);
  if (depth == 0 || isa<PHINode, LoadInst>(instruction) || hasEffect(*instruction))
    return false;
  return all_of(instruction->operands(),
                [&](const Value* operand) { return isFixed(operand, loop, depth - 1); });
}

/// Whether the loop's end depends on the value.
bool decidesExit(const Loop& loop, const Value& value, SmallPtrSetImpl<const User*>& seen) {
  return any_of(value.users(), [&](const User* user) {
    const auto* instruction = cast<Instruction>(user);
    if (!loop.contains(instruction) || !seen.insert(user).second)
      return false;
    return instruction->isTerminator() ? loop.isLoopExiting(instruction->getParent())
                                       : decidesExit(loop, *user, seen);
  });
}

bool isPoll(const LoadInst& load, const Loop& loop, bool spins) {
  if (!load.isVolatile())
    return false;
  SmallPtrSet<const User*, 8> seen;
  return spins || (isFixed(load.getPointerOperand(), loop) && decidesExit(loop, load, seen));
}

} // namespace

GuestLoops::GuestLoops(Function& function) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> backEdges;
  FindFunctionBackedges(function, backEdges);
  for (const auto& [from, to] : backEdges)
    latches.insert(const_cast<Instruction*>(from->getTerminator()));

  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  DenseSet<const DILocation*> pollPlaces;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    BasicBlock* latch = loop->getLoopLatch();
    const bool isSpin = loop->getHeader()->phis().empty() && !anyInstruction(*loop, hasEffect);
    if (isSpin && latch)
      spins[latch->getTerminator()] = loop->getHeader();
    for (const BasicBlock* block : loop->blocks())
      for (const Instruction& instruction : *block)
        if (const auto* load = dyn_cast<LoadInst>(&instruction);
            load && load->getDebugLoc() && isPoll(*load, *loop, isSpin))
          pollPlaces.insert(load->getDebugLoc());

    const Loop* parent = loop->getParentLoop();
    BasicBlock* exit = loop->getUniqueExitBlock();
    if (latch && exit && !anyInstruction(*loop, isCall) &&
        (!parent || anyInstruction(*parent, isCall)))
      silentExits.emplace_back(exit, latch->getTerminator());
  }
  // By place, since the optimiser copies a loop's first test to before it.
  for (const Instruction& instruction : instructions(function))
    if (isa<LoadInst>(instruction) && pollPlaces.contains(instruction.getDebugLoc()))
      polls.insert(&instruction);
}

} // namespace tw::tensix
