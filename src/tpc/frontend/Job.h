// One source on its way through the compiler.
#pragma once

#include "tpc/frontend/Options.h"

namespace tw::tpc::frontend {

/// An error that is in the log already, in Clang's own rendering.
class LoggedError : public Error {
public:
  using Error::Error;
};

struct Job {
  const Options& options;
  std::string path; ///< As messages name it.
  std::string text;
  Language language = Language::C;
  std::string target; ///< What a rule for make says depends on the source.

  std::string log;          ///< Warnings, remarks and errors, rendered.
  std::string dependencies; ///< That rule, once the source is read.

  /// Renders from `text`, since the source may have come through a pipe.
  std::string render(const Diagnostic& diagnostic) const;
  void warn(const SourceLocation& location, std::string message, std::string hint = {});
  void remark(const Note& note);
};

[[noreturn]] void fail(const SourceLocation& location, std::string message, std::string hint = {});

} // namespace tw::tpc::frontend
