// Prints Clang's diagnostics into the job's log, with what the table of intrinsics can add.
#pragma once

#include "tpc/frontend/Job.h"

#include <clang/Frontend/TextDiagnosticPrinter.h>

namespace tw::tpc::frontend {

class Messages : public clang::DiagnosticConsumer {
public:
  explicit Messages(Job& job);

  void BeginSourceFile(const clang::LangOptions& language, const clang::Preprocessor* by) override {
    printer.BeginSourceFile(language, by);
  }
  void EndSourceFile() override { printer.EndSourceFile(); }
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& reported) override;

  /// Throws the first error, with the others as its notes.
  void throwErrors() const;

private:
  Job& job;
  std::string printed;
  llvm::raw_string_ostream stream{printed};
  clang::DiagnosticOptions options;
  clang::TextDiagnosticPrinter printer;
  std::optional<Diagnostic> error;
};

} // namespace tw::tpc::frontend
