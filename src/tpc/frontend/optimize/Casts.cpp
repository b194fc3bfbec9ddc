// Casts from floats to integers. C truncates them, but the vendor's compiler emits a CONVERT that
// rounds as the control register says, and kernels depend on that. LLVM would fold and simplify
// `fptosi` by C's rule, differently at each level, so its passes see a call instead:
//
//   %n = fptosi float %x to i32   =>   %n = call i32 @"tpc.round.fptosi.float.i32"(float %x)
//
// A constant is still truncated, as it is by the vendor's compiler. Only what is constant before
// the first pass that depends on the level counts, so every level gives the same result.
#include "tpc/frontend/optimize/Steps.h"

#include <llvm/IR/Intrinsics.h>

namespace tw::tpc::frontend {
namespace {

using llvm::Instruction;

constexpr llvm::StringLiteral kRoundPrefix = "tpc.round.", kSignedPrefix = "tpc.round.fptosi.";

Instruction::CastOps kindOf(const llvm::CallInst& call) {
  return callsNamed(&call, kSignedPrefix) ? Instruction::FPToSI : Instruction::FPToUI;
}

/// Rounding can carry a value that C accepts, such as 255.7, past the end of a narrow type.
llvm::Value* saturated(Builder& builder, llvm::Value* word, llvm::Type* narrow, bool isSigned) {
  const unsigned bits = narrow->getIntegerBitWidth() - isSigned;
  const auto clamp = [&](llvm::Intrinsic::ID bound, int32_t limit) {
    word = builder.CreateBinaryIntrinsic(bound, word,
                                         llvm::ConstantInt::getSigned(word->getType(), limit));
  };
  clamp(llvm::Intrinsic::smin, (1 << bits) - 1);
  clamp(llvm::Intrinsic::smax, isSigned ? -(1 << bits) : 0);
  return builder.CreateTrunc(word, narrow);
}

void hide(llvm::CastInst& cast, bool roundingMayChange) {
  const bool isSigned = cast.getOpcode() == Instruction::FPToSI;
  const bool isNarrow = cast.getType()->isIntegerTy() && cast.getType()->getIntegerBitWidth() < 32;
  Builder builder(cast);
  llvm::Type* result = isNarrow ? builder.getInt32Ty() : cast.getType();
  std::string name = kRoundPrefix.str();
  llvm::raw_string_ostream(name) << (isSigned || isNarrow ? "fptosi." : "fptoui.")
                                 << *cast.getSrcTy() << '.' << *result;
  llvm::CallInst* call = builder.CreateCall(
      cast.getModule()->getOrInsertFunction(name, result, cast.getSrcTy()), cast.getOperand(0));
  llvm::Function& callee = *call->getCalledFunction();
  callee.setDoesNotThrow();
  callee.setWillReturn();
  if (roundingMayChange) {
    callee.setMemoryEffects(llvm::MemoryEffects::inaccessibleMemOnly(llvm::ModRefInfo::Ref));
  } else {
    callee.setDoesNotAccessMemory();
    callee.setSpeculatable();
  }
  replace(cast, isNarrow ? saturated(builder, call, cast.getType(), isSigned) : call);
}

} // namespace

void hideCasts(llvm::Function& function, bool roundingMayChange) {
  for (llvm::CastInst* cast : instructionsOf<llvm::CastInst>(function))
    if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(cast))
      hide(*cast, roundingMayChange);
}

bool truncateConstants(llvm::Function& function) {
  bool changed = false;
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(function)) {
    const auto* known = callsNamed(call, kRoundPrefix)
                            ? llvm::dyn_cast<llvm::ConstantFP>(call->getArgOperand(0))
                            : nullptr;
    if (!known)
      continue;
    llvm::APSInt whole(call->getType()->getScalarSizeInBits(),
                       kindOf(*call) == Instruction::FPToUI);
    bool isExact = false;
    known->getValueAPF().convertToInteger(whole, llvm::RoundingMode::TowardZero, &isExact);
    replace(*call, llvm::ConstantInt::get(call->getType(), whole));
    changed = true;
  }
  return changed;
}

void revealCasts(llvm::Function& function) {
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(function)) {
    if (!callsNamed(call, kRoundPrefix))
      continue;
    auto* cast = llvm::CastInst::Create(kindOf(*call), call->getArgOperand(0), call->getType(), "",
                                        call->getIterator());
    cast->setDebugLoc(call->getDebugLoc());
    replace(*call, cast);
  }
}

} // namespace tw::tpc::frontend
