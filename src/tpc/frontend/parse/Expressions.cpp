// The restrictions on expressions; see Restrictions.h.
#include "tpc/frontend/parse/Checks.h"
#include "tpc/frontend/parse/Declarations.h"
#include "tpc/isa/Floats.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

namespace tw::tpc::frontend {
namespace {

using clang::Expr;
using clang::QualType;

constexpr llvm::StringLiteral kOnGlobalPointer =
    "unsupported operation on global pointer: it comes from gen_addr, and can only be loaded from "
    "and stored to";
constexpr llvm::StringLiteral kOnPredicate =
    "this operation is not allowed on 'bool256', 'bool128' or 'bool64' operands";
constexpr llvm::StringLiteral kOnByteFloat =
    "an 8-bit float has no operators and no casts, except from a constant: use an intrinsic such "
    "as v_convert_f8_to_bf16_all_b or v_f8_mac_acc32_b";

class ExpressionCheck : public Check {
public:
  using Check::Check;

  bool VisitCallExpr(clang::CallExpr* call) override {
    if (call->containsErrors() || llvm::isa<clang::CXXPseudoDestructorExpr>(call->getCallee()))
      return true;
    if (!call->getDirectCallee())
      refuse(call->getBeginLoc(), "pointers to function are not allowed", call->getSourceRange());
    else if (labelOf(call->getDirectCallee()).starts_with(kPrintf))
      checkPrintf(*call);
    return true;
  }

  bool VisitArraySubscriptExpr(clang::ArraySubscriptExpr* access) override {
    const QualType type = access->getBase()->getType();
    const Expr* index = access->getIdx();
    if (isGlobalPointer(type))
      refuseAt(*access, kOnGlobalPointer);
    if (!type->isVectorType() || index->isValueDependent())
      return true;
    clang::Expr::EvalResult value;
    const bool isConstant = index->EvaluateAsInt(value, context);
    if (isFullVector(type) && (!printed.contains(access) || isPredicate(type)))
      refuseLaneAccess(*access, type);
    else if (isIndex(type) && !isConstant)
      refuseAt(*index, "index of vector type must be a constant integer expression");
    else if (isConstant &&
             value.Val.getInt().uge(type->castAs<clang::VectorType>()->getNumElements()))
      refuseAt(*index, "index of vector type is out of range");
    return true;
  }

  bool VisitExtVectorElementExpr(clang::ExtVectorElementExpr* access) override {
    const QualType type = access->getBase()->getType();
    if (isFullVector(access->isArrow() ? type->getPointeeType() : type))
      refuseLaneAccess(*access, type);
    return true;
  }

  bool VisitInitListExpr(clang::InitListExpr* list) override {
    if (!list->isSemanticForm() || list->getType().isNull() || !isFullVector(list->getType()))
      return true;
    for (const Expr* lane : list->inits())
      if (lane && !isFullVector(lane->getType()) && !isZero(*lane)) {
        refuseAt(*lane, "this vector type cannot be initialized element by element: omit the "
                        "braces to give every lane the value");
        break;
      }
    return true;
  }

  bool VisitUnaryOperator(clang::UnaryOperator* operation) override {
    const QualType type = operation->getSubExpr()->getType();
    const bool isArithmetic = operation->isIncrementDecrementOp() ||
                              llvm::is_contained({clang::UO_Plus, clang::UO_Minus, clang::UO_LNot},
                                                 operation->getOpcode());
    if (isArithmetic && isGlobalPointer(type))
      refuseAt(*operation, kOnGlobalPointer);
    if (isArithmetic && isPredicate(type))
      refuseAt(*operation, kOnPredicate);
    if (isArithmetic && byteFloatOf(type) != Type::None)
      refuseAt(*operation, kOnByteFloat);
    return true;
  }

  bool VisitBinaryOperator(clang::BinaryOperator* operation) override {
    if (operation->isCommaOp() || operation->containsErrors())
      return true;
    const Expr *left = operation->getLHS(), *right = operation->getRHS();
    if (operation->getOpcode() == clang::BO_Assign) {
      if (isGlobalPointer(left->getType()) && !isFreshAddress(*right))
        refuseAt(*operation, kOnGlobalPointer);
    } else if (isGlobalPointer(left->getType()) || isGlobalPointer(right->getType())) {
      refuseAt(*operation, kOnGlobalPointer);
    } else if (const llvm::StringRef reason = whyNot(*operation); !reason.empty()) {
      refuseAt(*operation, reason);
    }
    return true;
  }

  bool VisitCastExpr(clang::CastExpr* cast) override {
    const QualType from = cast->getSubExpr()->getType(), to = cast->getType();
    if (cast->containsErrors() || to->isVoidType())
      return true;
    if (byteFloatOf(from) != byteFloatOf(to) && !(from->isVectorType() && to->isVectorType()) &&
        cast->getCastKind() != clang::CK_LValueToRValueBitCast) {
      convertConstant(*cast);
    } else if (isGlobalPointer(from) != isGlobalPointer(to)) {
      if (!isFreshAddress(*cast) || !isGlobalPointer(to) ||
          llvm::isa<clang::CallExpr>(cast->IgnoreParenCasts()))
        refuseAt(*cast, kOnGlobalPointer);
    } else if (from->isPointerType() && to->isPointerType() && !isGlobalPointer(to)) {
      if (!from->isVoidPointerType() && !to->isVoidPointerType() &&
          holdsVectors(from->getPointeeType()) != holdsVectors(to->getPointeeType()))
        refuseAt(*cast, "invalid conversion between " + quoted(from) + " and " + quoted(to) +
                            ": vectors and scalars live in different memories");
    } else if (from->isVectorType() && to->isVectorType() && isPredicate(from) != isPredicate(to)) {
      refuseAt(*cast, "invalid conversion between " + quoted(from) + " and " + quoted(to));
    } else if (cast->getCastKind() == clang::CK_VectorSplat && isPredicate(to)) {
      // A scalar sets all of a predicate's bits or none.
      const auto converted = [&](Expr* value, QualType type, clang::CastKind kind) {
        return clang::ImplicitCastExpr::Create(context, type, kind, value, nullptr,
                                               clang::VK_PRValue, {});
      };
      cast->setSubExpr(
          converted(converted(cast->getSubExpr(), context.BoolTy, clang::CK_IntegralToBoolean),
                    from, clang::CK_BooleanToSignedIntegral));
    }
    return true;
  }

  bool VisitCXXNewExpr(clang::CXXNewExpr* allocation) override {
    refuseAt(*allocation, "'new' is not supported: there is no heap");
    return true;
  }

  bool VisitCXXDeleteExpr(clang::CXXDeleteExpr* release) override {
    refuseAt(*release, "'delete' is not supported: there is no heap");
    return true;
  }

  bool VisitAddrLabelExpr(clang::AddrLabelExpr* address) override {
    refuseAt(*address, "the address of a label is not supported");
    return true;
  }

private:
  void refuseAt(const Expr& expression, const llvm::Twine& message) {
    refuse(expression.getExprLoc(), message, expression.getSourceRange());
  }

  /// Replaces the constant that is cast to an 8-bit float with the bits of that float.
  void convertConstant(clang::CastExpr& cast) {
    const Expr& source = *cast.getSubExpr();
    Expr::EvalResult known;
    if (byteFloatOf(source.getType()) != Type::None || source.isValueDependent() ||
        !source.EvaluateAsRValue(known, context) || !(known.Val.isInt() || known.Val.isFloat()))
      return refuseAt(cast, kOnByteFloat);
    const double value = known.Val.isInt()
                             ? known.Val.getInt().roundToDouble(known.Val.getInt().isSigned())
                             : known.Val.getFloat().convertToDouble();
    const uint32_t bits =
        FloatFormat::of(byteFloatOf(cast.getType())).encode(value, Rounding::NearestEven);
    cast.setSubExpr(clang::IntegerLiteral::Create(context, llvm::APInt(32, bits), context.IntTy,
                                                  source.getExprLoc()));
    cast.setCastKind(clang::CK_IntegralCast);
  }

  void refuseLaneAccess(const Expr& access, QualType type) {
    refuseAt(access, "access to elements of type " + quoted(type) + " is not allowed" +
                         (isPredicate(type) ? "" : ", except as the value of printf"));
  }

  bool isConstant(const Expr& value) const {
    return !value.isValueDependent() && value.isEvaluatable(context);
  }

  bool isZero(const Expr& value) const {
    bool isSet = false;
    return value.isValueDependent() || (value.EvaluateAsBooleanCondition(isSet, context) && !isSet);
  }

  bool isFreshAddress(const Expr& value) const {
    const Expr* source = value.IgnoreParenCasts();
    if (const auto* chain = llvm::dyn_cast<clang::BinaryOperator>(source))
      return chain->getOpcode() == clang::BO_Assign;
    return llvm::isa<clang::CallExpr>(source) ||
           source->isNullPointerConstant(context, Expr::NPC_ValueDependentIsNull);
  }

  llvm::StringRef whyNot(const clang::BinaryOperator& operation) const {
    using Operator = clang::BinaryOperator;
    const clang::BinaryOperatorKind kind =
        operation.isCompoundAssignmentOp()
            ? Operator::getOpForCompoundAssignment(operation.getOpcode())
            : operation.getOpcode();
    const QualType left = operation.getLHS()->getType(), right = operation.getRHS()->getType();
    if (isPredicate(left) || isPredicate(right))
      return Operator::isBitwiseOp(kind) || Operator::isEqualityOp(kind) ? "" : kOnPredicate.data();
    if (byteFloatOf(left) != Type::None || byteFloatOf(right) != Type::None)
      return kOnByteFloat;
    if ((isIndex(left) || isIndex(right)) &&
        (Operator::isShiftOp(kind) || Operator::isLogicalOp(kind)))
      return "operation is not supported for int5 datatype";
    const auto* vector = right->getAs<clang::VectorType>();
    const QualType lane = vector ? vector->getElementType() : right;
    if (kind == clang::BO_Mul && vector && lane->isIntegerType() && context.getTypeSize(lane) < 32)
      return "multiplication is not supported for this operand type: the product of 8- or 16-bit "
             "lanes is wider, and comes from an intrinsic such as v_i16_mul_b";
    if (kind == clang::BO_Div && lane->isBFloat16Type() && !isConstant(*operation.getRHS()))
      return "division of bf16 is supported only by a constant";
    return "";
  }

  void checkPrintf(const clang::CallExpr& call) {
    const auto* format =
        llvm::dyn_cast<clang::StringLiteral>(call.getArg(0)->IgnoreParenImpCasts());
    if (!format || format->getCharByteWidth() != 1)
      refuseAt(*call.getArg(0), "the format of printf must be a string literal");
    if (call.getNumArgs() > 2)
      refuseAt(*call.getArg(2), "printf takes at most one value");
    if (call.getNumArgs() < 2)
      return;
    const Expr* value = call.getArg(1);
    printed.insert(value->IgnoreParenImpCasts());
    if (!value->getType()->isArithmeticType() || context.getTypeSize(value->getType()) > 32)
      refuseAt(*value,
               "printf takes a number or one lane of a vector, not " + quoted(value->getType()));
  }

  llvm::DenseSet<const Expr*> printed;
};

} // namespace

std::unique_ptr<Check> checkExpressions(clang::ASTContext& context) {
  return std::make_unique<ExpressionCheck>(context);
}

} // namespace tw::tpc::frontend
