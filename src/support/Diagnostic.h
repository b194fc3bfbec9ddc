// Diagnostics as data: a place, a cause, notes and a hint. Every layer raises them as `Error`,
// and `render` is the one place that turns them into text.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace tw {

/// Lines and columns count from 1, columns in UTF-8 bytes; 0 means unknown.
struct SourceLocation {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t endColumn = 0; ///< One past the last column; 0 if the range leaves the line.

  bool known() const { return line != 0; }
  bool operator==(const SourceLocation&) const = default;
};

struct Note {
  SourceLocation location;
  std::string message;
};

/// Decides which Python exception an error also is.
enum class ErrorKind : uint8_t { Runtime, Value, Type };

struct Diagnostic {
  ErrorKind kind = ErrorKind::Runtime;
  SourceLocation location;
  std::string message;
  std::vector<Note> notes;
  std::string hint;
  bool isWarning = false;
  std::string check; ///< The name of the check that found it, if one did; see Checks.h.
};

/// Returns one line of a source file, or an empty string.
using SourceReader = std::function<std::string(const std::string& file, uint32_t line)>;

std::string readSourceLine(const std::string& file, uint32_t line);

std::string render(const Diagnostic& diagnostic, const SourceReader& reader = readSourceLine);

class Error : public std::runtime_error {
public:
  explicit Error(Diagnostic diagnostic);
  Error(ErrorKind kind, std::string message, std::string hint = {});
  Error(const Error&) = default;
  ~Error() override;

  const Diagnostic& diagnostic() const { return details; }

private:
  Diagnostic details;
};

} // namespace tw
