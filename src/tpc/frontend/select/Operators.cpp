// Selects instructions for LLVM's operators, on scalars and vectors alike. The upper bits of a
// register that holds a narrow integer are undefined, so the integer is extended only for the
// operations that would read them.
#include "tpc/frontend/select/Conversions.h"
#include "tpc/frontend/select/Selector.h"

namespace tw::tpc::frontend {
namespace {

using llvm::CmpInst;
using llvm::Instruction;

/// Returns the single compare instruction that implements the relation, if there is one. With a NaN
/// operand, only CMP_NEQ is true.
std::optional<Op> compareFor(CmpInst::Predicate relation) {
  switch (CmpInst::isIntPredicate(relation) ? llvm::ICmpInst::getSignedPredicate(relation)
                                            : relation) {
  case CmpInst::ICMP_EQ:
  case CmpInst::FCMP_OEQ:
    return Op::CmpEq;
  case CmpInst::ICMP_NE:
  case CmpInst::FCMP_UNE:
    return Op::CmpNeq;
  case CmpInst::ICMP_SLT:
  case CmpInst::FCMP_OLT:
    return Op::CmpLess;
  case CmpInst::ICMP_SLE:
  case CmpInst::FCMP_OLE:
    return Op::CmpLeq;
  case CmpInst::ICMP_SGT:
  case CmpInst::FCMP_OGT:
    return Op::CmpGrt;
  case CmpInst::ICMP_SGE:
  case CmpInst::FCMP_OGE:
    return Op::CmpGeq;
  default:
    return {};
  }
}

/// LOOP makes a signed comparison, so signed is preferred where either would be correct.
bool hasSign(const CmpInst& compare) {
  const auto* integers = llvm::dyn_cast<llvm::ICmpInst>(&compare);
  return !compare.isUnsigned() || (integers && integers->hasSameSign());
}

} // namespace

Source Selector::extended(const llvm::Value* value, bool withSign) {
  const Source source = sourceOf(value);
  if (source.file == Kind::SP)
    return emitter.select(source, Source::constant(Kind::S, withSign ? ~0U : 1),
                          Source::constant(Kind::S, 0));
  return source.file == Kind::S && value->getType()->isIntegerTy()
             ? emitter.extend(source, value->getType()->getIntegerBitWidth(), withSign)
             : source;
}

Type Selector::comparable(const llvm::Value* a, const llvm::Value* b, bool withSign,
                          Operation& operation) {
  const Type type = typeOf(a->getType(), withSign);
  const bool isWord = laneBytes(type) == 4 || type == Type::Bool;
  operation.a = isWord ? extended(a, withSign) : sourceOf(a);
  operation.b = isWord ? extended(b, withSign) : sourceOf(b);
  return type == Type::Bool ? integerOf(4, withSign) : type;
}

Source Selector::selectBinary(const llvm::BinaryOperator& operation) {
  const Kind file = fileOf(operation.getType());
  const llvm::Value *left = operation.getOperand(0), *right = operation.getOperand(1);
  const Source a = sourceOf(left), b = sourceOf(right);
  Type type = typeOf(operation.getType());
  if (file == Kind::S && !isFloat(type))
    type = Type::I32;
  const auto plain = [&](Op op) { return emitter.binary(op, type, a, b); };
  if (type == Type::Bool) {
    if (operation.getOpcode() == Instruction::And || operation.getOpcode() == Instruction::Or)
      return plain(operation.getOpcode() == Instruction::And ? Op::And : Op::Or);
    if (operation.getOpcode() != Instruction::Xor)
      unsupported("arithmetic on predicates");
    if (b.isConstant())
      return b.is(0) ? a : !a;
    const Source differs = emitter.binary(Op::Xor, type, a.inverted ? !a : a, b.inverted ? !b : b);
    return a.inverted == b.inverted ? differs : !differs;
  }
  switch (operation.getOpcode()) {
  case Instruction::Add:
  case Instruction::FAdd:
    return plain(Op::Add);
  case Instruction::Sub:
  case Instruction::FSub:
    return plain(Op::Sub);
  case Instruction::Mul:
  case Instruction::FMul:
    return plain(Op::Mul);
  case Instruction::And:
    return plain(Op::And);
  // An OR of disjoint bits becomes an ADD, which the back end can analyse.
  case Instruction::Or:
    return plain(file == Kind::S &&
                         llvm::cast<llvm::PossiblyDisjointInst>(operation).isDisjoint() &&
                         operation.getType()->isIntegerTy(32)
                     ? Op::Add
                     : Op::Or);
  case Instruction::Xor:
    return plain(Op::Xor);
  case Instruction::Shl:
    return emitter.binary(Op::Shl, type, a, extended(right, false));
  case Instruction::LShr: {
    const Source value = extended(left, false);
    return emitter.binary(Op::Shr, integerOf(laneBytes(type), false), value,
                          extended(right, false));
  }
  case Instruction::AShr: {
    // ASH shifts left by a signed count.
    const Source value = extended(left, true);
    Source count = Source::constant(file, -b.operand.value, type);
    if (const Source scalar{Kind::S, b.operand};
        b.operand.kind == Kind::S && file == Kind::V && laneBytes(b.lane) == laneBytes(type))
      count = Source::broadcast(
          emitter.binary(Op::Sub, Type::I32, Source::constant(Kind::S, 0), scalar), b.lane);
    else if (!b.isConstant() || Source::constant(file, b.operand.value, type) != b)
      count = emitter.binary(Op::Sub, type, Source::constant(file, 0), extended(right, false));
    return emitter.binary(Op::Ash, type, value, count);
  }
  default:
    unsupported(llvm::Twine("the operation '") + operation.getOpcodeName() + "'");
  }
}

Source Selector::selectCast(const llvm::CastInst& cast) {
  const llvm::Value* operand = cast.getOperand(0);
  const Kind file = fileOf(cast.getType()), origin = fileOf(operand->getType());
  const Source value = sourceOf(operand);
  const Instruction::CastOps kind = cast.getOpcode();
  const bool withSign = kind == Instruction::SExt || kind == Instruction::SIToFP ||
                        kind == Instruction::FPToSI ||
                        (llvm::isa<llvm::PossiblyNonNegInst>(cast) && kind == Instruction::UIToFP &&
                         cast.hasNonNeg());
  const Type from = typeOf(operand->getType(), withSign), to = typeOf(cast.getType(), withSign);
  const auto convert = [&](const Source& source, Type in, Type out, Rounding rounding) {
    return convertLanes(emitter, source, in, out, rounding);
  };
  if (file == origin && file == Kind::VP)
    return value;
  if (origin == Kind::VP && file == Kind::V && kind != Instruction::BitCast) {
    uint32_t set = withSign ? ~0U : 1;
    if (isFloat(to))
      set = powerOfTwo(to, 0) | uint32_t{withSign} << (laneBits(to) - 1);
    return emitter.select(value, Source::constant(file, set, to), Source::constant(file, 0));
  }
  switch (kind) {
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::IntToPtr:
    if (file != Kind::S)
      break;
    return extended(operand, withSign);
  case Instruction::Trunc:
  case Instruction::PtrToInt:
    if (to == Type::Bool && origin != Kind::AD) {
      const Type bits = origin == Kind::S ? Type::I32 : from;
      return emitter.compare(Op::CmpNeq, bits, emitter.binary(Op::And, bits, value, 1U),
                             Source::constant(origin, 0));
    }
    [[fallthrough]];
  case Instruction::BitCast:
    if (file != origin)
      break;
    return value;
  case Instruction::FPExt:
  case Instruction::FPTrunc:
    return convert(value, from, to, Rounding::NearestEven);
  case Instruction::SIToFP:
  case Instruction::UIToFP: {
    if (file == Kind::V)
      return convert(value, from, to, Rounding::NearestEven);
    const Source word = extended(operand, withSign);
    if (withSign || !operand->getType()->isIntegerTy(32))
      return convert(word, Type::I32, to, Rounding::NearestEven);
    return convert(convert(word, Type::U32, Type::F32, Rounding::NearestEven), Type::F32, to,
                   Rounding::NearestEven);
  }
  case Instruction::FPToSI:
  case Instruction::FPToUI:
    if (file == Kind::V)
      return convert(value, from, to, Rounding::Csr);
    if (file != Kind::S)
      break;
    return convert(convert(value, from, Type::F32, Rounding::NearestEven), Type::F32,
                   cast.getType()->isIntegerTy(32) ? to : Type::I32, Rounding::Csr);
  default:
    break;
  }
  unsupported("this conversion",
              "predicates, global pointers and data do not convert to each other");
}

Source Selector::selectCompare(const CmpInst& compare) {
  const llvm::Value *left = compare.getOperand(0), *right = compare.getOperand(1);
  const CmpInst::Predicate relation = compare.getPredicate();
  const Kind file = fileOf(left->getType());
  if (file == Kind::AD)
    unsupported("testing a global pointer");
  if (file == Kind::VP) {
    if (!compare.isEquality())
      unsupported("ordering predicates");
    const Source differs = emitter.binary(Op::Xor, Type::Bool, sourceOf(left), sourceOf(right));
    return relation == CmpInst::ICMP_NE ? differs : !differs;
  }
  Operation operands;
  const Type type = comparable(left, right, hasSign(compare), operands);
  const auto test = [&](Op op) { return emitter.compare(op, type, operands.a, operands.b); };
  if (const std::optional<Op> op = compareFor(relation))
    return test(*op);
  if (const std::optional<Op> op = compareFor(compare.getInversePredicate()))
    return !test(*op);
  // The remaining relations test whether two floats are ordered, or ordered and different.
  const bool mayBeEqual = relation == CmpInst::FCMP_ORD || relation == CmpInst::FCMP_UNO;
  const Source below = test(Op::CmpLess);
  const Source ordered =
      emitter.binary(Op::Or, Type::Bool, below, test(mayBeEqual ? Op::CmpGeq : Op::CmpGrt));
  return CmpInst::isOrdered(relation) ? ordered : !ordered;
}

Sources Selector::selectChoice(const llvm::SelectInst& choice) {
  const Sources ifTrue = membersOf(choice.getTrueValue()),
                ifFalse = membersOf(choice.getFalseValue());
  // A vector compare and a select on its result become one instruction.
  const auto* compare = llvm::dyn_cast<CmpInst>(choice.getCondition());
  if (compare && ifTrue.front().file == Kind::V && compare->getType()->isVectorTy() &&
      compareFor(compare->getPredicate()) && compare->hasOneUse()) {
    Operation select{.result = Kind::V, .c = ifTrue.front(), .d = ifFalse.front()};
    select.type =
        comparable(compare->getOperand(0), compare->getOperand(1), hasSign(*compare), select);
    select.op = kRelations[relationOf(*compareFor(compare->getPredicate()))].select;
    if (select.a.file == Kind::V)
      return emitter.emit(select);
  }
  const Source condition = sourceOf(choice.getCondition());
  Sources members;
  for (const auto& [first, second] : llvm::zip(ifTrue, ifFalse))
    members.push_back(emitter.select(condition, first, second));
  return members;
}

Source Selector::selectBuiltin(const llvm::IntrinsicInst& call) {
  namespace id = llvm::Intrinsic;
  if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call)) {
    Operation operation{extreme->isMin() ? Op::Min : Op::Max};
    operation.type =
        comparable(extreme->getLHS(), extreme->getRHS(), extreme->isSigned(), operation);
    operation.result = fileOf(call.getType());
    return emitter.one(operation);
  }
  const auto argument = [&](unsigned index) { return sourceOf(call.getArgOperand(index)); };
  const Type type = typeOf(call.getType()), bits = integerOf(laneBytes(type), false);
  const uint32_t sign = 1U << (8 * laneBytes(type) - 1);
  switch (call.getIntrinsicID()) {
  case id::fabs:
    return emitter.binary(Op::And, bits, argument(0), sign - 1);
  case id::copysign: {
    const Source magnitude = emitter.binary(Op::And, bits, argument(0), sign - 1);
    return emitter.binary(Op::Or, bits, magnitude,
                          emitter.binary(Op::And, bits, argument(1), sign));
  }
  case id::fma:
  case id::fmuladd: {
    Operation mac{
        .op = Op::Mac, .type = type, .result = fileOf(call.getType()), .tied = {argument(2)}};
    for (const unsigned index : {0, 1}) {
      const llvm::Value* factor = call.getArgOperand(index);
      if (const auto* negation = llvm::dyn_cast<llvm::UnaryOperator>(factor)) {
        factor = negation->getOperand(0);
        mac.set(Switch::Neg, !mac.details.has(Switch::Neg));
      }
      (index == 0 ? mac.a : mac.b) = sourceOf(factor);
    }
    return emitter.one(mac);
  }
  default:
    unsupported("the built-in '" + id::getBaseName(call.getIntrinsicID()).drop_front(5) + "'");
  }
}

} // namespace tw::tpc::frontend
