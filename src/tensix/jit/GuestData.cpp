#include "tensix/jit/GuestData.h"

#include "support/Text.h"
#include "tensix/jit/KernelImage.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <cstring>

namespace tw::tensix {
namespace {

using namespace llvm;

Constant* guestPointer(LLVMContext& context, uint32_t address) {
  return ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt32Ty(context), address),
                                   PointerType::getUnqual(context));
}

void writeConstant(Constant* value, const DataLayout& layout, std::byte* to) {
  if (value->isNullValue() || isa<UndefValue>(value))
    return;
  if (auto* data = dyn_cast<ConstantDataSequential>(value)) {
    std::memcpy(to, data->getRawDataValues().data(), data->getRawDataValues().size());
    return;
  }
  if (isa<ConstantAggregate>(value)) {
    auto* record = dyn_cast<StructType>(value->getType());
    for (unsigned i = 0; i < value->getNumOperands(); ++i) {
      Constant* element = value->getAggregateElement(i);
      writeConstant(element, layout,
                    to + (record ? layout.getStructLayout(record)->getElementOffset(i)
                                 : layout.getTypeAllocSize(element->getType()) * i));
    }
    return;
  }
  if (value->getType()->isPointerTy())
    value = ConstantExpr::getPtrToInt(value, layout.getIntPtrType(value->getType()));
  value = ConstantFoldConstant(value, layout);
  APInt bits;
  if (auto* integer = dyn_cast<ConstantInt>(value))
    bits = integer->getValue();
  else if (auto* real = dyn_cast<ConstantFP>(value))
    bits = real->getValueAPF().bitcastToAPInt();
  else
    throw tw::Error(ErrorKind::Runtime, "the initial value of a kernel's static is not supported");
  std::memcpy(to, bits.getRawData(), layout.getTypeStoreSize(value->getType()));
}

/// Removes LLVM's own lists, and returns the constructors that one of them names.
std::vector<Function*> takeConstructors(Module& module) {
  std::vector<Function*> constructors;
  for (GlobalVariable& global : make_early_inc_range(module.globals())) {
    if (!global.getName().starts_with("llvm."))
      continue;
    if (global.getName() == "llvm.global_ctors")
      for (const Use& entry : global.getInitializer()->operands())
        constructors.push_back(cast<Function>(cast<Constant>(entry)->getOperand(1)));
    global.eraseFromParent();
  }
  return constructors;
}

bool isDirectCall(const Use& use) {
  const auto* call = dyn_cast<CallBase>(use.getUser());
  return call && call->isCallee(&use) &&
         call->getFunctionType() == cast<Function>(use.get())->getFunctionType();
}

} // namespace

GuestData placeGlobals(Module& module) {
  GuestData data = {.constructors = takeConstructors(module)};
  const DataLayout& layout = module.getDataLayout();
  for (GlobalAlias& alias : make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }

  for (Function& function : module) {
    function.removeDeadConstantUsers();
    if (all_of(function.uses(), isDirectCall))
      continue;
    function.replaceUsesWithIf(
        guestPointer(module.getContext(), guest::kFunctionBase + data.addressed.size()),
        [](Use& use) { return !isDirectCall(use); });
    data.addressed.push_back(&function);
  }

  std::vector<uint64_t> offsets;
  uint64_t size = 0;
  for (GlobalVariable& global : module.globals()) {
    if (global.isDeclaration())
      throw tw::Error(ErrorKind::Runtime, concat("a kernel uses '", demangle(global.getName()),
                                                 "', which is not defined"));
    offsets.push_back(alignTo(size, layout.getPreferredAlign(&global)));
    size = offsets.back() + layout.getTypeAllocSize(global.getValueType());
    if (size > guest::kLocalBytes / 2)
      throw tw::Error(ErrorKind::Runtime, concat("a kernel's statics take more than ",
                                                 guest::kLocalBytes / 2, " bytes"));
    global.replaceAllUsesWith(
        guestPointer(module.getContext(), guest::kLocalBase + offsets.back()));
  }

  data.statics.resize(size);
  for (const uint64_t offset : offsets) {
    GlobalVariable& global = *module.global_begin();
    writeConstant(global.getInitializer(), layout, data.statics.data() + offset);
    global.eraseFromParent();
  }

  // Constant address arithmetic must be done now, while pointers still have 32 bits.
  for (Function& function : module)
    for (BasicBlock& block : function)
      for (Instruction& instruction : block)
        for (Use& operand : instruction.operands())
          if (auto* constant = dyn_cast<ConstantExpr>(operand))
            operand.set(ConstantFoldConstant(constant, layout));
  return data;
}

} // namespace tw::tensix
