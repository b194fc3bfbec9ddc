#include "tensix/jit/AccessModes.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace tw::tensix {
namespace {

using namespace llvm;

/// Whether the user only moves or masks the bits of that operand.
bool rearranges(const Use& use) {
  const auto* user = cast<Instruction>(use.getUser());
  if (const auto* call = dyn_cast<IntrinsicInst>(user))
    return is_contained({Intrinsic::bswap, Intrinsic::fshl, Intrinsic::fshr},
                        call->getIntrinsicID());
  return isa<TruncInst, ZExtInst, SExtInst, BitCastInst, PHINode, FreezeInst>(user) ||
         user->isBitwiseLogicOp() || (user->isShift() && use.getOperandNo() == 0) ||
         (isa<SelectInst>(user) && use.getOperandNo() != 0);
}

bool isStoredValue(const Use& use) {
  return isa<StoreInst>(use.getUser()) && use.getOperandNo() != StoreInst::getPointerOperandIndex();
}

bool goesOnlyToStores(const LoadInst& load) {
  SmallSetVector<const Value*, 8> values;
  values.insert(&load);
  for (size_t next = 0; next < values.size(); ++next) {
    for (const Use& use : values[next]->uses()) {
      if (rearranges(use))
        values.insert(use.getUser());
      else if (!isStoredValue(use))
        return false;
    }
  }
  return true;
}

/// The store elsewhere that is the next access after the load, and the only taker of its value.
const StoreInst* storeOfCopy(const LoadInst& load) {
  const Instruction* value = &load;
  for (const Instruction* next = load.getNextNode(); next && value->hasOneUse();
       next = next->getNextNode()) {
    const Use& use = *value->use_begin();
    if (use.getUser() != next) {
      if (next->mayReadOrWriteMemory())
        return nullptr;
    } else if (const auto* store = dyn_cast<StoreInst>(next)) {
      return store->getPointerOperand() != load.getPointerOperand() ? store : nullptr;
    } else if (next->isCast() || (next->isBinaryOp() && isa<Constant>(next->getOperand(1)))) {
      value = next;
    } else {
      return nullptr;
    }
  }
  return nullptr;
}

} // namespace

DenseMap<const Instruction*, abi::AccessMode> accessModesOf(Function& function,
                                                            const GuestLoops& loops) {
  DenseMap<const Instruction*, abi::AccessMode> modes;
  for (const Instruction& access : instructions(function)) {
    const auto* load = dyn_cast<LoadInst>(&access);
    if (!load) {
      if (isa<StoreInst>(access))
        modes.try_emplace(&access, abi::Stores);
    } else if (loops.polls.contains(load)) {
      modes[load] = abi::Polls;
    } else if (!goesOnlyToStores(*load)) {
      modes[load] = abi::Loads;
    } else if (const StoreInst* store = storeOfCopy(*load)) {
      modes[load] = abi::LoadsToCopy;
      modes[store] = abi::StoresCopy;
    } else {
      modes[load] = abi::LoadsToMerge;
    }
  }
  return modes;
}

} // namespace tw::tensix
