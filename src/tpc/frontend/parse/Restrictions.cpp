#include "tpc/frontend/parse/Checks.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/TypeLoc.h>

namespace tw::tpc::frontend {

using clang::QualType;

namespace {

bool isGlobal(QualType type) {
  return type.getAddressSpace() == clang::getLangASFromTargetAS(kGlobalAddressSpace);
}

const clang::RecordDecl* definitionOf(QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  return record ? record->getDefinition() : nullptr;
}

constexpr llvm::StringLiteral kNarrowMembers =
    "arrays or structures containing more than one value shorter than 32 bits are not supported";

class DeclarationCheck : public Check {
public:
  DeclarationCheck(clang::ASTContext& context, const Dialect& dialect, const Options& options,
                   Entry& entry)
      : Check(context), dialect(dialect), options(options), entry(entry) {}

  bool VisitBuiltinTypeLoc(clang::BuiltinTypeLoc written) override {
    using enum clang::BuiltinType::Kind;
    if (llvm::is_contained({Double, LongDouble, LongLong, ULongLong, Half, Float16},
                           written.getTypePtr()->getKind()) &&
        written.getBeginLoc().isValid() &&
        !context.getSourceManager().isInSystemHeader(written.getBeginLoc()))
      refuse(written.getBeginLoc(),
             written.getType().getAsString() + " is not supported on this target",
             written.getSourceRange());
    return true;
  }

  bool VisitValueDecl(clang::ValueDecl* value) override {
    if (!llvm::isa<clang::FunctionDecl>(value) && !value->isImplicit())
      checkType(value->getType(), value->getLocation());
    return true;
  }

  bool VisitVarDecl(clang::VarDecl* variable) override {
    const QualType type = variable->getType();
    if (isGlobal(context.getBaseElementType(type)))
      refuse(variable->getLocation(), "variables in global address space are not allowed");
    if (isGlobalPointer(type) && variable->hasGlobalStorage())
      refuse(variable->getLocation(),
             "global or static variables of global pointer type are not allowed");
    // Local memory is not initialised at load, and clearing a staging buffer would slow every run.
    if (variable->hasGlobalStorage() && !variable->hasInit() && type->isArrayType() &&
        dialect.isMarkedLocal(variable->getLocation()))
      variable->addAttr(clang::LoaderUninitializedAttr::CreateImplicit(context));
    return true;
  }

  bool VisitFunctionDecl(clang::FunctionDecl* function) override {
    if (function->isVariadic())
      refuse(function->getLocation(), "variadic functions are not allowed");
    if (function->isVirtualAsWritten())
      refuse(function->getLocation(), "virtual functions are not supported");
    checkType(function->getReturnType(), function->getLocation());
    if (function->getIdentifier() && function->getName() == options.entry &&
        function->isThisDeclarationADefinition() &&
        function->getDeclContext()->getRedeclContext()->isTranslationUnit())
      takeEntry(*function);
    return true;
  }

  void checkRecord(const clang::RecordDecl& record) {
    if (const auto* type = llvm::dyn_cast<clang::CXXRecordDecl>(&record)) {
      if (type->isLambda())
        return;
      if (type->getNumVBases() != 0)
        refuse(record.getLocation(), "virtual base classes are not supported");
    }
    const clang::FieldDecl* previous = nullptr;
    for (const clang::FieldDecl* field : record.fields()) {
      if (isGlobalPointer(field->getType()))
        refuse(field->getLocation(), "fields cannot be global pointers");
      if (previous && holdsVectors(previous->getType()) != holdsVectors(field->getType()))
        refuse(field->getLocation(),
               "all field types must have either vector or static allocation: vectors and scalars "
               "live in different memories");
      if (previous && !record.isUnion() && endsNarrow(previous->getType()))
        refuse(record.getLocation(), kNarrowMembers);
      previous = field;
    }
  }

  void checkEntryExists() {
    const clang::SourceManager& sources = context.getSourceManager();
    if (!entry.function && !context.getDiagnostics().hasErrorOccurred())
      refuse(sources.getLocForStartOfFile(sources.getMainFileID()),
             "the entry function '" + options.entry + "' is not defined");
  }

private:
  bool endsNarrow(QualType type) const {
    type = context.getBaseElementType(type);
    if (const clang::RecordDecl* record = definitionOf(type))
      return llvm::any_of(record->fields(),
                          [&](const auto* field) { return endsNarrow(field->getType()); });
    return type->isArithmeticType() && context.getTypeSize(type) < 32;
  }

  void checkType(QualType type, clang::SourceLocation at) {
    if (type->isFunctionPointerType() || type->isFunctionReferenceType() ||
        type->isMemberFunctionPointerType()) {
      refuse(at, "pointers to function are not allowed");
    } else if (type->isVariableArrayType()) {
      refuse(at, "variable length arrays are not supported");
    } else if (const clang::ArrayType* array = context.getAsArrayType(type)) {
      const auto* sized = llvm::dyn_cast<clang::ConstantArrayType>(array);
      if (isGlobalPointer(array->getElementType()))
        refuse(at, "arrays of global pointers are not allowed");
      if (sized && sized->getSize().ugt(1) && endsNarrow(type))
        refuse(at, kNarrowMembers);
      checkType(array->getElementType(), at);
    } else if (type->isPointerType()) {
      const QualType pointee = type->getPointeeType();
      if (isGlobalPointer(pointee))
        refuse(at, "pointers to global pointers are not allowed");
      else if (isGlobal(pointee) && !pointee->isRealType() && !pointee->isVectorType() &&
               !pointee->isVoidType())
        refuse(at, "global pointers may point to integer, floating or vector types only");
      checkType(pointee, at);
    } else if (type->isAnyComplexType() || type->isAtomicType() || type->isBitIntType()) {
      refuse(at, quoted(type) + " is not supported on this target");
    }
  }

  static bool isTensor(QualType type) {
    for (const auto* name = type->getAs<clang::TypedefType>(); name;
         name = name->desugar()->getAs<clang::TypedefType>())
      if (name->getDecl()->getName() == "tensor")
        return true;
    return false;
  }

  Type scalarType(QualType type) const {
    if (type->isBooleanType())
      return Type::Bool;
    if (const Type small = byteFloatOf(type); small != Type::None)
      return small;
    if (type->isFloatingType())
      return type->isBFloat16Type() ? Type::BF16 : type->isFloat16Type() ? Type::F16 : Type::F32;
    return integerOf(context.getTypeSize(type) / 8, type->isSignedIntegerType());
  }

  void takeEntry(clang::FunctionDecl& function) {
    if (entry.function == &function)
      return;
    if (entry.function)
      return refuse(function.getLocation(), "the entry function cannot be overloaded");
    entry.function = &function;
    function.addAttr(clang::UsedAttr::CreateImplicit(context));
    if (function.isInlineSpecified())
      refuse(function.getLocation(), "entry function is not allowed to be declared inline");
    if (clang::DiagnosticsEngine& engine = context.getDiagnostics();
        !function.getReturnType()->isVoidType())
      engine.Report(function.getLocation(),
                    engine.getCustomDiagID(clang::DiagnosticsEngine::Warning,
                                           "entry function must return 'void'"));
    unsigned tensors = 0;
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      const QualType type = parameter->getType();
      const std::string name = parameter->getNameAsString();
      if (!type->isBuiltinType() || !type->isArithmeticType()) {
        refuse(parameter->getLocation(),
               "parameter '" + name +
                   "' of entry function has wrong type: it must be a tensor or a built-in scalar",
               parameter->getSourceRange());
        continue;
      }
      if (isTensor(type) && tensors++ == options.maxTensors())
        refuse(parameter->getLocation(),
               "too many tensors are declared: the limit is " + llvm::Twine(options.maxTensors()));
      entry.parameters.push_back({name, isTensor(type) ? Type::None : scalarType(type)});
    }
  }

  const Dialect& dialect;
  const Options& options;
  Entry& entry;
};

class Consumer : public clang::ASTConsumer {
public:
  Consumer(clang::ASTContext& context, const Dialect& dialect, const Options& options, Entry& entry)
      : declarations(context, dialect, options, entry), expressions(checkExpressions(context)) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) {
      declarations.TraverseDecl(declaration);
      expressions->TraverseDecl(declaration);
    }
    return true;
  }

  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    const auto* record = llvm::dyn_cast<clang::RecordDecl>(tag);
    if (record && !record->isTemplated() && !record->isInvalidDecl())
      declarations.checkRecord(*record);
  }

  void HandleTranslationUnit(clang::ASTContext&) override { declarations.checkEntryExists(); }

private:
  DeclarationCheck declarations;
  std::unique_ptr<Check> expressions;
};

} // namespace

bool isGlobalPointer(QualType type) {
  return type->isPointerType() && isGlobal(type->getPointeeType());
}

Check::Check(clang::ASTContext& context) : context(context) { ShouldVisitImplicitCode = true; }

bool Check::TraverseDecl(clang::Decl* declaration) {
  return !declaration || declaration->isTemplated() || declaration->isInvalidDecl() ||
         DynamicRecursiveASTVisitorBase::TraverseDecl(declaration);
}

void Check::refuse(clang::SourceLocation location, const llvm::Twine& message,
                   clang::SourceRange range) {
  clang::DiagnosticsEngine& engine = context.getDiagnostics();
  if (reported.emplace(location, message.str()).second)
    engine.Report(location, engine.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
        << message.str() << range;
}

std::string Check::quoted(QualType type) const {
  return '\'' + type.getUnqualifiedType().getAsString(context.getPrintingPolicy()) + '\'';
}

bool Check::isFullVector(QualType type) const {
  return type->isVectorType() && context.getTypeSize(type) == 8 * kVectorBytes;
}

bool Check::isPredicate(QualType type) const {
  return isFullVector(type) &&
         context.getTypeSize(type->castAs<clang::VectorType>()->getElementType()) == 64;
}

bool Check::holdsVectors(QualType type) const {
  type = context.getBaseElementType(type);
  const clang::RecordDecl* record = definitionOf(type);
  if (record && !record->field_empty())
    return holdsVectors(record->field_begin()->getType());
  return isFullVector(type);
}

std::unique_ptr<clang::ASTConsumer> checkRestrictions(clang::ASTContext& context,
                                                      const Dialect& dialect,
                                                      const Options& options, Entry& entry) {
  return std::make_unique<Consumer>(context, dialect, options, entry);
}

} // namespace tw::tpc::frontend
