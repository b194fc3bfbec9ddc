#include "tensix/run/PrintFormat.h"

#include "support/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace tw::tensix::printing {
namespace {

/// Widths and precisions have at most this many digits, so that one print cannot exhaust memory.
constexpr int kMostDigits = 4;

template <typename Write>
void forEachValue(const Argument& argument, Write write) {
  for (const std::vector<Scalar>& row : argument.rows) {
    for (const Scalar& value : row) {
      std::visit([&](const auto& held) { write(held, false); }, value);
      if (&value != &row.back())
        write(' ', true);
    }
    if (argument.endsRows)
      write('\n', true);
  }
}

/// `specification` is empty, or begins with its colon.
void append(std::string& text, const Argument& argument, std::string_view specification) {
  const auto isDigit = [](char c, bool) { return '0' <= c && c <= '9'; };
  if (!std::ranges::search_n(specification, kMostDigits + 1, true, isDigit).empty())
    throw std::runtime_error("a width or a precision is too large");
  const std::string field = concat('{', specification, '}');
  forEachValue(argument, [&](const auto& value, bool separates) {
    text += fmt::vformat(separates ? std::string_view("{}") : field, fmt::make_format_args(value));
  });
}

} // namespace

std::string formatted(std::string_view format, std::span<const Argument> arguments) {
  std::string text;
  std::vector<bool> used(arguments.size());
  size_t next = 0;
  while (!format.empty()) {
    const bool doubled = format.starts_with("{{") || format.starts_with("}}");
    if (doubled || format[0] != '{') {
      text += format[0];
      format.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const size_t end = format.find('}');
    if (end == std::string_view::npos)
      throw std::runtime_error("a '{' is not closed");
    size_t index = next++;
    const std::string_view specification(std::from_chars(&format[1], &format[end], index).ptr,
                                         &format[end]);
    if (!specification.empty() && specification[0] != ':')
      throw std::runtime_error("a field must be {}, {0}, or one of those with ':' and a format");
    if (index >= arguments.size())
      throw std::runtime_error(concat("there is no argument ", index));
    append(text, arguments[index], specification);
    used[index] = true;
    format.remove_prefix(end + 1);
  }
  if (const auto unused = std::ranges::find(used, false); unused != used.end())
    throw std::runtime_error(concat("no field takes argument ", unused - used.begin()));
  return text;
}

void stream(std::ostream& out, const Argument& argument) {
  const std::streamsize width = out.width();
  forEachValue(argument, [&](const auto& value, bool separates) {
    out.width(separates ? 0 : width);
    out << value;
  });
}

} // namespace tw::tensix::printing
