// Cuts assembly text into tokens. Comments and spaces go; ends of lines stay.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tw::tpc {

struct Token {
  enum class Kind : uint8_t { Word, Number, String, Sign, EndOfLine, End };
  Kind kind = Kind::End;
  std::string_view text; ///< A view of the source.
  uint32_t line = 0, column = 0;
  std::string_view file; ///< In quotes, from the preprocessor's latest `# LINE "FILE"`, if any.

  bool is(std::string_view sign) const { return kind == Kind::Sign && text == sign; }
  bool isWord() const { return kind == Kind::Word; }
  bool endsLine() const { return kind == Kind::EndOfLine || kind == Kind::End; }
  /// From this token's start to the end of a later one on its line.
  Token through(const Token& last) const;
};

/// A mistake in the source. The assembler makes it a diagnostic, and goes on at the next bundle.
struct Mistake {
  Token where;
  std::string message;
  std::string hint;
};

/// A token as a message names it: in quotes, short, and with odd bytes escaped.
std::string quoted(const Token& token);
std::string quoted(std::string_view text);

bool equalsIgnoringCase(std::string_view x, std::string_view y);

/// Whether the text is one word, and so can be a label.
bool isIdentifier(std::string_view text);

class Lexer {
public:
  explicit Lexer(std::string_view source);

  const Token& peek() const { return current; }
  Token peekSecond() const { return Lexer(*this).advance().peek(); }
  Token next();
  bool accept(std::string_view sign);
  Token expect(std::string_view sign);
  Token expect(Token::Kind kind, std::string_view what);
  /// From the next token to the end of its line, as it is written.
  std::string_view restOfLine();

private:
  Lexer& advance();
  void skipSpace();
  void readLineMarker(std::string_view comment);
  size_t numberLength() const;

  std::string_view rest;
  const char* lineStart;
  uint32_t line = 1;
  std::string_view file;
  Token current;
};

} // namespace tw::tpc
