// Small helpers for composing messages.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>

namespace tw {

/// Streams every argument into one string.
template <typename... Parts>
[[gnu::noinline]] std::string concat(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

/// "1 tile", "3 tiles".
inline std::string counted(uint64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

inline std::string hex(uint64_t value) { return concat("0x", std::hex, value); }

template <typename Range>
std::string joined(const Range& items, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += concat(before, item);
    before = separator;
  }
  return text;
}

/// A shape as Python prints it.
template <typename Range>
std::string shapeText(const Range& shape) {
  return concat('(', joined(shape, ", "), shape.size() == 1 ? ",)" : ")");
}

} // namespace tw
