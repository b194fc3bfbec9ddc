// Matches a statement against the rows of the table that have its mnemonic. If none fits, the
// mistake reported is that of the row which got furthest, since that is the one the author meant.
#include "support/Text.h"
#include "tpc/asm/Statement.h"
#include "tpc/isa/Encoding.h"
#include "tpc/isa/Table.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace tw::tpc {
namespace {

using Style = SwitchForm::Style;

bool isSpelled(const Form& form, const Statement& statement) {
  return equalsIgnoringCase(form.mnemonic, statement.mnemonic.text) ||
         equalsIgnoringCase(form.olderMnemonic, statement.mnemonic.text);
}

std::string listed(std::vector<std::string> words) {
  if (words.size() < 2)
    return joined(words, "");
  const std::string last = words.back();
  words.pop_back();
  return joined(words, ", ") + " or " + last;
}

std::string kindsText(Kinds kinds) {
  std::vector<std::string> files;
  for (const RegisterName& file : kRegisterNames)
    if (file.count == 1 && kinds.has(file.kind))
      files.emplace_back(file.prefix);
  if (files.empty())
    return kinds.has(Kind::Imm) ? "a number" : "a hardware register";
  return concat(files[0][0] == 'V' ? "a " : "an ", listed(files), " register",
                kinds.has(Kind::Imm) ? " or a number" : "");
}

/// The value of `b00101`.
std::optional<uint8_t> maskValue(const Item& item) {
  uint32_t value = 0;
  const std::string_view word = item.word;
  if (item.value || word.size() < 2 || word.size() > 32 || (word[0] != 'b' && word[0] != 'B') ||
      std::from_chars(word.begin() + 1, word.end(), value, 2).ptr != word.end())
    return {};
  return std::min(value, 255U);
}

/// Why one row does not fit.
struct Failure {
  int progress = -1;
  Mistake mistake;
  Kinds wanted; ///< For an operand of the wrong kind. Rows that fail alike add to it.
};

class Attempt {
public:
  Attempt(Arch arch, const Form& form, const Statement& statement)
      : arch(arch), form(form), statement(statement) {
    result = {.op = form.op, .slot = form.slot};
    result.type = form.ignoresType ? Type::None : statement.type;
  }

  bool run() { return takeType() && takeSwitches() && takeOperands() && finishSwitches(); }

  Instruction result;
  Failure failure;

private:
  bool fail(const Token& where, std::string message, std::string hint = {}) {
    failure.progress = progress;
    failure.mistake = {where, std::move(message), std::move(hint)};
    return false;
  }

  std::string subject() const {
    const std::string suffix = result.type == Type::None ? "" : concat('.', name(result.type));
    return concat('\'', form.mnemonic, suffix, '\'');
  }

  bool takeType() {
    if (form.on(arch).types.has(result.type))
      return ++progress;
    failure.progress = progress; // `match` words this, since it knows the other rows' types.
    return false;
  }

  bool assign(const SwitchForm& option, const Item& item, uint32_t value) {
    if (option.choices.empty() ? value > option.limit : value > 255 || !option.choiceFor(value))
      return fail(item.token,
                  option.which == Switch::Dims
                      ? "a mask has one digit for each of five dimensions"
                      : concat('\'', option.key, "' runs from 0 to ",
                               option.choices.empty() ? option.limit : option.choices.size() - 1));
    if (std::ranges::count(given, &option) != 0)
      return fail(item.token, concat('\'', option.key, "' is given twice"));
    given.push_back(&option);
    result.set(option.which, result.get(option.which) | value << option.part);
    return true;
  }

  /// What a switch can be in this row and in the rows that differ from it only there.
  std::vector<std::string> wordsFor(Switch which) const {
    std::vector<std::string> words;
    for (const Form& sibling : formsOf(form.op)) {
      if (sibling.slot != form.slot || !sibling.on(arch).types.has(result.type))
        continue;
      for (const SwitchForm& option : sibling.switches)
        for (const Choice& choice : option.choices)
          if (option.which == which && option.appliesTo(arch, result.type) &&
              option.choiceFor(choice.value) == &choice && !choice.word.empty() &&
              std::ranges::count(words, choice.word) == 0)
            words.emplace_back(choice.word);
    }
    return words;
  }

  /// Nothing if the word is not this switch.
  std::optional<bool> trySwitch(const SwitchForm& option, const Item& item) {
    const bool isKey =
        equalsIgnoringCase(item.word, option.key) || equalsIgnoringCase(item.word, option.olderKey);
    if (const std::optional<uint8_t> mask = maskValue(item); mask && option.which == Switch::Dims)
      return assign(option, item, *mask);
    if (item.value && !isKey)
      return {};
    for (const Choice& choice : option.choices)
      if (equalsIgnoringCase(item.value ? item.value->text : item.word, choice.word))
        return assign(option, item, choice.value);
    if (!isKey)
      return {};
    if (!option.choices.empty())
      return fail(item.token, concat('\'', option.key, "' of ", subject(), " on ", name(arch),
                                     " can be ", listed(wordsFor(option.which))));
    if (!item.value && option.style == Style::Flag)
      return assign(option, item, 1);
    if (!item.value || item.value->kind != Token::Kind::Number)
      return fail(item.token, concat("expected '", option.key, "=' and a number"));
    return assign(option, item, parseNumber(*item.value).bits);
  }

  bool takeWord(const Item& item) {
    for (const SwitchForm& option : form.switches)
      if (option.appliesTo(arch, result.type))
        if (const std::optional<bool> taken = trySwitch(option, item))
          return *taken;
    if (!item.value) {
      if (equalsIgnoringCase(item.word, form.keyword) && !hasKeyword)
        return hasKeyword = true;
      for (const OperandForm& expected : form.operands)
        if (equalsIgnoringCase(item.word, expected.option)) {
          result[expected.role] = expected.implied();
          return true;
        }
    }
    return fail(item.token,
                concat(quoted(item.token), " is neither a register nor a switch that ", subject(),
                       " has in the ", name(form.slot), " slot of ", name(arch)));
  }

  bool takeSwitches() {
    for (const Item& item : statement.items) {
      if (item.kind == Item::Kind::Operand)
        operands.push_back(&item);
      else if (item.kind != Item::Kind::Word)
        return fail(item.token, "unexpected " + quoted(item.token));
      else if (takeWord(item))
        ++progress;
      else
        return false;
    }
    if (form.keyword.empty() || hasKeyword)
      return true;
    progress = 1;
    return fail(statement.mnemonic, concat("these switches need '", form.mnemonic,
                                           form.slot == Slot::Vpu ? '.' : ' ', form.keyword, '\''));
  }

  /// Takes the next operand as a switch, if the row has one that a number here stands for.
  bool takeBareNumber(SwitchForm::Bare place) {
    const auto option = std::ranges::find(form.switches, place, &SwitchForm::bare);
    if (option == form.switches.end() || next == operands.size() ||
        !operands[next]->operand.isImm())
      return true;
    const Item& item = *operands[next++];
    return assign(*option, item, item.operand.value);
  }

  bool takeOperand(const OperandForm& expected) {
    const Item& item = *operands[next++];
    Operand operand = written(arch, item);
    if (item.isNegated)
      return fail(item.token, "only the predicate, after all the operands, can have a '!'");
    if (!takes(arch, expected, operand.kind) ||
        (operand.kind == Kind::H && expected.registers != 0 &&
         !(expected.registers >> operand.value & 1))) {
      failure.wanted = expected.kinds;
      return fail(item.token, "");
    }
    if (operand.count != 1 && operand.count != expected.count)
      return fail(item.token,
                  concat(quoted(item.token), " is ", int{operand.count}, " registers, where ",
                         subject(), " takes ", int{expected.count}));
    progress += 100;
    if (operand.count != 1 && operand.value % operand.count != 0)
      return fail(item.token, concat("there is no register ", quoted(item.token),
                                     ": its number must be a multiple of ", int{operand.count}));
    operand.count = expected.count;
    if (const std::string why = whyOutOfRange(arch, expected, operand); !why.empty())
      return fail(item.token, why);
    if (item.realBytes != 0 && expected.coding != OperandForm::Coding::Code)
      return fail(item.token, "this operand is an integer");
    if (item.realBytes == 4 && (result.type == Type::BF16 || result.type == Type::F16) &&
        (operand.value & 0xffff) != operand.value)
      return fail(item.token,
                  concat(quoted(item.token), " is an f32, of which ", subject(),
                         " would read the low half"),
                  result.type == Type::BF16 ? "end the number in 'bf'" : "end the number in 'h'");
    result[expected.role] = operand;
    return true;
  }

  bool takeOperands() {
    if (!takeBareNumber(SwitchForm::Bare::First))
      return false;
    // The vendor prints no comma after the zero point.
    for (size_t i = next + 1; i < operands.size(); ++i)
      if (!operands[i]->followsComma &&
          operands[i - 1]->operand !=
              Operand::reg(Kind::H, static_cast<uint32_t>(Control::ZeroPoint)))
        return fail(operands[i]->token, "expected ',' before " + quoted(operands[i]->token));
    for (const OperandForm& expected : form.operands) {
      const bool isLeft = next < operands.size();
      if (!expected.option.empty() && (!isLeft || operands[next]->operand != expected.implied()))
        continue;
      if (!isLeft)
        return fail(statement.token,
                    concat(subject(), " needs another operand: ", kindsText(expected.kinds)));
      if (!takeOperand(expected) || (next == 1 && !takeBareNumber(SwitchForm::Bare::Second)))
        return false;
    }
    if (!takeBareNumber(SwitchForm::Bare::Last))
      return false;
    if (next < operands.size() && Kinds{Kind::SP, Kind::VP}.has(operands[next]->operand.kind)) {
      const Item& item = *operands[next++];
      if (!form.predicates.has(item.operand.kind))
        return fail(item.token, concat(subject(), " takes no ",
                                       form.predicates.empty() ? "" : "vector ", "predicate"));
      if (const std::string why = whyOutOfRange(arch, {}, written(arch, item)); !why.empty())
        return fail(item.token, why);
      result.predicate = written(arch, item);
      result.polarity = item.isNegated;
    }
    return next == operands.size() ||
           fail(operands[next]->token,
                concat(subject(), " takes no operand ", quoted(operands[next]->token), " here"));
  }

  bool finishSwitches() {
    for (const SwitchForm& option : form.switches) {
      if (!option.appliesTo(arch, result.type) || std::ranges::count(given, &option) != 0)
        continue;
      // A row that is told apart by a switch has no business with a statement that lacks it.
      if (!option.choices.empty() && (option.required || !option.choiceFor(option.fallback))) {
        progress = 1;
        return fail(statement.token, concat(subject(), " needs a value for '", option.key, '\''));
      }
      if (option.required)
        return fail(statement.token,
                    option.which == Switch::Dims
                        ? concat(subject(), " needs a mask of dimensions, such as b00101")
                        : concat(subject(), " needs its ", option.key, " before the operands"));
      result.set(option.which, result.get(option.which) | option.fallback);
    }
    const std::string why = whyInvalid(arch, result);
    return why.empty() || fail(statement.token, why);
  }

  Arch arch;
  const Form& form;
  const Statement& statement;
  std::vector<const SwitchForm*> given;
  std::vector<const Item*> operands;
  size_t next = 0;
  bool hasKeyword = false;
  int progress = 0;
};

[[noreturn]] void refuseMnemonic(Arch arch, Slot slot, const Statement& statement) {
  const std::string mnemonic = quoted(statement.mnemonic);
  std::vector<std::string> slots;
  for (const Slot other : slotsFor(arch, statement))
    slots.emplace_back(name(other));
  if (!slots.empty())
    throw Mistake{
        statement.mnemonic,
        concat(mnemonic, " stands in the ", name(slot), " slot, and belongs in ", listed(slots)),
        "slots go by position, LOAD; SPU; VPU; STORE, with 'nop' in an empty one"};
  Archs others;
  for (const Arch other : kArchs)
    if (!slotsFor(other, statement).empty())
      others = others | Archs{other};
  if (others.empty())
    throw Mistake{statement.mnemonic, "unknown instruction " + mnemonic};
  throw Mistake{
      statement.mnemonic,
      concat(mnemonic, " is an instruction of ", namesOf(others), ", not of ", name(arch)),
      "-march chooses the generation"};
}

/// `mov S1, 5` fits no row without a type, but its operands are not what is wrong.
bool lacksOnlyAType(Arch arch, Slot slot, Statement statement) {
  return std::exchange(statement.type, Type::I32) == Type::None &&
         std::ranges::any_of(allForms(), [&](const Form& form) {
           return form.slot == slot && isSpelled(form, statement) &&
                  Attempt(arch, form, statement).run();
         });
}

[[noreturn]] void refuseType(Arch arch, Slot slot, const Statement& statement, Types types) {
  std::vector<std::string> suffixes;
  for (uint8_t code = 0; code < static_cast<uint8_t>(Type::None); ++code)
    if (types.has(Type{code}))
      suffixes.push_back(concat('.', name(Type{code})));
  const std::string subject =
      concat(quoted(statement.mnemonic), " in the ", name(slot), " slot of ", name(arch));
  throw Mistake{statement.typeToken,
                subject +
                    (suffixes.empty() ? " takes no type" : " takes the type " + listed(suffixes))};
}

} // namespace

std::vector<Slot> slotsFor(Arch arch, const Statement& statement) {
  std::vector<Slot> slots;
  for (const Slot slot : {Slot::Spu, Slot::Vpu, Slot::Load, Slot::Store})
    if (std::ranges::any_of(allForms(), [&](const Form& form) {
          return form.slot == slot && form.existsOn(arch) && isSpelled(form, statement);
        }))
      slots.push_back(slot);
  return slots;
}

Matched match(Arch arch, Slot slot, const Statement& statement) {
  Failure best;
  Types types;
  for (const Form& form : allForms()) {
    if (form.slot != slot || !form.existsOn(arch) || !isSpelled(form, statement))
      continue;
    if (form.op == Op::Loop || isJump(form.op))
      return matchBranch(arch, form.op, statement);
    Attempt attempt(arch, form, statement);
    if (attempt.run())
      return {attempt.result};
    types = types | form.on(arch).types;
    const Failure& failure = attempt.failure;
    if (failure.progress > best.progress)
      best = failure;
    else if (failure.progress == best.progress && !best.wanted.empty())
      best.wanted = best.wanted | failure.wanted;
  }
  if (best.progress < 0)
    refuseMnemonic(arch, slot, statement);
  if (best.progress == 0 || lacksOnlyAType(arch, slot, statement))
    refuseType(arch, slot, statement, types);
  if (!best.wanted.empty())
    best.mistake.message =
        concat(quoted(statement.mnemonic), " in the ", name(slot), " slot takes ",
               kindsText(best.wanted), " here, not ", quoted(best.mistake.where));
  throw Mistake(best.mistake);
}

} // namespace tw::tpc
