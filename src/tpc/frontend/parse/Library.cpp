#include "tpc/frontend/parse/Library.h"

#include "support/Resources.h"
#include "tpc/frontend/Job.h"

#include <fmt/format.h>
#include <llvm/Support/LineIterator.h>
#include <set>

namespace tw::tpc::frontend {
namespace {

namespace tok = clang::tok;

/// The files that define each function, on a line that begins `static inline TYPE name(`.
const std::map<std::string, std::set<std::string>, std::less<>>& definitions() {
  static const auto index = [] {
    std::map<std::string, std::set<std::string>, std::less<>> files;
    std::error_code ignored;
    for (const auto& file :
         std::filesystem::directory_iterator(resourceRoot() / "device/tpc/library", ignored)) {
      const std::string text = readFile(file.path());
      for (const llvm::StringRef line : llvm::split(text, '\n'))
        if (line.starts_with("static inline "))
          files[line.split('(').first.rsplit(' ').second.str()].insert(file.path());
    }
    return files;
  }();
  return index;
}

/// Counts tokens at every depth of expansion: an argument can double forty times before the first
/// of its tokens comes out. Clang cannot be told to stop there, so this throws through it.
void limitExpansion(clang::Preprocessor& preprocessor) {
  static constexpr size_t kMostTokens = 8'000'000;
  preprocessor.setPreprocessToken(true);
  preprocessor.setTokenWatcher(
      [&sources = preprocessor.getSourceManager(), count = size_t{0}](const auto& token) mutable {
        if (++count <= kMostTokens)
          return;
        const clang::PresumedLoc at = sources.getPresumedLoc(token.getLocation());
        fail(at.isValid() ? SourceLocation{at.getFilename(), at.getLine(), at.getColumn()}
                          : SourceLocation{},
             fmt::format("the source and its macros come to more than {} tokens", kMostTokens));
      });
}

} // namespace

std::string libraryIncludes(clang::Preprocessor& preprocessor) {
  limitExpansion(preprocessor);
  preprocessor.EnterMainSourceFile();
  std::set<std::string> named, own;
  std::string declared; // A name of ours at file scope, until it turns out to be a prototype.
  int depth = 0;
  clang::Token token;
  tok::TokenKind previous = tok::unknown;
  for (preprocessor.Lex(token); token.isNot(tok::eof); preprocessor.Lex(token)) {
    if (token.is(tok::identifier)) {
      const std::string_view name = token.getIdentifierInfo()->getName();
      if (definitions().contains(name)) {
        named.emplace(name);
        if (depth == 0)
          own.insert(declared = name);
      }
    } else if (depth == 0 && token.isOneOf(tok::l_brace, tok::semi)) {
      if (token.is(tok::semi) && previous == tok::r_paren)
        own.erase(declared);
      declared.clear();
    }
    depth += token.isOneOf(tok::l_brace, tok::l_paren) - token.isOneOf(tok::r_brace, tok::r_paren);
    previous = token.getKind();
  }
  if (preprocessor.isMacroDefined("TPC_SPECIAL_FUNCS_INCLUDED"))
    return {};

  // If the source defines a function of the same name, its definition is used instead of ours.
  std::set<std::string> files;
  for (const std::string& name : named)
    if (!own.contains(name))
      files.insert(definitions().at(name).begin(), definitions().at(name).end());
  std::string text;
  for (const std::string& name : own)
    text += fmt::format("#define {0} __tw_own_{0}\n", name);
  for (const std::string& file : files)
    text += fmt::format("#include \"{}\"\n", file);
  for (const std::string& name : own)
    text += fmt::format("#undef {}\n", name);
  return text;
}

std::vector<std::string> libraryNames() {
  std::vector<std::string> names;
  for (const auto& [name, files] : definitions())
    if (!name.starts_with("__"))
      names.push_back(name);
  return names;
}

} // namespace tw::tpc::frontend
