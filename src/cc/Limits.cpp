#include "cc/Limits.h"

#include "support/Text.h"

#include <clang/AST/Decl.h>

namespace tw::cc {
namespace {

constexpr size_t kMostTokens = 2'000'000;
/// Between semicolons. A chain of operators is flat to the parser, but a deep tree afterwards.
constexpr size_t kMostOperators = 10'000;
constexpr size_t kMostCommas = 100'000;
constexpr size_t kMostInstantiations = 50'000;
/// Several hundred levels of brackets, or a few thousand of `else if`.
constexpr uintptr_t kMostParserStack = 4 << 20;

uintptr_t stackAddress() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

void refuse(clang::DiagnosticsEngine& engine, clang::SourceLocation location,
            const std::string& message) {
  engine.Report(location, engine.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "%0")) << message;
}

struct TokenWatcher {
  clang::DiagnosticsEngine& engine;
  std::function<void(clang::Token&)> onToken;
  uintptr_t stackTop = stackAddress();
  size_t tokens = 0;
  size_t operators = 0;
  size_t commas = 0;
  bool ended = false;

  void operator()(const clang::Token& token) {
    auto& held = const_cast<clang::Token&>(token);
    if (onToken && !ended)
      onToken(held);
    if (token.is(clang::tok::semi))
      operators = commas = 0;
    else if (token.is(clang::tok::comma))
      ++commas;
    else if (clang::tok::getPunctuatorSpelling(token.getKind()))
      ++operators;
    ++tokens;
    if (const std::string excess = ended ? "" : whatExceeds(); !excess.empty()) {
      refuse(engine, token.getLocation(), excess);
      ended = true;
    }
    // The parser holds this very token, and unwinds when it sees the end of the file.
    if (ended && !token.isAnnotation()) {
      held.setKind(clang::tok::eof);
      held.setIdentifierInfo(nullptr);
    }
  }

  std::string whatExceeds() const {
    if (stackAddress() + kMostParserStack < stackTop)
      return "the code is nested too deeply";
    if (operators > kMostOperators)
      return concat("a statement has more than ", kMostOperators, " operators and brackets");
    if (commas > kMostCommas)
      return concat("a statement has more than ", kMostCommas, " commas");
    if (tokens > kMostTokens)
      return concat("the source has more than ", kMostTokens, " tokens");
    return {};
  }
};

/// After a fatal error Clang instantiates nothing more.
class InstantiationCounter : public clang::ASTConsumer {
public:
  explicit InstantiationCounter(clang::DiagnosticsEngine& engine) : engine(engine) {}

  void HandleTagDeclDefinition(clang::TagDecl* type) override { count(*type); }
  void HandleCXXImplicitFunctionInstantiation(clang::FunctionDecl* function) override {
    count(*function);
  }
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) override {
    count(*variable);
  }

private:
  void count(const clang::Decl& made) {
    if (++instantiations == kMostInstantiations)
      refuse(engine, made.getLocation(),
             concat("templates were instantiated ", kMostInstantiations, " times without an end"));
  }

  clang::DiagnosticsEngine& engine;
  size_t instantiations = 0;
};

} // namespace

std::unique_ptr<clang::ASTConsumer> enforceLimits(clang::Preprocessor& preprocessor,
                                                  std::function<void(clang::Token&)> onToken) {
  preprocessor.setTokenWatcher(TokenWatcher{preprocessor.getDiagnostics(), std::move(onToken)});
  return std::make_unique<InstantiationCounter>(preprocessor.getDiagnostics());
}

} // namespace tw::cc
