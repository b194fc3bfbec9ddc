// Gives the statements of one bundle their slots: by position, or where a compiler's listing or a
// lone instruction has no positions, by the forms that each slot has.
#include "support/Text.h"
#include "tpc/asm/Assembler.h"
#include "tpc/asm/Statement.h"
#include "tpc/isa/Timing.h"

#include <algorithm>

namespace tw::tpc {
namespace {

bool isNamed(const Statement& statement, std::string_view mnemonic) {
  return equalsIgnoringCase(statement.mnemonic.text, mnemonic);
}

/// A compiler's listing marks registers with '%', and leaves out NOPs, so that position says
/// nothing about the slot.
bool isCompilerStyle(const std::vector<Statement>& statements) {
  return std::ranges::all_of(statements, [](const Statement& statement) {
    return !isNamed(statement, "nop") && std::ranges::all_of(statement.items, [](const Item& item) {
      return !item.operand.isRegister() || item.token.text.find('%') != std::string_view::npos;
    });
  });
}

/// Gives each statement a slot of its own that has its form; earlier slots are tried first.
bool placeFreely(Arch arch, std::span<const Statement> statements, std::vector<Placed>& placed,
                 std::optional<Mistake>& first) {
  if (statements.empty())
    return true;
  for (const Slot slot : slotsFor(arch, statements[0])) {
    try {
      const Matched matched = match(arch, slot, statements[0]);
      if (std::ranges::any_of(placed, [&](const Placed& other) {
            return slotClash(arch, other.matched.instruction, matched.instruction,
                             Strictness::Encoding) != nullptr;
          }))
        continue;
      placed.emplace_back(matched, statements[0].token);
    } catch (const Mistake& mistake) {
      if (!first || mistake.where.text.data() > first->where.text.data())
        first = mistake;
      continue;
    }
    if (placeFreely(arch, statements.subspan(1), placed, first))
      return true;
    placed.pop_back();
  }
  return false;
}

} // namespace

std::vector<Placed> place(Arch arch, std::vector<Statement> statements, bool hasSeparators) {
  const auto loop = std::ranges::find_if(statements, [](auto& s) { return isNamed(s, "loop"); });
  if (loop != statements.end() && statements.size() > 1)
    throw Mistake{loop->token, "a LOOP takes the whole bundle"};
  if (loop != statements.end())
    return {{match(arch, Slot::Spu, *loop), loop->token}};
  const bool isLoneHalt = statements.size() == 1 && isNamed(statements[0], "halt");
  if (isLoneHalt)
    statements.push_back(statements[0]);

  std::vector<Placed> placed;
  if (isLoneHalt || (!hasSeparators && isCompilerStyle(statements))) {
    std::optional<Mistake> mistake;
    if (placeFreely(arch, statements, placed, mistake))
      return placed;
    for (const Statement& statement : statements)
      if (slotsFor(arch, statement).empty())
        match(arch, Slot::Spu, statement); // It throws.
    throw mistake.value_or(
        Mistake{statements.back().token, "these instructions do not fit into one bundle"});
  }
  for (size_t i = 0; i < statements.size(); ++i)
    if (Matched matched = match(arch, kSlots[i], statements[i]); !matched.instruction.isNop())
      placed.emplace_back(matched, statements[i].token);
  return placed;
}

Instruction parseInstruction(Arch arch, std::string_view text, std::optional<Slot> slot) {
  try {
    Lexer lexer(text);
    const Statement statement = parseStatement(lexer);
    lexer.expect(Token::Kind::End, "the end of the instruction");
    std::vector<Placed> placed;
    std::optional<Mistake> mistake;
    if (!slot && !placeFreely(arch, {&statement, 1}, placed, mistake) && mistake)
      throw Mistake(*mistake);
    const Matched matched =
        placed.empty() ? match(arch, slot.value_or(Slot::Spu), statement) : placed[0].matched;
    if (matched.label)
      throw Mistake{*matched.label, "one instruction alone has no labels"};
    return matched.instruction;
  } catch (const Mistake& mistake) {
    throw Error(ErrorKind::Value, concat("in ", quoted(text), ": ", mistake.message), mistake.hint);
  }
}

} // namespace tw::tpc
