// What TPC-C adds to C below the level of the parser: pragmas, `1.5bf`, `v++` and `__local`.
#pragma once

#include "tpc/frontend/Kernel.h"

#include <clang/Frontend/CompilerInstance.h>

namespace tw::tpc::frontend {

class Dialect {
public:
  /// Installs the pragma handlers. It must outlive the parse.
  Dialect(clang::CompilerInstance& compiler, bool printfEnabled);

  /// To be called with each token on its way to the parser.
  void watch(clang::Token& token);

  bool isPrintfEnabled() const { return printfEnabled; }
  /// Whether `__local` came before this name in its declaration.
  bool isMarkedLocal(clang::SourceLocation name) const { return localNames.contains(name); }

private:
  class Callbacks;
  class Handler;
  using Tokens = llvm::SmallVector<clang::Token, 4>;

  void readPrintf(const clang::Token& name);
  void readLoopHint(const clang::Token& name);
  void readLongLoopHint(const clang::Token& name);
  bool readBracketed(const clang::Token& name, clang::Token& next, Tokens& inside);
  void addHint(const clang::Token& at, llvm::StringRef option, Tokens value);
  void addFlag(const clang::Token& at, const LoopCarrier& carrier);
  void enterHints();
  clang::Token word(llvm::StringRef text, clang::SourceLocation location) const;
  void complain(const clang::Token& at, const llvm::Twine& message) const;

  void readShortLiteral(clang::Token& token);
  void renamePredicateConstraint(clang::Token& token);
  void allowVectorIncrement(const clang::Token& token);

  clang::CompilerInstance& compiler;
  clang::Preprocessor& preprocessor;
  bool printfEnabled;
  Tokens hints;                             ///< Of the pragma being read.
  llvm::SmallVector<llvm::StringRef> given; ///< To the coming loop.
  bool afterLocal = false;
  bool inAssembly = false;
  llvm::DenseSet<clang::SourceLocation> localNames;
  clang::tok::TokenKind previous = clang::tok::unknown;
};

} // namespace tw::tpc::frontend
