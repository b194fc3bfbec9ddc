// Intrinsics that stand for several others: those on index registers, which are scalars here, and
// those that move a global pointer.
#include "tpc/frontend/language/Switches.h"
#include "tpc/frontend/optimize/Steps.h"

namespace tw::tpc::frontend {

using llvm::Value;

Values perDimension(Builder& builder, const Intrinsic& row, const llvm::CallInst& call) {
  const auto member = [&](Use use, unsigned dimension) {
    const Intrinsic::Parameter& parameter = *row.find(use);
    return call.getArgOperand(parameter.position + dimension % parameter.type->members);
  };
  Value* enabled = builder.CreateXor(member(Use::Predicate, 0), member(Use::Polarity, 0));
  Value* dimensions = builder.CreateZExt(member(Use::Dimension, 0), builder.getInt32Ty());
  if (row.op == Op::MovIrfDim) {
    if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(dimensions);
        known && known->uge(kDims))
      fail(locate(call), "the dimension of 'mov_irf_dim' must be from 0 to 4");
    Value* chosen = member(Use::A, 0);
    for (unsigned dimension = 1; dimension < kDims; ++dimension)
      chosen = builder.CreateSelect(builder.CreateICmpEQ(dimensions, builder.getInt32(dimension)),
                                    member(Use::A, dimension), chosen);
    return {builder.CreateSelect(enabled, chosen, member(Use::Tied, 0))};
  }
  const auto isNamed = [&](unsigned dimension) {
    return builder.CreateIsNotNull(builder.CreateAnd(dimensions, 1U << dimension));
  };
  const std::string scalar = row.op == Op::Mov ? "s_i32_mov" : 's' + row.name.substr(1);
  if (isCompare(row.op)) {
    Value* holds = builder.getTrue();
    for (unsigned dimension = 0; dimension < kDims; ++dimension)
      holds = builder.CreateSelect(
          isNamed(dimension),
          builder.CreateAnd(holds, builder.intrinsic(scalar, {member(Use::A, dimension),
                                                              member(Use::B, dimension)})),
          holds);
    return {builder.CreateSelect(enabled, holds, member(Use::Tied, 0))};
  }
  Values members;
  if (row.op == Op::LdG) {
    Value* word = builder.intrinsic(
        scalar, {member(Use::A, 0), member(Use::Switches, 0), builder.getInt32(0), enabled});
    for (unsigned dimension = 0; dimension < kDims; ++dimension)
      members.push_back(builder.CreateSelect(builder.CreateAnd(isNamed(dimension), enabled), word,
                                             member(Use::Tied, dimension)));
    return members;
  }
  for (unsigned dimension = 0; dimension < kDims; ++dimension) {
    Values arguments{member(Use::A, dimension)};
    if (row.find(Use::B))
      arguments.push_back(
          builder.CreateTrunc(member(Use::B, dimension),
                              builder.memberType(*findIntrinsic(scalar)->parameters[1].type, 0)));
    Value* named = isNamed(dimension);
    arguments.append({member(Use::Switches, 0), member(Use::Tied, dimension),
                      builder.CreateAnd(named, enabled)});
    members.push_back(builder.intrinsic(scalar, arguments));
  }
  return members;
}

Values advancing(Builder& builder, const Intrinsic& row, const llvm::CallInst& call) {
  const auto place = [&](Use use) { return row.find(use)->position; };
  Values arguments(call.args());
  Value* variable = arguments[0];
  Value* pointer = arguments[0] =
      builder.CreateLoad(builder.getPtrTy(kGlobalAddressSpace), variable);
  Value *predicate = arguments[place(Use::Predicate)], *polarity = arguments[place(Use::Polarity)];
  const auto moveTo = [&](Value* low, Value* high) {
    // Under a mask, the pointer moves whichever lanes are loaded.
    const bool isMask = predicate->getType()->isVectorTy();
    return builder.CreateStore(builder.intrinsic(llvm::Twine(kOwnPrefix) + "set_addr",
                                                 {low, high, builder.getInt32(0), pointer,
                                                  isMask ? builder.getTrue() : predicate,
                                                  isMask ? builder.getFalse() : polarity}),
                               variable);
  };
  if (row.op == Op::Mov)
    return {moveTo(arguments[1], arguments[2])};

  Value*& switches = arguments[place(Use::Switches)];
  Value* code = builder.CreateAnd(switches, kSwitchIncrement);
  Value* bytes =
      builder.CreateSelect(builder.CreateIsNull(code), builder.getInt32(laneBytes(row.type)),
                           builder.CreateLShr(builder.CreateShl(builder.getInt32(1), code), 1));
  switches = builder.CreateAnd(switches, ~kSwitchIncrement);
  std::string name = row.name;
  name.erase(name.find("_inc"), 4);
  llvm::CallInst* access = builder.intrinsic(name, arguments);
  Values members{access};
  if (const Intrinsic& plain = *findIntrinsic(name); plain.lowering == Lowering::PerDimension) {
    members = perDimension(builder, plain, *access);
    access->eraseFromParent();
  }
  Value* address = builder.intrinsic("get_addr", pointer);
  Value* low = builder.CreateAdd(builder.CreateExtractValue(address, 0), bytes);
  Value* carry = builder.CreateZExt(builder.CreateICmpULT(low, bytes), builder.getInt32Ty());
  moveTo(low, builder.CreateAdd(builder.CreateExtractValue(address, 1), carry));
  return members;
}

} // namespace tw::tpc::frontend
