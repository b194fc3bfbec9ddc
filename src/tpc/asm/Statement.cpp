#include "tpc/asm/Statement.h"

#include "support/Text.h"
#include "tpc/isa/Table.h"

#include <algorithm>
#include <charconv>

namespace tw::tpc {
namespace {

constexpr size_t kMaxItems = 64;

bool endsStatement(const Token& token) {
  return token.endsLine() || token.is(";") || token.is("||") || token.is("}");
}

/// The number may lie outside the file; the table says so later, with a better message.
Operand registerNamed(std::string_view text) {
  if (text.starts_with('%'))
    text.remove_prefix(1);
  const size_t digits = text.find_first_of("0123456789");
  uint32_t number = 0;
  if (digits != std::string_view::npos &&
      std::from_chars(text.begin() + digits, text.end(), number) ==
          std::from_chars_result{text.end(), std::errc{}})
    for (const RegisterName& file : kRegisterNames)
      if (equalsIgnoringCase(text.substr(0, digits), file.prefix))
        return Operand::reg(file.kind, number, file.count);
  for (uint32_t code = 0;
       code < fileSize(Kind::H) && (text.size() == 2 || text.find('_') != text.npos); ++code)
    if (const Operand reg = Operand::reg(Kind::H, code); equalsIgnoringCase(text, toText(reg)))
      return reg;
  for (const MovedSpecial& special : kMovedSpecials)
    if (equalsIgnoringCase(text, special.name))
      return special.reg;
  const bool isScalar = equalsIgnoringCase(text.substr(0, 2), "S_");
  for (uint32_t code = kLfsr; code <= (isScalar ? kLfsrNoChange : kLaneId8); ++code)
    if (equalsIgnoringCase(text.substr(isScalar ? 2 : 0), kSpecialNames[code - kLfsr]))
      return Operand::reg(isScalar ? Kind::SSpecial : Kind::VSpecial, code);
  return {};
}

Item parseSignedNumber(Lexer& lexer) {
  const Token first = lexer.peek();
  const bool isNegative = lexer.accept("-");
  if (!isNegative)
    lexer.accept("+");
  const Token digits = lexer.expect(Token::Kind::Number, "a number");
  const Number number = parseNumber(digits, isNegative);
  return {.token = first.through(digits),
          .operand = Operand::imm(number.bits),
          .realBytes = number.realBytes};
}

Item parseItem(Lexer& lexer) {
  const Token first = lexer.peek();
  if (first.kind == Token::Kind::Number || first.is("-") || first.is("+"))
    return parseSignedNumber(lexer);
  if (first.kind == Token::Kind::Sign && std::ranges::count(kCompareSigns, first.text) != 0)
    return {.kind = Item::Kind::Compare, .token = lexer.next()};

  const bool isNegated = lexer.accept("!");
  const Token word =
      lexer.expect(Token::Kind::Word, isNegated ? "a predicate" : "an operand or a switch");
  if (const Operand reg = registerNamed(word.text); reg.present())
    return {.token = first.through(word), .operand = reg, .isNegated = isNegated};
  if (isNegated || word.text.starts_with('%'))
    throw Mistake{word, quoted(word) + " is not a register"};
  if (word.text == ".") {
    Item distance = parseSignedNumber(lexer);
    distance.kind = Item::Kind::Distance;
    distance.token = word.through(distance.token);
    return distance;
  }
  Item item{.kind = Item::Kind::Word, .token = word, .word = word.text};
  if (lexer.accept("=")) {
    item.value = lexer.peek().isWord() ? lexer.next()
                                       : lexer.expect(Token::Kind::Number, "the switch's value");
    item.token = word.through(*item.value);
  }
  return item;
}

Token partOf(const Token& token, size_t start) {
  Token part = token;
  part.text = token.text.substr(start, token.text.find('.', start + 1) - start);
  part.column += start;
  return part;
}

void addSuffix(Statement& statement, const Token& suffix) {
  const std::string_view word = suffix.text.substr(1);
  for (uint8_t code = 0; code < static_cast<uint8_t>(Type::None); ++code)
    if (equalsIgnoringCase(word, name(Type{code}))) {
      if (statement.type != Type::None)
        throw Mistake{suffix, "an instruction has one type"};
      statement.type = Type{code};
      statement.typeToken = suffix;
      return;
    }
  if (word.empty())
    throw Mistake{suffix, "expected a type or a switch after the dot"};
  statement.items.push_back({.kind = Item::Kind::Word, .token = suffix, .word = word});
}

} // namespace

Operand written(Arch arch, const Item& item) {
  const Operand& operand = item.operand;
  if ((operand.kind == Kind::SP || operand.kind == Kind::VP) && operand.value == kOrdinaryZero)
    throw Mistake{item.token,
                  concat("there is no register ", item.token.text.substr(item.isNegated),
                         "; the last is ", toText(Operand::reg(operand.kind, kOrdinaryZero - 1)))};
  return asWritten(arch, operand);
}

Statement parseStatement(Lexer& lexer) {
  const Token head = lexer.expect(Token::Kind::Word, "an instruction");
  Statement statement{.token = head, .mnemonic = partOf(head, 0), .typeToken = head};
  const auto checkLength = [&] {
    if (statement.items.size() > kMaxItems)
      throw Mistake{statement.items.back().token, "too many operands and switches"};
  };
  for (size_t start = statement.mnemonic.text.size(); start < head.text.size();) {
    const Token suffix = partOf(head, start);
    addSuffix(statement, suffix);
    checkLength();
    start += suffix.text.size();
  }
  for (bool isFirst = true; !endsStatement(lexer.peek()); isFirst = false) {
    const bool followsComma = !isFirst && lexer.accept(",");
    Item& item = statement.items.emplace_back(parseItem(lexer));
    // A division step has a switch with the name of the register that it stands for.
    if (equalsIgnoringCase(head.text.substr(0, 5), "udiv_") && item.operand.kind == Kind::H)
      item = {.kind = Item::Kind::Word, .token = item.token, .word = item.token.text};
    item.followsComma = followsComma;
    statement.token = head.through(item.token);
    checkLength();
  }
  return statement;
}

} // namespace tw::tpc
