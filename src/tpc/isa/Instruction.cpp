// Names, and the text of an instruction, down to the spaces that the vendor's disassembler prints.
#include "support/Diagnostic.h"
#include "support/Text.h"
#include "tpc/isa/Table.h"

#include <algorithm>
#include <bitset>
#include <optional>
#include <utility>

namespace tw::tpc {
namespace {

using Style = SwitchForm::Style;
using Position = SwitchForm::Position;

std::string maskText(uint8_t dims) { return 'b' + std::bitset<kDims>(dims).to_string(); }

/// Nothing if the switch is not printed at this value.
std::optional<std::string> switchText(const SwitchForm& form, uint8_t value) {
  const Choice* choice = form.choiceFor(value);
  std::string word = choice ? std::string(choice->word) : std::to_string(value);
  const std::string key = std::string(form.key) + '=';
  switch (form.style) {
  case Style::Flag:
    return value != 0 ? std::optional(std::string(form.key)) : std::nullopt;
  case Style::RareWord:
    if (value == form.fallback)
      return {};
    return word.starts_with("0x") ? key + word : word;
  case Style::Word:
    return word;
  case Style::KeyNonzero:
    return value != 0 ? std::optional(key + word) : std::nullopt;
  case Style::KeyWord:
  case Style::KeyDecimal:
    return key + word;
  case Style::KeyHex:
    return key + hex(value);
  case Style::KeyBinary: {
    const std::string digits = std::bitset<8>(value).to_string();
    return key + "0b" + digits.substr(std::min(digits.find('1'), digits.size() - 1));
  }
  case Style::Mask:
    return maskText(value);
  case Style::Number:
    return form.required || value != form.fallback ? std::optional(hex(value)) : std::nullopt;
  case Style::MaskOperand:
  case Style::SecondOperand:
  case Style::ThirdOperand:
  case Style::LastWord:
  case Style::Silent:
    break;
  }
  return {};
}

std::string targetText(const Instruction& instruction, const Operand& target,
                       std::string_view label) {
  if (!target.isImm())
    return toText(target);
  if (!label.empty())
    return std::string(label);
  if (instruction.op == Op::Jmpa)
    return toText(target);
  const auto distance = static_cast<int32_t>(target.value);
  return concat(distance < 0 ? "." : ".+", distance);
}

std::string predicateText(const Instruction& instruction) {
  return (instruction.polarity ? "!" : "") + toText(instruction.predicate);
}

std::string loopText(const Instruction& loop, std::string_view label) {
  std::string text = "loop ";
  for (const Operand& operand : {loop.a, loop.b, loop.c})
    text += (operand.isImm() ? std::to_string(operand.value) : toText(operand)) + ", ";
  const uint8_t compare = loop.get(Switch::Compare);
  text += compare < kCompareSigns.size() ? kCompareSigns[compare] : "?";
  text += ", " + targetText(loop, loop.d, label);
  if (loop.has(Switch::AtMostOnce))
    text += ", 0x1";
  return loop.isPredicated() ? text + ", " + predicateText(loop) : text;
}

/// For an instruction with no row: its operands and its switches by number.
std::string plainText(const Instruction& instruction) {
  std::string text(formsOf(instruction.op).front().mnemonic);
  if (instruction.type != Type::None)
    text += concat('.', name(instruction.type));
  for (size_t i = 0; i < kSwitchCount; ++i)
    if (instruction.switches[i] != 0)
      text += concat(" switch", i, '=', int{instruction.switches[i]});
  std::vector<std::string> operands;
  for (const Role role : {Role::Dest, Role::A, Role::B, Role::C, Role::D, Role::E})
    if (instruction[role].present())
      operands.push_back(toText(instruction[role]));
  if (instruction.isPredicated())
    operands.push_back(predicateText(instruction));
  return text + ' ' + joined(operands, ", ");
}

/// The list of switches: the row's, and among them the words that its other parts stand for.
std::string switchList(Arch arch, const Form& form, const Instruction& instruction) {
  const auto rank = [](Bits bits) { return bits.shift + (bits.field == Field::Switches ? 0 : 8); };
  std::vector<std::pair<int, std::string>> words;
  for (const SwitchForm& option : form.switches)
    if (option.appliesTo(arch, instruction.type) && option.position == Position::Among)
      if (const std::optional<std::string> word = switchText(option, option.valueIn(instruction)))
        words.emplace_back(rank(option.bits), *word);
  const auto insert = [&](Bits bits, std::string_view word) {
    words.emplace(
        std::ranges::find_if(words, [&](auto& other) { return other.first > rank(bits); }),
        rank(bits), word);
  };
  if (!form.keyword.empty() && form.slot != Slot::Vpu)
    insert(std::ranges::find(form.fixed, true, &FixedBits::distinctive)->bits, form.keyword);
  for (const OperandForm& operand : form.operands)
    if (operand.printsOption && instruction[operand.role].present())
      insert(operand.bits, operand.option);
  std::string text;
  for (const auto& entry : words)
    text += (text.empty() ? "" : " ") + entry.second;
  return text;
}

std::string operandList(Arch arch, const Form& form, const Instruction& instruction,
                        std::string_view label) {
  std::string prefix;
  std::vector<std::string> items;
  bool widensGap = false;
  for (const OperandForm& expected : form.operands) {
    Operand operand = instruction[expected.role];
    if (!operand.present())
      continue;
    widensGap |= expected.widensGap;
    if (expected.anyFirst)
      operand.count = 1;
    const auto* moved = std::ranges::find(kMovedSpecials, operand, &MovedSpecial::reg);
    if (expected.coding == OperandForm::Coding::Hardware && moved != kMovedSpecials.end())
      items.emplace_back(moved->name);
    else if (!expected.option.empty() && items.empty())
      prefix = toText(operand) + ' ';
    else
      items.push_back(isJump(instruction.op) ? targetText(instruction, operand, label)
                                             : toText(operand));
  }
  for (const SwitchForm& option : form.switches) {
    if (!option.appliesTo(arch, instruction.type))
      continue;
    const uint8_t value = option.valueIn(instruction);
    if (option.style == Style::MaskOperand || option.style == Style::SecondOperand)
      items.insert(items.begin() + 1,
                   option.style == Style::MaskOperand ? maskText(value) : hex(value));
    if (option.style == Style::ThirdOperand || option.style == Style::LastWord)
      items.emplace(option.style == Style::LastWord ? items.end() : items.begin() + 2,
                    option.choiceFor(value)->word);
  }
  if (widensGap)
    items[1].insert(0, " ");
  if (instruction.isPredicated())
    items.push_back(predicateText(instruction));
  return prefix + joined(items, ", ");
}

} // namespace

std::string_view name(Slot slot) {
  constexpr std::array names{"LOAD", "SPU", "VPU", "STORE"};
  return names[static_cast<size_t>(slot)];
}

std::string_view name(Type type) {
  constexpr std::array names{"f32", "bf16", "i32", "u32", "i8",     "u8",     "b",   "i16",
                             "u16", "i4",   "u4",  "f16", "f8_152", "f8_143", "i64", ""};
  return names[static_cast<size_t>(type)];
}

std::string toText(const Operand& operand) {
  if (!operand.isRegister())
    return operand.isImm() ? hex(operand.value) : "";
  if (fileSize(operand.kind) == 0) {
    const uint32_t index = operand.value - kLfsr;
    return concat(operand.kind == Kind::SSpecial ? "S_" : "",
                  index < kSpecialNames.size() ? kSpecialNames[index] : "?");
  }
  if (operand.kind == Kind::H) {
    const uint32_t half = operand.value - kHardwareNames.size();
    return operand.value < kHardwareNames.size()
               ? std::string(kHardwareNames[operand.value])
               : concat("SQZ_CNTR", half / 2, half % 2 ? "_HI" : "_LO");
  }
  if ((operand.kind == Kind::SP || operand.kind == Kind::VP) && operand.value == kOrdinaryZero)
    return toText(Operand::reg(operand.kind, 0));
  const auto* file = std::ranges::find_if(kRegisterNames, [&](const RegisterName& candidate) {
    return candidate.kind == operand.kind && candidate.count == operand.count;
  });
  return std::string(file != kRegisterNames.end() ? file->prefix : "?") +
         std::to_string(operand.value);
}

std::string toText(Arch arch, const Instruction& instruction, std::string_view label) {
  if (instruction.op == Op::Loop)
    return loopText(instruction, label);
  const Form* form = findForm(arch, instruction);
  if (!form)
    return plainText(instruction);

  std::string text(form->mnemonic);
  if (form->typeBits.width != 0)
    (text += '.') += name(instruction.type);
  if (!form->keyword.empty() && form->slot == Slot::Vpu)
    (text += '.') += form->keyword;
  text.append(form->padding, ' ');
  if (form->op == Op::Mul && instruction.type == Type::F16 && instruction.dest.count == 1 &&
      form->slot == Slot::Vpu && instruction.predicate.kind != Kind::VP)
    text += ' '; // As the vendor prints it.

  std::string after;
  for (const SwitchForm& option : form->switches)
    if (option.appliesTo(arch, instruction.type) && option.position != Position::Among)
      if (const std::optional<std::string> word = switchText(option, option.valueIn(instruction))) {
        if (option.position == Position::Before)
          text += *word + ' ';
        else
          after += ' ' + *word;
      }
  text += concat(switchList(arch, *form, instruction), after, ' ',
                 operandList(arch, *form, instruction, label));
  return text.erase(text.find_last_not_of(' ') + 1);
}

} // namespace tw::tpc
