#include "tpc/sim/Printf.h"

#include "tpc/sim/Numbers.h"

#include <fmt/printf.h>

namespace tw::tpc::sim {
namespace {

constexpr uint32_t kRecordMarker = 0xCDCDCDCD;

/// `layout` is a conversion up to its length modifier.
std::string converted(std::string_view layout, std::string_view length, char kind, uint32_t value) {
  const std::string format = std::string(layout) + kind;
  const unsigned unused = length == "hh" ? 24 : (length == "h" ? 16 : 0);
  if (std::string_view("aAeEfFgG").find(kind) != std::string_view::npos)
    return fmt::sprintf(format, double{fromBits<float>(length == "b" ? value << 16 : value)});
  if (kind == 'd' || kind == 'i')
    return fmt::sprintf(format, static_cast<int32_t>(value << unused) >> unused);
  return fmt::sprintf(format, value << unused >> unused);
}

/// What is no conversion of a number stays as it is written.
void formatRecord(std::string_view format, uint32_t value, std::string& text) {
  size_t at = 0;
  const auto take = [&](std::string_view allowed, size_t most) {
    const size_t first = at;
    at = std::min({format.find_first_not_of(allowed, at), at + most, format.size()});
    return format.substr(first, at - first);
  };
  while (at < format.size()) {
    const size_t first = at;
    if (format[at++] != '%' || !take("%", 1).empty()) {
      text += format[first];
      continue;
    }
    take("-+ #0", 5);
    take("0123456789", 3);
    if (!take(".", 1).empty())
      take("0123456789", 3);
    const std::string_view layout = format.substr(first, at - first);
    const std::string_view length = take("hlb", 2);
    const std::string_view kind = take("diuoxXcaAeEfFgG", 1);
    text += kind.empty() ? format.substr(first, at - first)
                         : converted(layout, length, kind.front(), value);
  }
}

} // namespace

size_t formatRecords(std::span<const uint32_t> words, std::string& text) {
  size_t at = 0;
  while (at + 2 < words.size() && words[at] == kRecordMarker) {
    const std::string_view rest(reinterpret_cast<const char*>(&words[at + 2]),
                                sizeof(uint32_t) * (words.size() - at - 2));
    const std::string_view format = rest.substr(0, rest.find('\0'));
    formatRecord(format, words[at + 1], text);
    at += 2 + format.size() / sizeof(uint32_t) + 1;
  }
  return std::min(at, words.size());
}

} // namespace tw::tpc::sim
