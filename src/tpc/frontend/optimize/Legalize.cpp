// Rewrites operations that have no instruction: those that C has, and those that LLVM makes of it.
#include "tpc/frontend/optimize/Steps.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tw::tpc::frontend {
namespace {

using llvm::Instruction;
using llvm::Value;
namespace id = llvm::Intrinsic;

Value* like(Value* other, uint64_t bits) {
  const unsigned width = other->getType()->getScalarSizeInBits();
  return llvm::ConstantInt::get(other->getType(), llvm::APInt(64, bits).trunc(width));
}

/// Does an operation on narrow integers in 32 bits: a vector once for each lane of a word.
Value* inWords(Builder& builder, Value* a, Value* b, bool isSigned,
               llvm::function_ref<Value*(Value*, Value*)> operation) {
  llvm::Type* type = a->getType();
  const unsigned bits = type->getScalarSizeInBits();
  if (bits == 32)
    return operation(a, b);
  if (!type->isVectorTy()) {
    Value* wide = builder.CreateIntCast(a, builder.getInt32Ty(), isSigned);
    return builder.CreateTrunc(
        operation(wide, builder.CreateIntCast(b, builder.getInt32Ty(), isSigned)), type);
  }
  auto* words = llvm::FixedVectorType::get(builder.getInt32Ty(), kVectorBytes / 4);
  Value* result = llvm::Constant::getNullValue(words);
  for (unsigned low = 0; low < 32; low += bits) {
    const auto lane = [&](Value* value) {
      value = builder.CreateShl(builder.CreateBitCast(value, words), 32 - bits - low);
      return isSigned ? builder.CreateAShr(value, 32 - bits) : builder.CreateLShr(value, 32 - bits);
    };
    Value* first = lane(a);
    Value* part = builder.CreateAnd(operation(first, lane(b)), (1U << bits) - 1);
    result = builder.CreateOr(result, builder.CreateShl(part, low));
  }
  return builder.CreateBitCast(result, type);
}

Value* divideBfloats(Builder& builder, Value* a, Value* b) {
  if (!a->getType()->isVectorTy()) {
    Value* wide = builder.CreateFPExt(a, builder.getFloatTy());
    return builder.CreateFPTrunc(
        divideFloats(builder, wide, builder.CreateFPExt(b, builder.getFloatTy())), a->getType());
  }
  // A bf16 is the upper half of a float.
  auto* words = llvm::FixedVectorType::get(builder.getInt32Ty(), kVectorBytes / 4);
  llvm::SmallVector<Value*> halves;
  for (const unsigned shift : {16, 0}) {
    const auto widened = [&](Value* value) {
      value = builder.CreateShl(builder.CreateBitCast(value, words), shift);
      return builder.CreateBitCast(builder.CreateAnd(value, 0xffff0000),
                                   words->getWithNewType(builder.getFloatTy()));
    };
    Value* first = widened(a);
    halves.push_back(divideFloats(builder, first, widened(b)));
  }
  llvm::CallInst* narrowed = builder.intrinsic("v_convert_f32_to_bf16_all_b", halves);
  narrowed->setDoesNotAccessMemory();
  return narrowed;
}

Value* divideHalves(Builder& builder, Value* a, Value* b) {
  if (!a->getType()->isVectorTy())
    return divideBfloats(builder, a, b);
  const auto call = [&](const char* name, llvm::ArrayRef<Value*> arguments) {
    llvm::CallInst* made = builder.intrinsic(name, arguments);
    made->setDoesNotAccessMemory();
    return made;
  };
  Value *x = call("v_convert_f16_to_f32_all_b", a), *y = call("v_convert_f16_to_f32_all_b", b);
  llvm::SmallVector<Value*> parts;
  for (const unsigned part : {0, 1}) {
    Value* dividend = builder.CreateExtractValue(x, part);
    parts.push_back(divideFloats(builder, dividend, builder.CreateExtractValue(y, part)));
  }
  return call("v_convert_f32_to_f16_all_b", parts);
}

Value* countOnes(Builder& builder, Value* x) {
  const unsigned bits = x->getType()->getScalarSizeInBits();
  constexpr std::array<uint32_t, 5> kHalves{0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0xffff};
  for (unsigned step = 0; 1U << step < bits; ++step) {
    Value* low = builder.CreateAnd(x, like(x, kHalves[step]));
    x = builder.CreateAdd(
        low, builder.CreateAnd(builder.CreateLShr(x, 1U << step), like(x, kHalves[step])));
  }
  return x;
}

/// Reverses the order of pieces of `width` bits.
Value* reverse(Builder& builder, Value* x, unsigned width) {
  const unsigned bits = x->getType()->getScalarSizeInBits();
  Value* result = like(x, 0);
  for (unsigned low = 0; low < bits; low += width)
    result = builder.CreateOr(
        result, builder.CreateShl(builder.CreateAnd(builder.CreateLShr(x, low), (1U << width) - 1),
                                  bits - width - low));
  return result;
}

Value* funnel(Builder& builder, Value* high, Value* low, Value* count, bool toLeft) {
  const unsigned bits = high->getType()->getScalarSizeInBits();
  count = llvm::isPowerOf2_32(bits) ? builder.CreateAnd(count, bits - 1)
                                    : builder.CreateURem(count, like(count, bits));
  // Two shifts, since one by the whole width is undefined.
  Value* rest = builder.CreateSub(like(count, bits - 1), count);
  Value* upper =
      toLeft ? builder.CreateShl(high, count) : builder.CreateShl(builder.CreateShl(high, 1), rest);
  return builder.CreateOr(upper, toLeft ? builder.CreateLShr(builder.CreateLShr(low, 1), rest)
                                        : builder.CreateLShr(low, count));
}

Value* isOfClass(Builder& builder, Value* x, uint64_t classes) {
  const unsigned bits = x->getType()->getScalarSizeInBits();
  const bool isHalf = x->getType()->getScalarType()->isHalfTy();
  x = builder.CreateBitCast(x, x->getType()->getWithNewType(builder.getIntNTy(bits)));
  struct Range {
    llvm::FPClassTest test;
    uint32_t first, end; ///< Of the magnitude of a float; a 16-bit one is the upper half.
  };
  const uint32_t normal = isHalf ? 0x04000000 : 0x00800000, infinite = 0x80000000 - normal;
  const uint32_t quiet = infinite + normal / 2;
  const uint32_t next = 1U << (32 - bits);
  Value* result = builder.CreateICmpNE(x, x);
  for (const auto& [test, first, end] : {Range{llvm::fcZero, 0, next},
                                         {llvm::fcSubnormal, next, normal},
                                         {llvm::fcNormal, normal, infinite},
                                         {llvm::fcInf, infinite, infinite + next},
                                         {llvm::fcSNan, infinite + next, quiet},
                                         {llvm::fcQNan, quiet, 0x80000000}})
    for (const bool isNegative : {false, true})
      if (classes & test & (llvm::fcNan | (isNegative ? llvm::fcNegative : llvm::fcPositive)))
        result = builder.CreateOr(
            result, builder.CreateICmpULT(
                        builder.CreateSub(x, like(x, (first | uint32_t{isNegative} << 31) / next)),
                        like(x, (end - first) / next)));
  return result;
}

Value* withOverflow(Builder& builder, llvm::BinaryOpIntrinsic& call, Value*& overflows) {
  Value *a = call.getLHS(), *b = call.getRHS();
  Value* result = builder.CreateBinOp(call.getBinaryOp(), a, b);
  const bool adds = call.getBinaryOp() == Instruction::Add;
  if (call.getBinaryOp() == Instruction::Mul) {
    const unsigned bits = a->getType()->getScalarSizeInBits();
    Value* high = inWords(builder, a, b, call.isSigned(), [&](Value* x, Value* y) {
      return multiplyHigh(builder, builder.CreateShl(x, 32 - bits), y, call.isSigned());
    });
    overflows = builder.CreateICmpNE(high, call.isSigned() ? builder.CreateAShr(result, bits - 1)
                                                           : like(a, 0));
  } else if (call.isSigned()) {
    Value* signs = builder.CreateXor(a, b);
    Value* changed = builder.CreateXor(a, result);
    overflows =
        builder.CreateIsNeg(builder.CreateAnd(adds ? builder.CreateNot(signs) : signs, changed));
  } else {
    overflows = adds ? builder.CreateICmpULT(result, a) : builder.CreateICmpULT(a, b);
  }
  return result;
}

Value* expandIntrinsic(Builder& builder, llvm::IntrinsicInst& call) {
  if (call.arg_empty() || call.getArgOperand(0)->getType()->getScalarSizeInBits() > 32)
    return nullptr;
  Value* x = call.getArgOperand(0);
  const unsigned bits = x->getType()->getScalarSizeInBits();
  if (auto* checked = llvm::dyn_cast<llvm::BinaryOpIntrinsic>(&call)) {
    Value* overflows = nullptr;
    Value* result = withOverflow(builder, *checked, overflows);
    if (llvm::isa<llvm::WithOverflowInst>(call))
      return builder.CreateInsertValue(
          builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), result, 0), overflows,
          1);
    Value* bound = like(x, checked->getBinaryOp() == Instruction::Add ? ~0ULL : 0);
    if (checked->isSigned())
      bound = builder.CreateXor(builder.CreateAShr(result, bits - 1), like(x, 1ULL << (bits - 1)));
    return builder.CreateSelect(overflows, bound, result);
  }
  if (auto* order = llvm::dyn_cast<llvm::CmpIntrinsic>(&call)) {
    const auto holds = [&](llvm::CmpInst::Predicate relation) {
      return builder.CreateZExt(builder.CreateICmp(relation, x, order->getRHS()), call.getType());
    };
    Value* above = holds(order->getGTPredicate());
    return builder.CreateSub(above, holds(order->getLTPredicate()));
  }
  switch (call.getIntrinsicID()) {
  case id::expect:
  case id::expect_with_probability:
    return x;
  case id::abs: // The instruction saturates.
    return builder.CreateBinaryIntrinsic(id::smax, x, builder.CreateNeg(x));
  case id::ctpop:
    return countOnes(builder, x);
  case id::cttz: {
    Value* clear = builder.CreateNot(x);
    return countOnes(builder, builder.CreateAnd(clear, builder.CreateSub(x, like(x, 1))));
  }
  case id::ctlz:
    for (unsigned shift = 1; shift < bits; shift *= 2)
      x = builder.CreateOr(x, builder.CreateLShr(x, shift));
    return countOnes(builder, builder.CreateNot(x));
  case id::bswap:
    return reverse(builder, x, 8);
  case id::bitreverse:
    return reverse(builder, x, 1);
  case id::fshl:
  case id::fshr:
    return funnel(builder, x, call.getArgOperand(1), call.getArgOperand(2),
                  call.getIntrinsicID() == id::fshl);
  case id::is_fpclass:
    return isOfClass(builder, x,
                     llvm::cast<llvm::ConstantInt>(call.getArgOperand(1))->getZExtValue());
  default:
    return nullptr;
  }
}

Value* expand(Instruction& instruction, Arch arch) {
  Builder builder(instruction);
  if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
    return expandIntrinsic(builder, *call);
  const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction);
  llvm::Type* type = instruction.getType();
  if (!operation || type->getScalarSizeInBits() > 32 || (type->isVectorTy() && !holdsVectors(type)))
    return nullptr;
  Value *a = operation->getOperand(0), *b = operation->getOperand(1);
  const Instruction::BinaryOps kind = operation->getOpcode();
  if (kind == Instruction::FDiv)
    return (type->getScalarType()->isFloatTy()  ? divideFloats
            : type->getScalarType()->isHalfTy() ? divideHalves
                                                : divideBfloats)(builder, a, b);
  if (operation->isIntDivRem())
    return inWords(builder, a, b, kind == Instruction::SDiv || kind == Instruction::SRem,
                   [&](Value* x, Value* y) { return divideIntegers(builder, arch, kind, x, y); });
  if (kind == Instruction::Mul && type->isVectorTy() && type->getScalarSizeInBits() < 32)
    return inWords(builder, a, b, false,
                   [&](Value* x, Value* y) { return builder.CreateMul(x, y); });
  return nullptr;
}

/// A chain of tests, each in a block of its own.
void expandSwitch(llvm::SwitchInst& choice) {
  llvm::BasicBlock *origin = choice.getParent(), *next = choice.getDefaultDest();
  const auto addEdge = [&](llvm::BasicBlock* from, llvm::BasicBlock* to) {
    for (llvm::PHINode& phi : to->phis())
      if (const int index = phi.getBasicBlockIndex(origin); index >= 0)
        phi.setIncomingBlock(index, from);
  };
  for (const auto& one : choice.cases()) {
    auto* test = llvm::BasicBlock::Create(choice.getContext(), "", origin->getParent(),
                                          origin->getNextNode());
    llvm::IRBuilder<> builder(test);
    builder.SetCurrentDebugLocation(choice.getDebugLoc());
    builder.CreateCondBr(builder.CreateICmpEQ(choice.getCondition(), one.getCaseValue()),
                         one.getCaseSuccessor(), next);
    addEdge(test, one.getCaseSuccessor());
    addEdge(test, next);
    next = test;
  }
  Builder(choice).CreateBr(next);
  choice.eraseFromParent();
}

} // namespace

void legalize(Kernel& kernel, Arch arch) {
  llvm::Function& function = *kernel.entry;
  for (llvm::SwitchInst* choice : instructionsOf<llvm::SwitchInst>(function))
    expandSwitch(*choice);
  expandCopies(function);
  widenAccesses(function);
  // One expansion may use an operation that needs another.
  for (bool changed = true; std::exchange(changed, false);)
    for (Instruction* instruction : instructionsOf(function))
      if (Value* value = expand(*instruction, arch)) {
        replace(*instruction, value);
        changed = true;
      }
  llvm::removeUnreachableBlocks(function);
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function))
    llvm::SimplifyInstructionsInBlock(block);
  revealCasts(function);
}

} // namespace tw::tpc::frontend
