#include "tpc/frontend/parse/Declarations.h"

#include <clang/AST/Attr.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

namespace tw::tpc::frontend {
namespace {

bool isPrintf(llvm::StringRef name) {
  return name.consume_front("printf") &&
         llvm::is_contained({"", "_st", "_i", "_ui", "_s", "_us", "_c", "_uc", "_f", "_bf"}, name);
}

class Source : public clang::ExternalSemaSource {
public:
  Source(clang::ASTContext& context, const Dialect& dialect, Arch arch)
      : context(context), dialect(dialect), arch(arch) {}

  /// Clang comes here only when the source has no such name, so its own names win.
  bool LookupUnqualified(clang::LookupResult& result, clang::Scope*) override {
    clang::IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
    if (!name || result.isForRedeclaration() ||
        result.getLookupKind() != clang::Sema::LookupOrdinaryName)
      return false;
    const auto [entry, isNew] = known.try_emplace({name, dialect.isPrintfEnabled()});
    if (isNew)
      entry->second = declare(*name);
    for (clang::NamedDecl* declaration : entry->second)
      result.addDecl(declaration);
    result.resolveKind();
    return !result.empty();
  }

private:
  using Declarations = llvm::SmallVector<clang::NamedDecl*, 5>;

  Declarations declare(clang::IdentifierInfo& name) {
    if (isPrintf(name.getName()))
      return {function(name, dialect.isPrintfEnabled() ? kPrintf : kSilentPrintf, context.IntTy,
                       {context.getPointerType(context.CharTy.withConst())}, true)};
    const Intrinsic* intrinsic = findIntrinsic(name.getName());
    if (!intrinsic || !intrinsic->existsOn(arch) || name.getName().starts_with(kOwnPrefix)) {
      clang::NamedDecl* spare = inPrelude("__tw_spare_" + name.getName().str());
      return spare ? Declarations{spare} : Declarations{};
    }
    // C has no default arguments, so there is an overload for each count.
    Declarations overloads;
    llvm::SmallVector<clang::QualType> parameters;
    for (const Intrinsic::Parameter& parameter : intrinsic->parameters)
      parameters.push_back(typeOf(*parameter.type));
    for (size_t count = intrinsic->requiredArguments(); count <= parameters.size(); ++count) {
      overloads.push_back(function(
          name, (kWrittenPrefix + name.getName() + "." + llvm::Twine(count)).str(),
          typeOf(*intrinsic->result), llvm::ArrayRef(parameters).take_front(count), false));
      if (intrinsic->requiredArguments() != parameters.size())
        overloads.back()->addAttr(clang::OverloadableAttr::CreateImplicit(context));
    }
    return overloads;
  }

  clang::FunctionDecl* function(clang::IdentifierInfo& name, llvm::StringRef label,
                                clang::QualType result, llvm::ArrayRef<clang::QualType> parameters,
                                bool isVariadic) {
    clang::FunctionProtoType::ExtProtoInfo details;
    details.Variadic = isVariadic;
    auto* made = clang::FunctionDecl::Create(
        context, context.getTranslationUnitDecl(), {}, {}, &name,
        context.getFunctionType(result, parameters, details), nullptr, clang::SC_Extern);
    llvm::SmallVector<clang::ParmVarDecl*> declared;
    for (const clang::QualType type : parameters) {
      declared.push_back(clang::ParmVarDecl::Create(context, made, {}, {}, nullptr, type, nullptr,
                                                    clang::SC_None, nullptr));
      declared.back()->setScopeInfo(0, declared.size() - 1);
    }
    made->setParams(declared);
    made->setImplicit();
    made->addAttr(clang::AsmLabelAttr::CreateImplicit(context, label));
    return made;
  }

  clang::NamedDecl* inPrelude(llvm::StringRef name) const {
    const auto found = context.getTranslationUnitDecl()->lookup(&context.Idents.get(name));
    return found.empty() ? nullptr : found.front();
  }

  clang::QualType typeOf(const CType& type) const {
    if (type.file == Kind::None)
      return context.VoidTy;
    if (type.file == Kind::AD)
      return context.getPointerType(context.getAddrSpaceQualType(
          context.VoidTy, clang::getLangASFromTargetAS(kGlobalAddressSpace)));
    if (type.name == kPointerVariable)
      return context.VoidPtrTy;
    if (type.members == 1 && (type.file == Kind::S || type.file == Kind::SP))
      return std::array<clang::QualType, size_t(Type::I64)>{
          // In the order of `Type`.
          context.FloatTy,
          context.BFloat16Ty,
          context.IntTy,
          context.UnsignedIntTy,
          context.CharTy,
          context.UnsignedCharTy,
          context.BoolTy,
          context.ShortTy,
          context.UnsignedShortTy,
          context.CharTy,
          context.UnsignedCharTy,
          context.Float16Ty,
          context.getBitIntType(true, 8),
          context.getBitIntType(false, 8)}[size_t(type.lane)];
    const auto* name = llvm::dyn_cast_or_null<clang::TypedefNameDecl>(inPrelude(type.name));
    // The name is missing only if the source has redefined it, which is already an error.
    return name ? context.getTypedefType(clang::ElaboratedTypeKeyword::None, std::nullopt, name)
                : clang::QualType(context.IntTy);
  }

  clang::ASTContext& context;
  const Dialect& dialect;
  Arch arch;
  std::map<std::pair<const clang::IdentifierInfo*, bool>, Declarations> known;
};

} // namespace

llvm::IntrusiveRefCntPtr<clang::ExternalSemaSource>
declareOnDemand(clang::ASTContext& context, const Dialect& dialect, Arch arch) {
  return llvm::makeIntrusiveRefCnt<Source>(context, dialect, arch);
}

llvm::StringRef labelOf(const clang::FunctionDecl* function) {
  const auto* label = function ? function->getAttr<clang::AsmLabelAttr>() : nullptr;
  return label && label->isImplicit() ? label->getLabel() : "";
}

} // namespace tw::tpc::frontend
