// Matches jumps and LOOP, whose words are labels.
#include "support/Text.h"
#include "tpc/asm/Statement.h"
#include "tpc/isa/Encoding.h"
#include "tpc/isa/Table.h"

#include <algorithm>

namespace tw::tpc {
namespace {

class Branch {
public:
  Branch(Arch arch, const Statement& statement) : arch(arch), statement(statement) {}

  Matched match(Op op) {
    if (statement.type != Type::None)
      throw Mistake{statement.typeToken, quoted(statement.mnemonic) + " takes no type"};
    Instruction& result = matched.instruction = {.op = op, .slot = Slot::Spu};
    if (op == Op::Loop) {
      result.a = value("the start");
      result.b = value("the boundary");
      result.c = value("the step");
      const Item& sign = take("a comparison");
      if (sign.kind != Item::Kind::Compare)
        throw Mistake{sign.token, "expected one of > >= < <= == !=, found " + quoted(sign.token)};
      result.set(Switch::Compare,
                 std::ranges::find(kCompareSigns, sign.token.text) - kCompareSigns.begin());
      result.d = target();
      if (nextIs(Kind::Imm)) {
        const Item& once = take("");
        if (once.operand.value > 1)
          throw Mistake{once.token, "after the label comes 1 for \"at most once\", or 0"};
        result.set(Switch::AtMostOnce, once.operand.value);
      }
    } else {
      result.a = nextIs(Kind::S) || (op == Op::Jmpa && nextIs(Kind::Imm)) ? value("") : target();
    }
    if (nextIs(Kind::SP)) {
      const Item& predicate = take("");
      result.predicate = inRange(predicate);
      result.polarity = predicate.isNegated;
    }
    if (next < statement.items.size())
      throw Mistake{statement.items[next].token, "expected an SP register or nothing, found " +
                                                     quoted(statement.items[next].token)};
    return matched;
  }

private:
  bool nextIs(Kind kind) const {
    return next < statement.items.size() && statement.items[next].kind == Item::Kind::Operand &&
           statement.items[next].operand.kind == kind;
  }

  const Item& take(std::string_view what) {
    if (next == statement.items.size())
      throw Mistake{statement.token, concat(quoted(statement.mnemonic), " needs ", what)};
    const Item& item = statement.items[next++];
    if (next > 1 && !item.followsComma)
      throw Mistake{item.token, "expected ',' before " + quoted(item.token)};
    return item;
  }

  Operand inRange(const Item& item) const {
    if (const std::string why = whyOutOfRange(arch, {}, written(arch, item)); !why.empty())
      throw Mistake{item.token, why};
    return written(arch, item);
  }

  Operand value(std::string_view what) {
    const bool fits = nextIs(Kind::S) || nextIs(Kind::Imm);
    const Item& item = take(what);
    if (!fits || item.isNegated || item.realBytes != 0 || item.operand.count != 1)
      throw Mistake{item.token,
                    "expected an S register or an integer, found " + quoted(item.token)};
    return inRange(item);
  }

  Operand target() {
    const Item& item = take("a label");
    if (item.kind == Item::Kind::Distance && item.realBytes == 0 &&
        matched.instruction.op != Op::Jmpa)
      return item.operand;
    if (!isIdentifier(item.token.text))
      throw Mistake{item.token, "expected a label, found " + quoted(item.token)};
    matched.label = item.token;
    return Operand::imm(kBundleBytes);
  }

  Arch arch;
  const Statement& statement;
  Matched matched;
  size_t next = 0;
};

} // namespace

Matched matchBranch(Arch arch, Op op, const Statement& statement) {
  return Branch(arch, statement).match(op);
}

} // namespace tw::tpc
