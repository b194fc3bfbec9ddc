// Gives calls of intrinsics one form, which LLVM can see through and the selector can read.
//
//   call @tpc.written.v_bf16_mac_acc32_b.3(ptr sret %r, %a, %b, ptr byval %acc)
//   =>
//   %r = call {V, V} @tpc.v_bf16_mac_acc32_b(%a, %b, %acc.v1, %acc.v2, i32 0, i1 true, i1 false)
#include "tpc/frontend/language/Switches.h"
#include "tpc/frontend/optimize/Steps.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>

namespace tw::tpc::frontend {

using llvm::Value;

llvm::Type* Builder::memberType(const CType& type, unsigned member) {
  const Type lane = member == 0 || type.file == Kind::I ? type.lane : type.lastLane;
  llvm::Type* scalar = getIntNTy(8 * laneBytes(lane));
  if (isFloat(lane) && !kByteFloats.has(lane))
    scalar = lane == Type::F32 ? getFloatTy() : lane == Type::F16 ? getHalfTy() : getBFloatTy();
  if (type.name == kPointerVariable)
    return getPtrTy();
  switch (type.file) {
  case Kind::None:
    return getVoidTy();
  case Kind::SP:
    return getInt1Ty();
  case Kind::AD:
    return getPtrTy(kGlobalAddressSpace);
  case Kind::VP:
    return llvm::FixedVectorType::get(getInt64Ty(), kVectorBytes / 8);
  case Kind::V:
    return llvm::FixedVectorType::get(scalar, kVectorBytes / laneBytes(lane));
  default:
    return scalar;
  }
}

llvm::CallInst* Builder::intrinsic(const llvm::Twine& name, llvm::ArrayRef<Value*> leading) {
  const Intrinsic& row = *findIntrinsic(name.str());
  Values arguments(leading);
  llvm::SmallVector<llvm::Type*, 16> parameters, results;
  for (const Intrinsic::Parameter& parameter : row.parameters)
    for (unsigned member = 0; member < parameter.type->members; ++member) {
      llvm::Type* type = parameters.emplace_back(memberType(*parameter.type, member));
      if (parameters.size() <= arguments.size())
        continue;
      if (parameter.fallback == "{}")
        arguments.push_back(llvm::UndefValue::get(type));
      else
        arguments.push_back(parameter.fallback == "1" ? getTrue()
                                                      : llvm::Constant::getNullValue(type));
    }
  for (unsigned member = 0; member < row.result->members; ++member)
    results.push_back(memberType(*row.result, member));
  llvm::Type* result = results.size() == 1 ? results[0] : llvm::StructType::get(Context, results);
  llvm::CallInst* call = CreateCall(
      GetInsertBlock()->getModule()->getOrInsertFunction(
          (kIntrinsicPrefix + row.name).str(), llvm::FunctionType::get(result, parameters, false)),
      arguments);
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

namespace {

Value* argument(const llvm::CallInst& call, const Intrinsic& row, Use use) {
  const Intrinsic::Parameter* parameter = row.find(use);
  return parameter ? call.getArgOperand(parameter->position) : nullptr;
}

void normalize(llvm::CallInst& written) {
  const Intrinsic& row = *findIntrinsic(
      written.getCalledFunction()->getName().drop_front(kWrittenPrefix.size()).split('.').first);
  if (row.lowering == Lowering::Retype)
    return replace(written, written.getArgOperand(0));
  Builder builder(written);
  const auto address = [&](Value* tuple, const CType& type, unsigned member) {
    return builder.CreateConstGEP1_32(builder.memberType(type, member), tuple, member);
  };
  Values arguments;
  for (auto [given, parameter] :
       llvm::zip(llvm::drop_begin(written.args(), row.result->isTuple()), row.parameters)) {
    const CType& type = *parameter.type;
    for (unsigned member = 0; member < type.members; ++member) {
      if (type.isTuple())
        arguments.push_back(
            builder.CreateLoad(builder.memberType(type, member), address(given, type, member)));
      else
        arguments.push_back(type.file == Kind::I ? builder.CreateExtractElement(given, member)
                                                 : given.get());
    }
  }
  llvm::CallInst* call = builder.intrinsic(row.name, arguments);
  Values members{call};
  if (row.lowering == Lowering::PerDimension || row.lowering == Lowering::Advance) {
    members = (row.lowering == Lowering::Advance ? advancing : perDimension)(builder, row, *call);
    call->eraseFromParent();
  } else if (row.result->members > 1) {
    members.clear();
    for (unsigned member = 0; member < row.result->members; ++member)
      members.push_back(builder.CreateExtractValue(call, member));
  }
  Value* result =
      row.result->file == Kind::I ? llvm::PoisonValue::get(written.getType()) : members[0];
  for (auto [member, value] : llvm::enumerate(members)) {
    if (row.result->isTuple())
      builder.CreateStore(value, address(written.getArgOperand(0), *row.result, member));
    else if (row.result->file == Kind::I)
      result = builder.CreateInsertElement(result, value, member);
  }
  replace(written, result);
}

/// The name, within an intrinsic's, of a type with these bits; empty if there is none.
llvm::StringRef laneName(const llvm::Type* type) {
  if (type->isFloatingPointTy())
    return type->isFloatTy() ? "f32" : type->isHalfTy() ? "f16" : "bf16";
  if (type->isIntegerTy(8) || type->isIntegerTy(16))
    return type->isIntegerTy(8) ? "i8" : "i16";
  return type->isIntegerTy(32) ? "i32" : "";
}

void accessGlobal(llvm::Instruction& access) {
  Builder builder(access);
  Value* pointer = llvm::getLoadStorePointerOperand(&access);
  llvm::Type* type = llvm::getLoadStoreType(&access);
  const llvm::StringRef lane = laneName(type->getScalarType());
  auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
  if (lane.empty() || (type->isVectorTy() && (store || !holdsVectors(type))))
    fail(locate(access), "a global pointer reaches one element of a tensor, not a whole vector",
         "use an intrinsic such as v_f32_st_tnsr");
  llvm::CallInst* call =
      store ? builder.intrinsic("s_" + lane + "_st_g", {pointer, store->getValueOperand()})
            : builder.intrinsic((type->isVectorTy() ? "v_" : "s_") + lane + "_ld_g", {pointer});
  if (access.isVolatile())
    call->addFnAttr(llvm::Attribute::get(call->getContext(), kVolatile));
  replace(access, call);
}

bool mayHaveSwitch(const llvm::CallInst& call, const Intrinsic& row, uint32_t mask, uint32_t bits) {
  const auto* word = llvm::dyn_cast_or_null<llvm::ConstantInt>(argument(call, row, Use::Switches));
  return word ? (word->getZExtValue() & mask) == bits : row.find(Use::Switches) != nullptr;
}

/// The implicit inputs of instructions that the kernel may change.
struct Configuration {
  bool descriptors = false, rounding = false;
};

llvm::MemoryEffects effectsOf(const llvm::CallInst& call, const Intrinsic& row,
                              Configuration changed) {
  using Effects = llvm::MemoryEffects;
  // No pointer can reach tensors, the configuration space or the LFSR.
  const Effects reads = Effects::inaccessibleMemOnly(llvm::ModRefInfo::Ref);
  const Effects writes = Effects::inaccessibleMemOnly();
  const Op op = row.op;
  if (isConfiguration(row.lowering)) {
    if (op == Op::StL || row.lowering == Lowering::Semaphore)
      return writes;
    return changed.descriptors || changed.rounding ? reads : Effects::none();
  }
  if (op == Op::LdL || isLocalVectorLoad(op))
    return Effects::readOnly();
  if (op == Op::StL || isLocalVectorStore(op))
    return Effects::unknown();
  const auto* word = llvm::dyn_cast_or_null<llvm::ConstantInt>(argument(call, row, Use::Switches));
  const bool drawsRandomBits =
      isConvert(op) && word &&
      isRandom(static_cast<Rounding>(word->getZExtValue() >> kRoundingShift & 7));
  if (row.result->file == Kind::None || row.lowering == Lowering::ReadLfsr || drawsRandomBits ||
      call.hasFnAttr(kVolatile))
    return writes;
  if ((isLoad(op) && !isLookup(op)) ||
      ((op == Op::GenAddr || isLookup(op)) && changed.descriptors) ||
      (changed.rounding && (isFloat(row.type) || isConvert(op))))
    return reads;
  return Effects::none();
}

/// LLVM would fold and move an operator as if it always rounded to nearest.
void keepRoundedOperators(llvm::Function& function) {
  for (auto* operation : instructionsOf<llvm::BinaryOperator>(function)) {
    llvm::StringRef name = operation->getOpcodeName();
    llvm::Type* type = operation->getType();
    if (!llvm::is_contained({"fadd", "fsub", "fmul"}, name) ||
        (type->isVectorTy() && !holdsVectors(type)))
      continue;
    const std::string stem = (laneName(type->getScalarType()) + "_" + name.drop_front()).str();
    replace(*operation, Builder(*operation)
                            .intrinsic(type->isVectorTy() ? "v_" + stem + "_b" : "s_" + stem,
                                       {operation->getOperand(0), operation->getOperand(1)}));
  }
}

/// A scalar integer intrinsic with no switches as LLVM's own operation, or null.
Value* native(Builder& builder, const llvm::CallInst& call, const Intrinsic& row) {
  using llvm::CmpInst;
  const bool isWord = laneBytes(row.type) == 4 && !isFloat(row.type);
  if (!row.name.starts_with("s_") || (!isWord && row.type != Type::Bool) ||
      !llvm::PatternMatch::match(argument(call, row, Use::Switches), llvm::PatternMatch::m_Zero()))
    return nullptr;
  Value *a = argument(call, row, Use::A), *b = argument(call, row, Use::B);
  const bool withSign = isSigned(row.type);
  if (isCompare(row.op)) {
    constexpr std::array kPredicates{CmpInst::ICMP_EQ,  CmpInst::ICMP_NE,  CmpInst::ICMP_SLT,
                                     CmpInst::ICMP_SLE, CmpInst::ICMP_SGT, CmpInst::ICMP_SGE};
    const CmpInst::Predicate relation = kPredicates[relationOf(row.op)];
    return builder.CreateICmp(withSign ? relation : llvm::ICmpInst::getUnsignedPredicate(relation),
                              a, b);
  }
  switch (row.op) {
  case Op::Add:
    return builder.CreateAdd(a, b);
  case Op::Sub:
    return builder.CreateSub(a, b);
  case Op::Mul:
    return builder.CreateMul(a, b);
  case Op::And:
    return builder.CreateAnd(a, b);
  case Op::Or:
    return builder.CreateOr(a, b);
  case Op::Xor:
    return builder.CreateXor(a, b);
  case Op::Not:
    return builder.CreateNot(a);
  case Op::Mov:
    return a;
  case Op::Min:
    return builder.CreateBinaryIntrinsic(withSign ? llvm::Intrinsic::smin : llvm::Intrinsic::umin,
                                         a, b);
  case Op::Max:
    return builder.CreateBinaryIntrinsic(withSign ? llvm::Intrinsic::smax : llvm::Intrinsic::umax,
                                         a, b);
  default:
    return nullptr;
  }
}

Value* folded(llvm::CallInst& call) {
  if (callsNamed(&call, kBroadcastPrefix)) {
    auto* lane = llvm::dyn_cast<llvm::ConstantData>(call.getArgOperand(0));
    return lane ? llvm::ConstantVector::getSplat(
                      llvm::cast<llvm::VectorType>(call.getType())->getElementCount(), lane)
                : nullptr;
  }
  const Intrinsic* row = intrinsicOf(&call);
  if (!row || !row->find(Use::Tied) || row->result->members != 1)
    return nullptr;
  Value *predicate = argument(call, *row, Use::Predicate),
        *polarity = argument(call, *row, Use::Polarity), *tied = argument(call, *row, Use::Tied);
  if (llvm::isa<llvm::ConstantInt>(predicate) && predicate == polarity)
    return tied;
  Builder builder(call);
  Value* result = native(builder, call, *row);
  return result ? builder.CreateSelect(builder.CreateXor(predicate, polarity), result, tied)
                : nullptr;
}

} // namespace

void normalizeCalls(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructionsOf(function)) {
    const Value* pointer = llvm::getLoadStorePointerOperand(instruction);
    if (callsNamed(instruction, kWrittenPrefix))
      normalize(*llvm::cast<llvm::CallInst>(instruction));
    else if (pointer && pointer->getType()->getPointerAddressSpace() == kGlobalAddressSpace)
      accessGlobal(*instruction);
  }
}

void describeEffects(llvm::Function& function) {
  Configuration changed;
  for (const llvm::CallInst* call : instructionsOf<llvm::CallInst>(function)) {
    const Intrinsic* row = intrinsicOf(call);
    if (!row || row->op != Op::StL)
      continue;
    const bool isRaw = mayHaveSwitch(*call, *row, kSwitchMmio, kSwitchMmio);
    changed.descriptors |= isRaw || isConfiguration(row->lowering);
    changed.rounding |= isRaw || row->lowering == Lowering::RoundingMode ||
                        row->lowering == Lowering::ConversionRounding;
  }
  if (changed.rounding)
    keepRoundedOperators(function);
  hideCasts(function, changed.rounding);
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(function))
    if (const Intrinsic* row = intrinsicOf(call))
      call->setMemoryEffects(effectsOf(*call, *row, changed));
}

bool foldCalls(llvm::Function& function) {
  bool changed = false;
  for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(function))
    if (Value* value = folded(*call); value && value != call) {
      replace(*call, value);
      changed = true;
    }
  return changed;
}

void hideBroadcasts(llvm::Function& function) {
  // Clang broadcasts a shift count as an int, and only then narrows it to the lanes.
  for (auto* narrowing : instructionsOf<llvm::TruncInst>(function))
    if (auto* type = llvm::dyn_cast<llvm::VectorType>(narrowing->getType()))
      if (Value* lane = llvm::getSplatValue(narrowing->getOperand(0))) {
        Builder builder(*narrowing);
        replace(*narrowing,
                builder.CreateVectorSplat(type->getElementCount(),
                                          builder.CreateTrunc(lane, type->getElementType())));
      }
  for (auto* shuffle : instructionsOf<llvm::ShuffleVectorInst>(function)) {
    Value* lane = llvm::getSplatValue(shuffle);
    if (!lane || shuffle->use_empty())
      continue;
    if (llvm::Type* type = shuffle->getType(); isPredicateVector(type)) {
      Builder builder(*shuffle);
      replace(*shuffle, builder.CreateSelect(builder.CreateIsNotNull(lane),
                                             llvm::Constant::getAllOnesValue(type),
                                             llvm::Constant::getNullValue(type)));
      continue;
    }
    std::string name = kBroadcastPrefix.str();
    llvm::raw_string_ostream(name) << *lane->getType();
    llvm::CallInst* call = Builder(*shuffle).CreateCall(
        function.getParent()->getOrInsertFunction(name, shuffle->getType(), lane->getType()), lane);
    auto* callee = call->getCalledFunction();
    callee->setDoesNotAccessMemory();
    callee->setDoesNotThrow();
    callee->setWillReturn();
    callee->setSpeculatable();
    replace(*shuffle, call);
  }
}

} // namespace tw::tpc::frontend
