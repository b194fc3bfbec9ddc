// The state of the compilation of one source file.
#pragma once

#include "tpc/frontend/Options.h"

#include <set>

namespace tw::tpc::frontend {

/// An error that is in the log already, in Clang's own rendering.
class LoggedError : public Error {
public:
  using Error::Error;
};

struct Job {
  const Options& options;
  std::string path; ///< The name that messages use.
  std::string text;
  Language language = Language::C;
  std::string target;   ///< The target of the make rule that -MD writes.
  bool isStored = true; ///< False if the object is only run here, and can name its files in full.

  std::string log;               ///< Rendered warnings, remarks, errors and IR dumps.
  std::string dependencies;      ///< The make rule, set once the source has been read.
  std::set<std::string> headers; ///< The files of that rule.

  /// Renders from `text`, since the source may have come through a pipe.
  std::string render(const Diagnostic& diagnostic) const;
  void warn(const SourceLocation& location, std::string message, std::string hint = {});
  void remark(const Note& note);
};

[[noreturn]] void fail(const SourceLocation& location, std::string message, std::string hint = {});

} // namespace tw::tpc::frontend
