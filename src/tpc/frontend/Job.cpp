#include "tpc/frontend/Job.h"

#include <sstream>

namespace tw::tpc::frontend {

std::string Job::render(const Diagnostic& diagnostic) const {
  return tw::render(diagnostic, [&](const std::string& file, uint32_t line) {
    if (file != path)
      return readSourceLine(file, line);
    std::istringstream lines(text);
    std::string found;
    while (line-- != 0)
      if (!std::getline(lines, found))
        return std::string();
    return found;
  });
}

void Job::warn(const SourceLocation& location, std::string message, std::string hint) {
  if (!options.warn)
    return;
  const std::string entry = render({.location = location,
                                    .message = std::move(message),
                                    .hint = std::move(hint),
                                    .isWarning = true});
  if (log.find(entry) == std::string::npos) // Inlining and unrolling repeat a line.
    log += entry + '\n';
}

void Job::remark(const Note& note) {
  constexpr std::string_view kSeverity = "warning: ";
  std::string entry =
      render({.location = note.location, .message = note.message, .isWarning = true});
  log += entry.replace(entry.find(kSeverity, note.location.file.size()), kSeverity.size(),
                       "remark: ") +
         '\n';
}

void fail(const SourceLocation& location, std::string message, std::string hint) {
  throw Error(Diagnostic{.kind = ErrorKind::Value,
                         .location = location,
                         .message = std::move(message),
                         .hint = std::move(hint)});
}

} // namespace tw::tpc::frontend
