#include "tpc/frontend/Kernel.h"

#include "support/Resources.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace tw::tpc::frontend {
namespace {

llvm::StringRef calleeName(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

} // namespace

const Intrinsic* intrinsicOf(const llvm::Value* value) {
  llvm::StringRef name = calleeName(value);
  return name.consume_front(kIntrinsicPrefix) ? findIntrinsic(name) : nullptr;
}

bool callsNamed(const llvm::Value* value, llvm::StringRef prefix) {
  return calleeName(value).starts_with(prefix);
}

bool isPredicateVector(const llvm::Type* type) {
  return type->isVectorTy() && (type->isIntOrIntVectorTy(1) || type->isIntOrIntVectorTy(64));
}

bool holdsVectors(const llvm::Type* type) {
  if (type->isVectorTy())
    return type->getPrimitiveSizeInBits() == 8 * kVectorBytes;
  return llvm::any_of(type->subtypes(), holdsVectors);
}

SourceLocation locate(const llvm::DILocation* location) {
  static const std::string ours = (resourceRoot() / "device").string();
  for (; location; location = location->getInlinedAt())
    if (location->getLine() != 0 && !location->getFilename().starts_with(ours))
      return {location->getFilename().str(), location->getLine(), location->getColumn()};
  return {};
}

SourceLocation locate(const llvm::Instruction& instruction) {
  constexpr unsigned kNeighbours = 16;
  const llvm::Instruction *before = &instruction, *after = &instruction;
  for (unsigned distance = 0; distance < kNeighbours; ++distance) {
    for (const llvm::Instruction* near : {after, before})
      if (SourceLocation found = locate(near ? near->getDebugLoc().get() : nullptr); found.known())
        return found;
    before = before ? before->getPrevNode() : nullptr;
    after = after ? after->getNextNode() : nullptr;
  }
  const llvm::DISubprogram* function = instruction.getFunction()->getSubprogram();
  return function ? SourceLocation{function->getFilename().str(), function->getLine()}
                  : SourceLocation{};
}

} // namespace tw::tpc::frontend
