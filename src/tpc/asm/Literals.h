// Numbers and strings in assembly text.
#pragma once

#include "tpc/asm/Lexer.h"

namespace tw::tpc {

struct Number {
  uint32_t bits = 0;
  uint8_t realBytes = 0; ///< 0 for an integer, or the width of the real number's format.
};

/// Throws a `Mistake` if the token is malformed, or its value does not fit its format.
Number parseNumber(const Token& token, bool negated = false);

/// The next token, which must be a plain integer from `least` to `most`.
uint32_t parseInteger(Lexer& lexer, std::string_view what, uint32_t least, uint32_t most);

std::string parseString(const Token& token);
std::string stringLiteral(std::string_view text);

} // namespace tw::tpc
