#include "tpc/frontend/parse/Dialect.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Ownership.h>
#include <llvm/ADT/StringExtras.h>

namespace tw::tpc::frontend {

namespace tok = clang::tok;

/// This pragma is internal. A `#pragma clang loop` that has one of our options is redirected to it.
constexpr llvm::StringLiteral kLongLoopHint = "__tw_loop";

class Dialect::Handler : public clang::PragmaHandler {
public:
  using Reader = void (Dialect::*)(const clang::Token&);
  Handler(llvm::StringRef name, Dialect& dialect, Reader reader)
      : PragmaHandler(name), dialect(dialect), reader(reader) {}

  void HandlePragma(clang::Preprocessor&, clang::PragmaIntroducer, clang::Token& name) override {
    (dialect.*reader)(name);
  }

private:
  Dialect& dialect;
  Reader reader;
};

class Dialect::Callbacks : public clang::PPCallbacks {
public:
  explicit Callbacks(Dialect& dialect) : dialect(dialect) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    dialect.afterLocal |= name.getIdentifierInfo()->isStr("__local");
  }

  void PragmaDirective(clang::SourceLocation hash, clang::PragmaIntroducerKind kind) override {
    if (kind != clang::PIK_HashPragma)
      return;
    const char* start = dialect.compiler.getSourceManager().getCharacterData(hash);
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString({start, strcspn(start, "\r\n/")}, words, "#() \t");
    const auto isOurs = [](llvm::StringRef option) {
      return llvm::is_contained({"machine_unroll_count", "pipelined", "taken", "divide"}, option);
    };
    if (words.size() > 3 && words[1] == "clang" && words[2] == "loop" &&
        llvm::any_of(words, isOurs))
      dialect.preprocessor.EnterToken(dialect.word(kLongLoopHint, hash), false);
  }

private:
  Dialect& dialect;
};

Dialect::Dialect(clang::CompilerInstance& compiler, bool printfEnabled)
    : compiler(compiler), preprocessor(compiler.getPreprocessor()), printfEnabled(printfEnabled) {
  preprocessor.addPPCallbacks(std::make_unique<Callbacks>(*this));
  preprocessor.AddPragmaHandler(new Handler("tpc_printf", *this, &Dialect::readPrintf));
  preprocessor.AddPragmaHandler(new Handler(kLongLoopHint, *this, &Dialect::readLongLoopHint));
  for (const char* name : {"loop_unroll", "loop_unroll_divide", "loop_taken", "loop_pipeline"})
    preprocessor.AddPragmaHandler(new Handler(name, *this, &Dialect::readLoopHint));
  // These pragmas are meant for the vendor's graph compiler, so they are ignored.
  for (const char* name : {"index_space", "index_space_b", "reduction_axes"})
    preprocessor.AddPragmaHandler(new clang::EmptyPragmaHandler(name));
}

void Dialect::watch(clang::Token& token) {
  if (token.isOneOf(tok::kw_for, tok::kw_while, tok::kw_do))
    given.clear();
  else if (token.isOneOf(tok::semi, tok::l_brace))
    afterLocal = inAssembly = false;
  else if (token.is(tok::kw_asm))
    inAssembly = true;
  else if (token.is(tok::string_literal) && inAssembly)
    renamePredicateConstraint(token);
  else if (token.is(tok::identifier) && afterLocal)
    localNames.insert(token.getLocation());
  else if (token.is(tok::numeric_constant) && compiler.getTarget().hasBFloat16Type())
    readShortLiteral(token);
  if (!compiler.getLangOpts().CPlusPlus)
    allowVectorIncrement(token);
  previous = token.getKind();
}

clang::Token Dialect::word(llvm::StringRef text, clang::SourceLocation location) const {
  clang::Token token;
  token.startToken();
  token.setKind(tok::identifier);
  token.setIdentifierInfo(preprocessor.getIdentifierInfo(text));
  token.setLocation(location);
  return token;
}

void Dialect::complain(const clang::Token& at, const llvm::Twine& message) const {
  clang::DiagnosticsEngine& engine = compiler.getDiagnostics();
  engine.Report(at.getLocation(), engine.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0"))
      << message.str();
}

/// Reads from the `(` in `next` to the token after its partner.
bool Dialect::readBracketed(const clang::Token& name, clang::Token& next, Tokens& inside) {
  const bool isBracketed = next.is(tok::l_paren);
  for (int depth = isBracketed; depth > 0 && next.isNot(tok::eod);) {
    preprocessor.Lex(next);
    depth += next.is(tok::l_paren) - next.is(tok::r_paren);
    if (depth > 0)
      inside.push_back(next);
  }
  if (!isBracketed || next.is(tok::eod) || inside.empty()) {
    complain(next,
             "expected a value in parentheses after '" + preprocessor.getSpelling(name) + "'");
    return false;
  }
  preprocessor.Lex(next);
  return true;
}

void Dialect::readPrintf(const clang::Token& name) {
  clang::Token next;
  Tokens inside;
  preprocessor.Lex(next);
  if (!readBracketed(name, next, inside))
    return;
  const std::string state = preprocessor.getSpelling(inside.front());
  if (inside.size() != 1 || next.isNot(tok::eod) || (state != "enable" && state != "disable"))
    complain(inside.front(), "'#pragma tpc_printf' takes 'enable' or 'disable'");
  printfEnabled = state == "enable";
}

void Dialect::readLoopHint(const clang::Token& name) {
  const llvm::StringRef pragma = name.getIdentifierInfo()->getName();
  clang::Token next;
  preprocessor.Lex(next);
  hints.clear();
  if (pragma.starts_with("loop_unroll")) {
    Tokens count;
    if (next.is(tok::numeric_constant)) {
      count.push_back(next);
      preprocessor.Lex(next);
    } else if (!readBracketed(name, next, count)) {
      return;
    }
    addHint(name, kUnrollCarrier.option, count);
  } else {
    addFlag(name, pragma == "loop_taken" ? kTakenCarrier : kPipelinedCarrier);
  }
  for (; next.isNot(tok::eod); preprocessor.Lex(next)) {
    const std::string option = preprocessor.getSpelling(next);
    if (option != "pipelined" && option != "taken") {
      complain(next, "expected 'pipelined' or 'taken' in '#pragma " + pragma + "'");
      return;
    }
    addFlag(next, option == "taken" ? kTakenCarrier : kPipelinedCarrier);
  }
  enterHints();
}

void Dialect::readLongLoopHint(const clang::Token&) {
  clang::Token next;
  for (int read = 0; read < 3; ++read) // `clang`, `loop` and the first option.
    preprocessor.LexUnexpandedToken(next);
  hints.clear();
  while (next.isNot(tok::eod)) {
    const clang::Token name = next;
    const std::string option = preprocessor.getSpelling(name);
    Tokens value;
    preprocessor.Lex(next);
    if (!readBracketed(name, next, value))
      return;
    const std::string state = preprocessor.getSpelling(value.front());
    if (option == "machine_unroll_count") {
      addHint(name, kUnrollCarrier.option, value);
    } else if (option == "unroll" || option == "unroll_count") {
      addHint(name, name.getIdentifierInfo()->getName(), value);
    } else if (option != "taken" && option != "pipelined" && option != "divide") {
      complain(name, "invalid option '" + option + "' in '#pragma clang loop'");
    } else if (state != "enable" && state != "disable") {
      complain(value.front(), "'" + option + "' takes 'enable' or 'disable'");
    } else if (state == "enable" && option != "divide") {
      addFlag(name, option == "taken" ? kTakenCarrier : kPipelinedCarrier);
    }
  }
  enterHints();
}

/// Makes the token that Clang's own handler would make of `#pragma clang loop option(value)`.
void Dialect::addHint(const clang::Token& at, llvm::StringRef option, Tokens value) {
  if (llvm::is_contained(given, option))
    return;
  given.push_back(option);
  value.push_back(word("", at.getLocation()));
  value.back().setKind(tok::eof);
  value.back().setIdentifierInfo(nullptr);
  for (clang::Token& token : value)
    token.setFlag(clang::Token::IsReinjected);
  llvm::BumpPtrAllocator& memory = preprocessor.getPreprocessorAllocator();
  clang::Token& hint = hints.emplace_back();
  hint.startToken();
  hint.setKind(tok::annot_pragma_loop_hint);
  hint.setAnnotationRange(at.getLocation());
  hint.setAnnotationValue(new (memory) clang::PragmaLoopHintInfo{
      word("loop", at.getLocation()), word(option, at.getLocation()),
      llvm::ArrayRef(value).copy(memory)});
}

void Dialect::addFlag(const clang::Token& at, const LoopCarrier& carrier) {
  addHint(at, carrier.option, {word("disable", at.getLocation())});
}

void Dialect::enterHints() {
  if (!hints.empty())
    preprocessor.EnterTokenStream(
        llvm::ArrayRef(hints).copy(preprocessor.getPreprocessorAllocator()), false, false);
}

/// Clang knows neither `bf` nor `h` as a suffix, so the parser is handed the finished expression.
void Dialect::readShortLiteral(clang::Token& token) {
  llvm::SmallString<32> buffer;
  llvm::StringRef digits = preprocessor.getSpelling(token, buffer);
  const bool isHalf = compiler.getTarget().hasFloat16Type() && digits.consume_back_insensitive("h");
  if (!(isHalf || digits.consume_back_insensitive("bf")) ||
      digits.find_first_of(digits.starts_with_insensitive("0x") ? "pP" : ".eE") == digits.npos)
    return;
  llvm::APFloat value(isHalf ? llvm::APFloat::IEEEhalf() : llvm::APFloat::BFloat());
  if (llvm::errorToBool(
          value.convertFromString(digits, llvm::APFloat::rmNearestTiesToEven).takeError()))
    return;
  const clang::ASTContext& context = compiler.getASTContext();
  const clang::SourceLocation location = token.getLocation();
  const clang::ExprResult literal = clang::FloatingLiteral::Create(
      context, value, false, isHalf ? context.Float16Ty : context.BFloat16Ty, location);
  token.setKind(tok::annot_primary_expr);
  token.setAnnotationValue(literal.getAsOpaquePointer());
  token.setAnnotationEndLoc(location);
  if (preprocessor.isBacktrackEnabled())
    preprocessor.ReplacePreviousCachedToken(token);
}

/// To Clang `V` is an operand in memory on every target, so our target knows it as `W`.
void Dialect::renamePredicateConstraint(clang::Token& token) {
  std::string text = preprocessor.getSpelling(token);
  if (llvm::StringRef(text).ltrim("\"=+&") != "V\"")
    return;
  text[text.size() - 2] = 'W';
  token.setLiteralData(llvm::StringRef(text).copy(preprocessor.getPreprocessorAllocator()).begin());
}

/// The System z extension allows `v++`, but also gives `(float64)(1)` another meaning. So it is on
/// only from the operator to the end of its operand.
void Dialect::allowVectorIncrement(const clang::Token& token) {
  if (token.isOneOf(tok::plusplus, tok::minusminus))
    compiler.getLangOpts().ZVector = true;
  else if (token.is(tok::l_paren) || previous == tok::r_paren || previous == tok::semi)
    compiler.getLangOpts().ZVector = false;
}

} // namespace tw::tpc::frontend
