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

std::string maskText(uint8_t dims) { return 'b' + std::bitset<kDims>(dims).to_string(); }

/// Nothing if the switch is not printed at this value.
std::optional<std::string> switchText(const SwitchForm& form, uint8_t value) {
  const Choice* choice = form.choiceFor(value);
  std::string word = choice ? std::string(choice->word) : std::to_string(value);
  const std::string key = std::string(form.key) + '=';
  switch (form.style) {
  case Style::Flag:
    return value != 0 ? std::optional(std::string(form.key)) : std::nullopt;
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

} // namespace

Arch parseArch(std::string_view name) {
  if (name == "goya" || name == "dali")
    return Arch::Goya;
  if (name == "gaudi")
    return Arch::Gaudi;
  constexpr std::array<std::string_view, 5> later{"gaudi2", "gaudib", "greco", "goya2", "doron1"};
  throw Error(ErrorKind::Value,
              std::ranges::count(later, name) != 0
                  ? concat("the TPC generation '", name, "' is not supported")
                  : concat("unknown TPC generation '", name, '\''),
              "the supported generations are goya and gaudi");
}

std::string_view name(Arch arch) {
  constexpr std::array names{"goya", "gaudi", "gaudi2"};
  return names[static_cast<size_t>(arch)];
}

std::string_view name(Slot slot) {
  constexpr std::array names{"LOAD", "SPU", "VPU", "STORE"};
  return names[static_cast<size_t>(slot)];
}

std::string_view name(Type type) {
  constexpr std::array names{"f32", "bf16", "i32", "u32", "i8", "u8", "b", "i16", "u16", ""};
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
  if (!form->keyword.empty())
    (text += '.') += form->keyword;
  text.append(form->padding, ' ');

  std::string afterSwitches, afterDest;
  const char* gap = "";
  for (const SwitchForm& option : form->switches) {
    if (!option.appliesTo(arch, instruction.type))
      continue;
    const uint8_t value = option.valueIn(instruction);
    if (option.style == Style::MaskOperand)
      afterDest = ", " + maskText(value);
    const std::optional<std::string> word = switchText(option, value);
    if (word && option.apart)
      afterSwitches += ' ' + *word;
    else if (word)
      text += std::exchange(gap, " ") + *word;
  }
  text += afterSwitches;

  gap = " ";
  for (const OperandForm& expected : form->operands) {
    Operand operand = instruction[expected.role];
    if (!operand.present())
      continue;
    if (expected.anyFirst)
      operand.count = 1;
    text += std::exchange(gap, ", ");
    text += isJump(instruction.op) ? targetText(instruction, operand, label) : toText(operand);
    text += std::exchange(afterDest, "");
  }
  if (instruction.isPredicated())
    text += gap + predicateText(instruction);
  return text.erase(text.find_last_not_of(' ') + 1);
}

} // namespace tw::tpc
