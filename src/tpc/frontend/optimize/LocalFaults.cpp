// When a local array becomes registers, LLVM takes a load of an element that was never written for
// any value that suits it, and drops an access past the array's end. The simulator would then see
// neither fault. So each goes through the optimiser behind a call, and comes out as an access to
// local memory. A kernel that has no such fault loses the calls as dead code.
#include "tpc/frontend/optimize/Steps.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace tw::tpc::frontend {
namespace {

using llvm::Value;

constexpr llvm::StringLiteral kUnwritten = "local.unwritten.", kStrayOffset = "local.offset";
/// A larger array stays in memory in all but odd cases.
constexpr uint64_t kMostElements = 64;

Value* opaque(Builder& builder, const std::string& name, llvm::Type* type, uint32_t number) {
  llvm::CallInst* call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type, builder.getInt32Ty()),
      builder.getInt32(number));
  llvm::Function* callee = call->getCalledFunction();
  callee->setDoesNotAccessMemory();
  callee->setDoesNotThrow();
  callee->setWillReturn();
  return call;
}

/// The place of the nearest instruction that computes with the value.
llvm::DebugLoc placeOfUse(const llvm::Instruction& value) {
  llvm::SetVector<const llvm::Instruction*> reached;
  reached.insert(&value);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const llvm::User* each : reached[next]->users()) {
      const auto* user = llvm::cast<llvm::Instruction>(each);
      if (!llvm::isa<llvm::PHINode>(user) && locate(user->getDebugLoc().get()).known())
        return user->getDebugLoc();
      reached.insert(user);
    }
  return {};
}

} // namespace

void markUnwrittenArrays(llvm::Function& function) {
  uint32_t number = 0;
  for (llvm::AllocaInst* array : instructionsOf<llvm::AllocaInst>(function)) {
    llvm::Type* element = array->getAllocatedType();
    uint64_t count = 1;
    for (; element->isArrayTy(); element = element->getArrayElementType())
      count *= element->getArrayNumElements();
    const bool isWhole = element->isVectorTy()
                             ? holdsVectors(element) && !isPredicateVector(element)
                             : element->isFloatTy() || element->isIntegerTy(32);
    if (!array->getAllocatedType()->isArrayTy() || !isWhole || count > kMostElements)
      continue;
    std::string name = kUnwritten.str();
    llvm::raw_string_ostream(name) << *element;
    llvm::SmallVector<llvm::Instruction*> starts;
    for (llvm::User* user : array->users())
      if (auto* marker = llvm::dyn_cast<llvm::IntrinsicInst>(user);
          marker && marker->getIntrinsicID() == llvm::Intrinsic::lifetime_start)
        starts.push_back(marker);
    if (starts.empty())
      starts.push_back(array);
    for (llvm::Instruction* start : starts) {
      Builder builder(*start->getNextNode());
      Value* unwritten = opaque(builder, name, element, number++);
      for (uint32_t index = 0; index < count; ++index)
        builder.CreateStore(unwritten, builder.CreateConstGEP1_32(element, array, index));
    }
  }
}

void hideStrayOffsets(llvm::Function& function) {
  const llvm::DataLayout& layout = function.getDataLayout();
  for (llvm::Instruction* access : instructionsOf(function)) {
    Value* pointer = llvm::getLoadStorePointerOperand(access);
    int64_t offset = 0;
    auto* array = pointer ? llvm::dyn_cast<llvm::AllocaInst>(
                                llvm::GetPointerBaseWithConstantOffset(pointer, offset, layout))
                          : nullptr;
    const auto size = array ? array->getAllocationSize(layout) : std::nullopt;
    if (!size || static_cast<uint64_t>(offset) < *size)
      continue;
    Builder builder(*access);
    access->replaceUsesOfWith(
        pointer,
        builder.CreatePtrAdd(array, opaque(builder, kStrayOffset.str(), builder.getInt32Ty(),
                                           static_cast<uint32_t>(offset))));
  }
}

void restoreLocalFaults(llvm::Function& function) {
  for (llvm::StoreInst* store : instructionsOf<llvm::StoreInst>(function))
    if (callsNamed(store->getValueOperand(), kUnwritten))
      store->eraseFromParent();
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(function)) {
    if (callsNamed(call, kStrayOffset)) {
      replace(*call, call->getArgOperand(0));
    } else if (callsNamed(call, kUnwritten) && call->use_empty()) {
      call->eraseFromParent();
    } else if (callsNamed(call, kUnwritten)) {
      Value* home = Builder(function.front().front()).CreateAlloca(call->getType());
      Builder builder(*call);
      builder.SetCurrentDebugLocation(placeOfUse(*call));
      replace(*call, builder.CreateLoad(call->getType(), home));
    }
  }
}

} // namespace tw::tpc::frontend
