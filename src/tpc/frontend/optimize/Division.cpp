// Division, of which the hardware has only a step for unsigned scalars. None of these sequences
// uses a lookup table, so `/` never costs a kernel its vector local memory.
#include "tpc/frontend/language/Switches.h"
#include "tpc/frontend/optimize/Steps.h"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/DivisionByConstantInfo.h>

namespace tw::tpc::frontend {
namespace {

using llvm::Value;
using namespace llvm::PatternMatch;

constexpr uint32_t kSign = 0x80000000, kExponent = 0x7f800000, kOne = 0x3f800000;

Value* like(Value* other, uint32_t bits) { return llvm::ConstantInt::get(other->getType(), bits); }

struct Division {
  Value *quotient, *remainder;
};

Division withRemainder(Builder& builder, Value* quotient, Value* x, Value* y) {
  return {quotient, builder.CreateSub(x, builder.CreateMul(quotient, y))};
}

Value* unsignedByConstant(Builder& builder, Value* x, const llvm::APInt& y) {
  if (y.isPowerOf2())
    return builder.CreateLShr(x, y.logBase2());
  const auto magic = llvm::UnsignedDivisionByConstantInfo::get(y);
  Value* q = multiplyHigh(builder, builder.CreateLShr(x, magic.PreShift),
                          like(x, magic.Magic.getZExtValue()), false);
  if (magic.IsAdd)
    q = builder.CreateAdd(builder.CreateLShr(builder.CreateSub(x, q), 1), q);
  return builder.CreateLShr(q, magic.PostShift);
}

Value* signedByConstant(Builder& builder, Value* x, const llvm::APInt& y) {
  if (y.abs().isPowerOf2()) {
    Value* towardZero = builder.CreateAnd(builder.CreateAShr(x, 31), y.abs().getZExtValue() - 1);
    Value* q = builder.CreateAShr(builder.CreateAdd(x, towardZero), y.abs().logBase2());
    return y.isNegative() ? builder.CreateNeg(q) : q;
  }
  const auto magic = llvm::SignedDivisionByConstantInfo::get(y);
  Value* q = multiplyHigh(builder, x, like(x, magic.Magic.getZExtValue()), true);
  if (y.isNegative() != magic.Magic.isNegative())
    q = y.isNegative() ? builder.CreateSub(q, x) : builder.CreateAdd(q, x);
  q = builder.CreateAShr(q, magic.ShiftAmount);
  return builder.CreateAdd(q, builder.CreateLShr(q, 31));
}

Division bySteps(Builder& builder, Value* x, Value* y) {
  Division pair{builder.getInt32(0), x};
  for (int step = 31; step > 0; step -= 4) {
    llvm::CallInst* next =
        builder.intrinsic("u32_udiv_4step", {y, builder.getInt32(step), builder.getInt32(0),
                                             pair.remainder, pair.quotient});
    next->setDoesNotAccessMemory();
    pair = {builder.CreateExtractValue(next, 1), builder.CreateExtractValue(next, 0)};
  }
  return pair;
}

/// Two instructions, so that the one whose result is not needed goes.
Division atOnce(Builder& builder, Value* x, Value* y) {
  const auto part = [&](DivideMode which) {
    llvm::CallInst* call = builder.intrinsic(
        "u32_udiv", {x, y, builder.getInt32(uint32_t(which)), llvm::UndefValue::get(x->getType())});
    call->setDoesNotAccessMemory();
    return call;
  };
  return {part(DivideMode::Quotient), part(DivideMode::Remainder)};
}

/// Newton's method in integers for z, just under 2^32 / y. It starts within a factor of two and
/// squares the error five times, after which the quotient is at most two short. All but the last
/// few operations depend on the divisor alone, and leave a loop with it.
Division byReciprocal(Builder& builder, Value* x, Value* y) {
  // Of a number with no two adjacent ones, the conversion to float cannot round up to a power of 2.
  Value* half = builder.CreateLShr(y, 1);
  half = builder.CreateAnd(half, builder.CreateNot(builder.CreateLShr(y, 2)));
  Value* exponent = builder.CreateLShr(
      builder.CreateBitCast(
          builder.CreateSIToFP(half, y->getType()->getWithNewType(builder.getFloatTy())),
          y->getType()),
      23);
  Value* topBit = builder.CreateBinaryIntrinsic(
      llvm::Intrinsic::smax, builder.CreateSub(exponent, like(y, 126)), like(y, 0));
  Value* z = builder.CreateLShr(like(y, kSign), topBit);
  Value* negated = builder.CreateNeg(y);
  for (int round = 0; round < 5; ++round)
    z = builder.CreateAdd(z, multiplyHigh(builder, z, builder.CreateMul(negated, z), false));
  Division result = withRemainder(builder, multiplyHigh(builder, x, z, false), x, y);
  Value* isShort = builder.CreateICmpUGE(result.remainder, y);
  result = {
      builder.CreateSelect(isShort, builder.CreateAdd(result.quotient, like(y, 1)),
                           result.quotient),
      builder.CreateSelect(isShort, builder.CreateSub(result.remainder, y), result.remainder)};

  // The same again, by instructions at which the simulator looks for a divisor of zero.
  const auto watched = [&](const char* name, llvm::ArrayRef<Value*> operands) {
    llvm::CallInst* call = builder.intrinsic(name, operands);
    call->setDoesNotAccessMemory();
    call->addFnAttr(llvm::Attribute::get(call->getContext(), kDivides));
    return call;
  };
  const bool isVector = y->getType()->isVectorTy();
  Value* next = builder.CreateAdd(result.quotient, like(y, 1));
  result.quotient =
      isVector ? watched("v_u32_sel_geq_u32_b", {result.remainder, y, next, result.quotient})
               : builder.CreateSelect(watched("s_u32_cmp_geq", {result.remainder, y}), next,
                                      result.quotient);
  Value* less = watched(isVector ? "v_u32_sub_b" : "s_u32_sub", {result.remainder, y});
  result.remainder =
      builder.CreateSelect(builder.CreateICmpUGE(result.remainder, y), less, result.remainder);
  return result;
}

Division divideWords(Builder& builder, Arch arch, Value* x, Value* y, bool isSigned) {
  if (const llvm::APInt* known = nullptr; match(y, m_APInt(known)) && !known->isZero())
    return withRemainder(
        builder, (isSigned ? signedByConstant : unsignedByConstant)(builder, x, *known), x, y);
  // Goya's step gives one bit in seven bundles.
  const auto divide = has(arch, Feature::DivideStep) || x->getType()->isVectorTy() ? byReciprocal
                      : has(arch, Feature::Divide)                                 ? atOnce
                                                                                   : bySteps;
  if (!isSigned)
    return divide(builder, x, y);
  const auto magnitude = [&](Value* value) {
    return builder.CreateBinaryIntrinsic(llvm::Intrinsic::abs, value, builder.getFalse());
  };
  const auto signedAs = [&](Value* value, Value* sign) {
    return builder.CreateSelect(builder.CreateIsNeg(sign), builder.CreateNeg(value), value);
  };
  Value* dividend = magnitude(x);
  const Division result = divide(builder, dividend, magnitude(y));
  Value* quotient = signedAs(result.quotient, builder.CreateXor(x, y));
  return {quotient, signedAs(result.remainder, x)};
}

} // namespace

Value* multiplyHigh(Builder& builder, Value* a, Value* b, bool isSigned) {
  const bool isVector = a->getType()->isVectorTy();
  const llvm::StringRef lane = isSigned ? "i32" : "u32";
  llvm::CallInst* product =
      isVector ? builder.intrinsic("v_" + lane + "_mul_b", {a, b})
               : builder.intrinsic("s_" + lane + "_mul", {a, b, builder.getInt32(kSwitchUpper32)});
  product->setDoesNotAccessMemory();
  return isVector ? builder.CreateExtractValue(product, 1) : product;
}

Value* divideIntegers(Builder& builder, Arch arch, llvm::Instruction::BinaryOps operation,
                      Value* dividend, Value* divisor) {
  using llvm::Instruction;
  const Division result =
      divideWords(builder, arch, dividend, divisor,
                  operation == Instruction::SDiv || operation == Instruction::SRem);
  return operation == Instruction::SDiv || operation == Instruction::UDiv ? result.quotient
                                                                          : result.remainder;
}

/// Divides the significands, where nothing can overflow, and then applies the exponents.
Value* divideFloats(Builder& builder, Value* dividend, Value* divisor) {
  llvm::Type* type = dividend->getType();
  llvm::Type* words = type->getWithNewType(builder.getInt32Ty());
  const auto real = [&](Value* bits) { return builder.CreateBitCast(bits, type); };
  const auto mac = [&](Value* a, Value* b, Value* c) { return builder.CreateFMA(a, b, c); };
  const auto significand = [&](Value* bits) {
    return builder.CreateOr(builder.CreateAnd(bits, ~kExponent), kOne);
  };
  Value *a = builder.CreateBitCast(dividend, words), *b = builder.CreateBitCast(divisor, words);
  Value *x = real(significand(a)), *yBits = significand(b), *y = real(yBits);
  Value *minusY = builder.CreateFNeg(y), *one = llvm::ConstantFP::get(type, 1);

  // A guess from the bits is within 6%. One step cubes that error, and the next squares it.
  Value* inverse = real(builder.CreateSub(like(b, 0x7ef311c7), yBits));
  Value* error = mac(minusY, inverse, one);
  inverse = mac(inverse, mac(error, error, error), inverse);
  inverse = mac(inverse, mac(minusY, inverse, one), inverse);
  // The inverse of a significand of all ones is just over a half, and has been rounded down.
  Value* inverseBits = builder.CreateBitCast(inverse, words);
  Value* isAllOnes = builder.CreateICmpEQ(builder.CreateOr(b, kSign | kExponent), like(b, ~0U));
  inverse = real(builder.CreateSelect(isAllOnes, builder.CreateOr(inverseBits, 1), inverseBits));
  Value* quotient = builder.CreateFMul(x, inverse);
  quotient = mac(mac(minusY, quotient, x), inverse, quotient);

  // The difference of the exponents may be twice what one float can hold.
  Value *aExponent = builder.CreateAnd(a, kExponent), *bExponent = builder.CreateAnd(b, kExponent);
  Value* difference = builder.CreateSub(aExponent, bExponent);
  Value* half = builder.CreateAnd(builder.CreateAShr(difference, 1), kSign | kExponent);
  for (Value* part : {half, builder.CreateSub(difference, half)})
    quotient = builder.CreateFMul(quotient, real(builder.CreateAdd(part, like(b, kOne))));

  // With a zero, an infinity or a NaN, a product does: this swaps the first two and keeps the
  // third.
  const auto isOrdinary = [&](Value* exponent) {
    constexpr uint32_t kLeast = 1 << 23;
    return builder.CreateICmpULT(builder.CreateSub(exponent, like(b, kLeast)),
                                 like(b, kExponent - kLeast));
  };
  Value* flushed =
      builder.CreateSelect(builder.CreateIsNull(bExponent), builder.CreateAnd(b, kSign), b);
  Value* bIsOrdinary = isOrdinary(bExponent);
  Value* factor =
      builder.CreateSelect(bIsOrdinary, y, real(builder.CreateSub(like(b, kExponent), flushed)));
  Value* special = builder.CreateFMul(dividend, factor);
  return builder.CreateSelect(builder.CreateAnd(isOrdinary(aExponent), bIsOrdinary), quotient,
                              special);
}

} // namespace tw::tpc::frontend
