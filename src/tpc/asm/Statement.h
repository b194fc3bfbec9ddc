// One instruction as it is written: a mnemonic and a list of items, before the table is asked what
// they mean. Switches may stand anywhere among the operands, so the grammar is this loose.
#pragma once

#include "tpc/asm/Literals.h"
#include "tpc/isa/Instruction.h"

#include <optional>
#include <vector>

namespace tw::tpc {

struct Item {
  enum class Kind : uint8_t {
    Operand,  ///< A register or a number.
    Word,     ///< A switch, perhaps with a value; or a label.
    Compare,  ///< `<=`
    Distance, ///< `.+64`
  };
  Kind kind = Kind::Operand;
  Token token; ///< All of it.
  Operand operand;
  uint8_t realBytes = 0; ///< See `Number`.
  bool isNegated = false;
  bool followsComma = false;
  std::string_view word;
  std::optional<Token> value; ///< After `=`.
};

/// The item's operand as the generation numbers it.
Operand written(Arch arch, const Item& item);

struct Statement {
  Token token;    ///< All of it.
  Token mnemonic; ///< Without suffixes.
  Type type = Type::None;
  Token typeToken;
  std::vector<Item> items; ///< Other suffixes come first, as words.
};

/// Reads up to the next `;`, `||`, `}` or end of line.
Statement parseStatement(Lexer& lexer);

struct Matched {
  Instruction instruction;
  std::optional<Token> label; ///< The target of a jump or LOOP, whose operand is not yet right.
};

/// The instruction that a statement is in this slot. Throws a `Mistake` that says why it is none.
Matched match(Arch arch, Slot slot, const Statement& statement);
Matched matchBranch(Arch arch, Op op, const Statement& statement);

/// The slots that have the statement's mnemonic, in the order SPU, VPU, LOAD, STORE.
std::vector<Slot> slotsFor(Arch arch, const Statement& statement);

struct Placed {
  Matched matched;
  Token where;
};

/// The instructions of one bundle, without NOPs. `hasSeparators` says whether `;` or `||` parts
/// them.
std::vector<Placed> place(Arch arch, std::vector<Statement> statements, bool hasSeparators);

} // namespace tw::tpc
