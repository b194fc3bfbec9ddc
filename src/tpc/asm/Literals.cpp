#include "tpc/asm/Literals.h"

#include "support/Text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace tw::tpc {
namespace {

struct RealFormat {
  std::string_view name;
  int exponentBits, mantissaBits;
};
constexpr RealFormat kF32{"f32", 8, 23}, kBf16{"bf16", 8, 7}, kF16{"f16", 5, 10};

[[noreturn]] void malformed(const Token& token) {
  throw Mistake{token, quoted(token) + " is not a number"};
}

bool strip(std::string_view& text, std::string_view prefix) {
  const bool has = equalsIgnoringCase(text.substr(0, prefix.size()), prefix);
  text.remove_prefix(has ? prefix.size() : 0);
  return has;
}

bool stripEnd(std::string_view& text, std::string_view suffix) {
  const bool has = text.size() >= suffix.size() &&
                   equalsIgnoringCase(text.substr(text.size() - suffix.size()), suffix);
  text.remove_suffix(has ? suffix.size() : 0);
  return has;
}

Number real(const Token& token, std::string_view digits, bool negated, const RealFormat& format) {
  long double value = 0; // Wide, so that rounding twice does no harm.
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (end != digits.end() || error == std::errc::invalid_argument || !std::isfinite(value) ||
      std::signbit(value))
    malformed(token);
  const int bias = (1 << (format.exponentBits - 1)) - 1;
  const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
  // The leading one of a normal number carries into the exponent field, as does a rounding up.
  const auto bits = (static_cast<uint64_t>(exponent + bias - 1) << format.mantissaBits) +
                    std::llrint(std::ldexp(value, format.mantissaBits - exponent));
  const int width = format.exponentBits + format.mantissaBits;
  if (error != std::errc{} || bits >> format.mantissaBits > 2 * static_cast<uint64_t>(bias) ||
      (value != 0 && bits >> format.mantissaBits == 0))
    throw Mistake{token, concat(quoted(token), " is outside the normal range of ", format.name),
                  "write the bits of an infinity or a subnormal number in hexadecimal"};
  return {static_cast<uint32_t>(bits) | uint32_t{negated} << width, uint8_t((width + 1) / 8)};
}

Number integer(const Token& token, std::string_view digits, bool negated, unsigned width) {
  stripEnd(digits, "u");
  int base = digits.starts_with('0') ? 8 : 10;
  if (strip(digits, "0x") || strip(digits, "x"))
    base = 16;
  else if (strip(digits, "0b"))
    base = 2;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (end != digits.end() || error == std::errc::invalid_argument)
    malformed(token);
  if (error != std::errc{} ||
      value > (negated ? uint64_t{1} << (width - 1) : (uint64_t{1} << width) - 1))
    throw Mistake{token, concat(quoted(token), " does not fit in ", width, " bits")};
  return {static_cast<uint32_t>(negated ? -value : value)};
}

} // namespace

Number parseNumber(const Token& token, bool negated) {
  std::string_view text = token.text;
  const auto typed = [&](std::string_view type) {
    if (!strip(text, concat(type, '_')))
      return false;
    if (strip(text, "-"))
      negated = !negated;
    else
      strip(text, "+");
    return true;
  };
  if (text.find('_') != std::string_view::npos) {
    for (const RealFormat& format : {kF32, kBf16, kF16})
      if (typed(format.name))
        return real(token, text, negated, format);
    for (const unsigned width : {8, 16, 32})
      if (typed(concat('i', width)) || typed(concat('u', width)))
        return integer(token, text, negated, width);
  }
  if (text.find_first_of("xX") != std::string_view::npos ||
      text.find_first_of(".eE") == std::string_view::npos)
    return integer(token, text, negated, 32);
  const RealFormat& format = stripEnd(text, "bf") ? kBf16 : stripEnd(text, "h") ? kF16 : kF32;
  if (&format == &kF32)
    stripEnd(text, "f");
  return real(token, text, negated, format);
}

uint32_t parseInteger(Lexer& lexer, std::string_view what, uint32_t least, uint32_t most) {
  const Token token = lexer.expect(Token::Kind::Number, what);
  const Number number = parseNumber(token);
  if (number.realBytes != 0 || number.bits < least || number.bits > most)
    throw Mistake{token, concat(what, " runs from ", least, " to ", most, ", not ", quoted(token))};
  return number.bits;
}

std::string parseString(const Token& token) {
  std::string text;
  for (size_t i = 1; i + 1 < token.text.size(); ++i) {
    const bool isEscape = token.text[i] == '\\';
    const char c = token.text[isEscape ? ++i : i];
    const std::string_view digits = token.text.substr(i, 3);
    uint8_t octal = 0; // The preprocessor writes the bytes of a file's name so.
    if (isEscape && std::from_chars(digits.begin(), digits.end(), octal, 8).ptr == &digits[0] + 3) {
      text += static_cast<char>(octal);
      i += 2;
    } else {
      text += isEscape && c == 'n' ? '\n' : isEscape && c == 't' ? '\t' : c;
    }
  }
  return text;
}

std::string stringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n')
      literal += '\\';
    literal += c == '\n' ? 'n' : c;
  }
  return literal + '"';
}

} // namespace tw::tpc
