#include "cc/Gcc17.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprConcepts.h>
#include <clang/Basic/SourceManager.h>

namespace tw::cc {
namespace {

using namespace clang;

class Visitor : public DynamicRecursiveASTVisitor {
public:
  explicit Visitor(ASTContext& context) : context(context) {}

  bool VisitConceptDecl(ConceptDecl* declaration) override {
    return needsCpp20(declaration->getLocation(), "a concept");
  }

  bool VisitRequiresExpr(RequiresExpr* expression) override {
    return needsCpp20(expression->getBeginLoc(), "'requires'");
  }

  bool VisitFunctionDecl(FunctionDecl* function) override {
    return !function->getTrailingRequiresClause() ||
           needsCpp20(function->getLocation(), "'requires'");
  }

  bool VisitTemplateDecl(TemplateDecl* declaration) override {
    const TemplateParameterList& parameters = *declaration->getTemplateParameters();
    if (parameters.hasAssociatedConstraints())
      return needsCpp20(declaration->getLocation(), "a constraint on a template");
    // The call operator of a generic lambda is implicit code, and is not visited.
    return llvm::none_of(parameters, [](const NamedDecl* each) { return each->isImplicit(); }) ||
           needsCpp20(declaration->getLocation(), "a function with an 'auto' parameter");
  }

  bool VisitVarDecl(VarDecl* variable) override {
    const Expr* initial = variable->getInit();
    if (variable->hasGlobalStorage() && initial && !variable->isTemplated() &&
        !variable->hasConstantInitialization() && !initial->isConstantInitializer(context, false))
      warn(variable->getLocation(),
           "'" + variable->getNameAsString() + "' is static, and its initial value is no constant");
    return true;
  }

private:
  bool needsCpp20(clang::SourceLocation location, const std::string& what) {
    warn(location, what + " needs C++20");
    return true;
  }

  void warn(clang::SourceLocation location, const std::string& message) {
    DiagnosticsEngine& engine = context.getDiagnostics();
    engine.Report(location, engine.getCustomDiagID(DiagnosticsEngine::Warning, "%0")) << message;
  }

  ASTContext& context;
};

class Consumer : public ASTConsumer {
public:
  explicit Consumer(std::function<bool(std::string_view)> applies) : applies(std::move(applies)) {}

  void HandleTranslationUnit(ASTContext& context) override {
    const SourceManager& sources = context.getSourceManager();
    if (context.getDiagnostics().hasErrorOccurred())
      return;
    for (Decl* declaration : context.getTranslationUnitDecl()->decls())
      if (const PresumedLoc place = sources.getPresumedLoc(declaration->getLocation());
          place.isValid() && applies(place.getFilename()))
        Visitor(context).TraverseDecl(declaration);
  }

private:
  std::function<bool(std::string_view)> applies;
};

} // namespace

std::unique_ptr<ASTConsumer> warnForGcc17(std::function<bool(std::string_view)> applies) {
  return std::make_unique<Consumer>(std::move(applies));
}

} // namespace tw::cc
