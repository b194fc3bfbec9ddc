#include "tpc/asm/Lexer.h"

#include "support/Text.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace tw::tpc {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool isWordCharacter(char c) {
  return (lower(c) >= 'a' && lower(c) <= 'z') || isDigit(c) || c == '_' || c == '.' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// The length of the `i32_` in `i32_-5`; 0 if the text is not such a literal.
size_t typePrefixLength(std::string_view text) {
  for (const std::string_view prefix :
       {"i32_", "u32_", "i16_", "u16_", "i8_", "u8_", "f32_", "bf16_", "f16_"}) {
    if (text.size() <= prefix.size() || !equalsIgnoringCase(text.substr(0, prefix.size()), prefix))
      continue;
    const std::string_view value = text.substr(prefix.size(), 12);
    const auto* end = std::find_if_not(value.begin() + 1, value.end(), isWordCharacter);
    const bool isHex = lower(value[0]) == 'x' && std::all_of(value.begin() + 1, end, [](char c) {
                         return isDigit(c) || (lower(c) >= 'a' && lower(c) <= 'f');
                       });
    if (isHex || isDigit(value[0]) || value[0] == '-' || value[0] == '+')
      return prefix.size();
  }
  return 0;
}

} // namespace

Token Token::through(const Token& last) const {
  Token both = *this;
  if (last.line == line)
    both.text = {text.begin(), last.text.end()};
  return both;
}

std::string quoted(std::string_view text) {
  constexpr size_t kLongest = 60;
  std::string result = "'";
  for (const char c : text.substr(0, kLongest))
    if (c >= ' ' && c <= '~')
      result += c;
    else
      result += c == '\t' ? " " : "\\x" + hex(0x100 | static_cast<uint8_t>(c)).substr(3);
  return result + (text.size() > kLongest ? "...'" : "'");
}

std::string quoted(const Token& token) {
  if (token.endsLine())
    return token.kind == Token::Kind::End ? "the end of the file" : "the end of the line";
  return quoted(token.text);
}

bool equalsIgnoringCase(std::string_view x, std::string_view y) {
  return std::ranges::equal(x, y, {}, lower, lower);
}

bool isIdentifier(std::string_view text) {
  const Token token = Lexer(text).peek();
  return token.isWord() && token.text == text && text != "." && text[0] != '%';
}

Lexer::Lexer(std::string_view source) : rest(source), lineStart(source.data()) {
  if (rest.starts_with("\xef\xbb\xbf"))
    rest.remove_prefix(3);
  advance();
}

Token Lexer::next() {
  const Token token = current;
  advance();
  return token;
}

bool Lexer::accept(std::string_view sign) {
  if (!current.is(sign))
    return false;
  advance();
  return true;
}

Token Lexer::expect(std::string_view sign) {
  if (!current.is(sign))
    throw Mistake{current, concat("expected '", sign, "', found ", quoted(current))};
  return next();
}

Token Lexer::expect(Token::Kind kind, std::string_view what) {
  if (current.kind != kind)
    throw Mistake{current, concat("expected ", what, ", found ", quoted(current))};
  return next();
}

std::string_view Lexer::restOfLine() {
  if (current.endsLine())
    return {};
  const auto* start = current.text.begin();
  rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
  const std::string_view text(start, rest.begin());
  advance();
  return text;
}

void Lexer::readLineMarker(std::string_view comment) {
  if (!comment.starts_with("# "))
    return;
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(comment.begin() + 2, comment.end(), number);
  const std::string_view tail(end, comment.end());
  if (error != std::errc() || !tail.starts_with(" \"") || tail.rfind('"') == 1)
    return;
  file = tail.substr(1, tail.rfind('"'));
  line = number - 1; // The end of this line counts too.
}

void Lexer::skipSpace() {
  while (!rest.empty()) {
    size_t length = 1;
    if (rest.starts_with("//") || (rest[0] == '#' && current.endsLine())) {
      length = std::min(rest.find_first_of("\r\n"), rest.size());
      readLineMarker(rest.substr(0, length));
    } else if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos)
        return;
      length = end + 2;
      for (size_t i = 0; i < end; ++i)
        if (rest[i] == '\n') {
          ++line;
          lineStart = &rest[i + 1];
        }
    } else if (std::string_view(" \t\f\v").find(rest[0]) == std::string_view::npos &&
               !rest.starts_with("\r\n")) {
      return;
    }
    rest.remove_prefix(length);
  }
}

size_t Lexer::numberLength() const {
  const size_t prefix = typePrefixLength(rest);
  const bool isFraction = rest.size() > 1 && rest[0] == '.' && isDigit(rest[1]);
  if (prefix == 0 && !isDigit(rest[0]) && !isFraction)
    return 0;
  size_t length = prefix + 1;
  bool isHex = lower(rest[prefix]) == 'x';
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    isHex = isHex || lower(c) == 'x';
    const bool signsExponent = (c == '-' || c == '+') && !isHex && lower(rest[length - 1]) == 'e';
    if (!isWordCharacter(c) && !signsExponent)
      break;
  }
  return length;
}

Lexer& Lexer::advance() {
  using enum Token::Kind;
  skipSpace();
  current = {End, rest, line, static_cast<uint32_t>(rest.data() - lineStart + 1), file};
  if (rest.empty())
    return *this;
  size_t length = 1;
  const auto take = [&](Token::Kind kind, size_t size) {
    current.kind = kind;
    length = size;
  };
  if (rest[0] == '\n' || rest[0] == '\r') {
    take(EndOfLine, 1);
    ++line;
    lineStart = rest.data() + 1;
  } else if (const size_t digits = numberLength()) {
    take(Number, digits);
  } else if (isWordCharacter(rest[0]) || rest[0] == '%') {
    take(Word, std::find_if_not(rest.begin() + 1, rest.end(), isWordCharacter) - rest.begin());
  } else if (rest[0] == '"') {
    size_t end = 1;
    while (end < rest.size() && rest[end] != '"' && rest[end] != '\n')
      end += rest[end] == '\\' && rest.substr(end + 1, 1) != "\n" ? 2 : 1;
    const bool isClosed = end < rest.size() && rest[end] == '"';
    take(isClosed ? String : Sign, std::min(end + (isClosed ? 1 : 0), rest.size()));
  } else if (rest.starts_with("/*")) {
    take(Sign, rest.size()); // A comment that never ends, which no rule of the grammar takes.
  } else {
    const std::string_view two = rest.substr(0, 2);
    take(Sign, two == "||" || two == "==" || two == "!=" || two == "<=" || two == ">=" ? 2 : 1);
  }
  current.text = rest.substr(0, length);
  rest.remove_prefix(length);
  return *this;
}

} // namespace tw::tpc
