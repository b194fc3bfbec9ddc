#include "support/Diagnostic.h"

#include "support/RememberedSources.h"
#include "support/Text.h"

#include <algorithm>
#include <iomanip>

namespace tw {
namespace {

/// The marks under `text`: one per character rather than per byte, and tabs kept, so they line up.
std::string underline(const std::string& text, const SourceLocation& location) {
  const size_t begin = location.column - 1;
  const size_t end = location.endColumn > location.column ? location.endColumn - 1 : begin + 1;
  std::string marks;
  for (size_t i = 0; i < std::min(end, text.size()); ++i) {
    if ((static_cast<unsigned char>(text[i]) & 0xC0) == 0x80)
      continue;
    if (i < begin)
      marks += text[i] == '\t' ? '\t' : ' ';
    else
      marks += i == begin ? '^' : '~';
  }
  return marks;
}

std::string entry(const SourceLocation& location, std::string_view severity,
                  const std::string& message, const SourceReader& reader) {
  if (!location.known())
    return concat(severity, ": ", message);
  std::string text = concat(location.file, ':', location.line);
  if (location.column != 0)
    text += concat(':', location.column);
  text += concat(": ", severity, ": ", message);

  std::string source = reader(location.file, location.line);
  source.erase(source.find_last_not_of(" \t\r\n") + 1);
  if (source.empty())
    return text;
  text += concat('\n', std::setw(5), location.line, " | ", source);
  if (location.column != 0)
    text += concat("\n      | ", underline(source, location));
  return text;
}

} // namespace

std::string readSourceLine(const std::string& file, uint32_t line) {
  const std::unique_ptr<std::istream> stream = openSource(file);
  std::string text;
  for (uint32_t i = 0; i < line; ++i)
    if (!std::getline(*stream, text))
      return {};
  return text;
}

std::string render(const Diagnostic& diagnostic, const SourceReader& reader) {
  const std::string check = diagnostic.check.empty() ? "" : concat(" [", diagnostic.check, ']');
  std::string text = entry(diagnostic.location, diagnostic.isWarning ? "warning" : "error",
                           diagnostic.message + check, reader);
  for (const Note& note : diagnostic.notes)
    text += '\n' + entry(note.location, "note", note.message, reader);
  if (!diagnostic.hint.empty())
    text += "\nhint: " + diagnostic.hint;
  return text;
}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(render(diagnostic)), details(std::move(diagnostic)) {}

Error::Error(ErrorKind kind, std::string message, std::string hint)
    : Error(Diagnostic{.kind = kind, .message = std::move(message), .hint = std::move(hint)}) {}

Error::~Error() = default;

} // namespace tw
