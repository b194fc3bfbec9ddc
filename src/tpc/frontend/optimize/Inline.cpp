#include "tpc/frontend/optimize/Steps.h"

#include <fmt/format.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace tw::tpc::frontend {
namespace {

/// The limit counts Clang's IR, which has about five instructions for each that survives.
constexpr uint64_t kMostInstructions = 500'000;

llvm::Function* bodyCalledBy(const llvm::CallBase& call) {
  auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  return callee && !callee->isDeclaration() ? callee : nullptr;
}

/// Finds recursion and runaway growth before anything is inlined.
class Sizes {
public:
  uint64_t of(llvm::Function& function) {
    if (const auto known = sizes.find(&function); known != sizes.end())
      return known->second;
    open.insert(&function);
    uint64_t size = function.getInstructionCount();
    for (const llvm::CallBase* call : instructionsOf<llvm::CallBase>(function)) {
      llvm::Function* callee = bodyCalledBy(*call);
      if (!callee)
        continue;
      const std::string name = llvm::demangle(callee->getName());
      if (open.contains(callee))
        fail(locate(*call), fmt::format("recursive call of '{}'", name),
             "there is no stack, so every function is inlined: write it as a loop");
      if (call->getFunctionType() != callee->getFunctionType())
        fail(locate(*call), fmt::format("the call does not match the definition of '{}'", name));
      size += of(*callee);
      if (size > kMostInstructions)
        fail(locate(*call), fmt::format("with '{}' inlined, the kernel has more than {} operations",
                                        name, kMostInstructions));
    }
    if (size > kMostInstructions)
      fail(locate(function.front().front()),
           fmt::format("the function has more than {} operations", kMostInstructions));
    open.erase(&function);
    return sizes[&function] = size;
  }

private:
  llvm::DenseMap<const llvm::Function*, uint64_t> sizes;
  llvm::DenseSet<const llvm::Function*> open;
};

/// Calls the constructors of C++ variables whose initialiser is not constant.
void callConstructors(llvm::Function& entry) {
  llvm::GlobalVariable* list = entry.getParent()->getNamedGlobal("llvm.global_ctors");
  if (!list)
    return;
  Builder builder(*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (llvm::DISubprogram* scope = entry.getSubprogram())
    builder.SetCurrentDebugLocation(
        llvm::DILocation::get(entry.getContext(), scope->getLine(), 0, scope));
  for (const llvm::Value* row : list->getInitializer()->operands())
    builder.CreateCall(llvm::cast<llvm::Function>(llvm::cast<llvm::User>(row)->getOperand(1)));
  list->eraseFromParent();
}

} // namespace

void inlineCalls(Kernel& kernel) {
  llvm::Function& entry = *kernel.entry;
  if (entry.arg_size() != kernel.parameters.size())
    fail(kernel.location, "the entry function cannot return a structure");
  unsigned tensors = 0;
  for (auto [argument, parameter] : llvm::zip(entry.args(), kernel.parameters))
    if (parameter.type == Type::None)
      argument.replaceAllUsesWith(llvm::ConstantInt::get(argument.getType(), tensors++));
  callConstructors(entry);
  Sizes().of(entry);

  // From the last call to the first, so that splitting a block moves few instructions.
  std::vector<llvm::CallBase*> pending = instructionsOf<llvm::CallBase>(entry);
  while (!pending.empty()) {
    llvm::CallBase* call = pending.back();
    pending.pop_back();
    if (!bodyCalledBy(*call))
      continue;
    llvm::InlineFunctionInfo inlined;
    if (const llvm::InlineResult result =
            llvm::InlineFunction(*call, inlined, false, nullptr, false);
        !result.isSuccess())
      fail(locate(*call), fmt::format("the call cannot be inlined: {}", result.getFailureReason()));
    llvm::append_range(pending, inlined.InlinedCallSites);
  }
  for (llvm::Function& other : *kernel.module)
    if (&other != &entry && !other.isDeclaration())
      other.deleteBody();
  for (const char* name : {"llvm.used", "llvm.compiler.used"})
    if (llvm::GlobalVariable* list = kernel.module->getNamedGlobal(name))
      list->eraseFromParent();
}

} // namespace tw::tpc::frontend
