// printf appends a record to a hidden tensor that is one word wide: a start mark, the value, the
// format, and an end mark that the next record overwrites.
#include "tpc/frontend/optimize/Steps.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/Endian.h>

namespace tw::tpc::frontend {
namespace {

using llvm::Value;

constexpr uint32_t kStartMark = 0xcdcdcdcd, kEndMark = 0xffffffff;
constexpr unsigned kWords = kVectorBytes / 4;

/// A vector of words, and which of them is to be printed.
struct Printed {
  Value *words, *index;
};

Printed broadcast(Builder& builder, Value* word) {
  return {builder.CreateVectorSplat(kWords, word), builder.getInt32(0)};
}

Printed wordsOf(Builder& builder, Value* value) {
  const bool isSigned = llvm::isa<llvm::SExtInst>(value);
  Value* bare = isSigned || llvm::isa<llvm::ZExtInst>(value)
                    ? llvm::cast<llvm::CastInst>(value)->getOperand(0)
                    : value;
  auto* lane = llvm::dyn_cast<llvm::ExtractElementInst>(bare);
  if (!lane || !holdsVectors(lane->getVectorOperandType())) {
    Value* bits =
        builder.CreateBitCast(value, builder.getIntNTy(value->getType()->getScalarSizeInBits()));
    return broadcast(builder, builder.CreateZExt(bits, builder.getInt32Ty()));
  }
  // No instruction moves a lane to a scalar register, so a narrow lane is widened within the word
  // that holds it.
  const unsigned bits = lane->getType()->getScalarSizeInBits();
  Value* position =
      builder.CreateMul(builder.CreateZExtOrTrunc(lane->getIndexOperand(), builder.getInt32Ty()),
                        builder.getInt32(bits));
  Value* words = builder.CreateBitCast(lane->getVectorOperand(),
                                       llvm::FixedVectorType::get(builder.getInt32Ty(), kWords));
  if (bits < 32) {
    Value* above = builder.CreateSub(builder.getInt32(32 - bits), builder.CreateAnd(position, 31));
    words = builder.CreateShl(words, builder.CreateVectorSplat(kWords, above));
    words = isSigned ? builder.CreateAShr(words, 32 - bits) : builder.CreateLShr(words, 32 - bits);
  }
  return {words, builder.CreateLShr(position, 5)};
}

void expand(llvm::CallInst& call, unsigned tensor, llvm::AllocaInst& cursor) {
  Builder builder(call);
  Value* zero = builder.getInt32(0);
  Value* row = builder.CreateLoad(builder.getInt32Ty(), &cursor);
  const auto append = [&](Printed printed) {
    // The store begins before the tensor, so that the chosen word falls on its only column.
    builder.intrinsic("v_i32_st_tnsr", {builder.CreateNeg(printed.index), row, zero, zero, zero,
                                        builder.getInt8(tensor), printed.words});
    row = builder.CreateAdd(row, builder.getInt32(1));
  };
  append(broadcast(builder, builder.getInt32(kStartMark)));
  append(wordsOf(builder, call.arg_size() > 1 ? call.getArgOperand(1) : zero));
  llvm::StringRef format;
  llvm::getConstantStringInfo(call.getArgOperand(0), format);
  const std::string padded = format.str() + std::string(4 - format.size() % 4, '\0');
  for (size_t at = 0; at < padded.size(); at += 4)
    append(broadcast(builder, builder.getInt32(llvm::support::endian::read32le(&padded[at]))));
  builder.CreateStore(row, &cursor);
  append(broadcast(builder, builder.getInt32(kEndMark)));
}

} // namespace

void expandPrintf(Kernel& kernel) {
  llvm::AllocaInst* cursor = nullptr;
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(*kernel.entry)) {
    if (!callsNamed(call, kPrintf))
      continue;
    if (!callsNamed(call, kSilentPrintf)) {
      if (!cursor) {
        Builder builder(kernel.entry->front().front());
        cursor = builder.CreateAlloca(builder.getInt32Ty());
        builder.CreateStore(builder.getInt32(0), cursor);
      }
      kernel.prints = true;
      expand(*call, kernel.declaredTensors, *cursor);
    }
    replace(*call, llvm::Constant::getNullValue(call->getType()));
  }
}

} // namespace tw::tpc::frontend
