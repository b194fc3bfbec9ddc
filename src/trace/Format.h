// How the views write numbers, names and source text.
#pragma once

#include "trace/Report.h"
#include "trace/Views.h"

#include <fmt/format.h>
#include <nlohmann/json_fwd.hpp>

namespace tw::trace {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& value, int indent = -1);
/// The same, as text.
std::string validUtf8(std::string_view text);
/// For one line of a terminal: control characters are escaped too.
std::string printable(std::string_view text);

/// "12,345".
inline std::string grouped(uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }
/// "5.4 MB", in powers of 1024.
std::string bytesText(uint64_t bytes);
/// "73%" of 0.73.
inline std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }
/// "add.py:12".
std::string placeText(const SourceLocation& location);
/// "node (1, 2)".
std::string nodeText(const Node& node);
/// " on chip 3" for one of a mesh, and otherwise empty.
inline std::string chipText(const Report& report) {
  return report.device ? fmt::format(" on chip {}", *report.device) : "";
}
/// Without the prefix that marks a signpost.
std::string_view titleOf(const Zone& zone);
/// "waits for room in 'a_dfb'"; empty for a busy span.
std::string stallText(const Report& report, State state, uint32_t subject);

/// Some lines on the registered operation that made the launch; empty if there is none.
std::string operationText(const Report& report);

/// The lines of the files that a launch refers to.
class Sources {
public:
  explicit Sources(const FileReader& reader) : reader(reader) {}

  /// Without their ends. Empty if the file cannot be read.
  const std::vector<std::string>& linesOf(const std::string& file, const Kernel& kernel);

private:
  const FileReader& reader;
  std::map<std::pair<std::string, const Kernel*>, std::vector<std::string>> files;
};

/// Gathers small pieces of a large file, and hands them on in chunks.
class Chunks {
public:
  explicit Chunks(const Sink& sink) : sink(sink) {}

  /// Appending to the result writes.
  std::string& text() {
    if (pending.size() >= kBytes)
      flush();
    return pending;
  }
  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text()), format, std::forward<Arguments>(arguments)...);
  }
  void flush() {
    sink(pending);
    pending.clear();
  }

private:
  static constexpr size_t kBytes = size_t{1} << 20;

  const Sink& sink;
  std::string pending;
};

} // namespace tw::trace
