// Finding an instruction's row in the table, and saying why it has none.
#include "support/Diagnostic.h"
#include "support/Text.h"
#include "tpc/isa/Layout.h"

#include <algorithm>

namespace tw::tpc {
namespace {

using Coding = OperandForm::Coding;

bool hasSwitches(Arch arch, const Form& form, const Instruction& instruction) {
  auto unexplained = instruction.switches;
  for (const SwitchForm& option : form.switches) {
    if (!option.appliesTo(arch, instruction.type))
      continue;
    const uint8_t value = option.valueIn(instruction);
    if (option.choices.empty() ? value > option.limit : !option.choiceFor(value))
      return false;
    unexplained[static_cast<size_t>(option.which)] &= ~(value << option.part);
  }
  return unexplained == decltype(unexplained){};
}

bool hasOperands(Arch arch, const Form& form, const Instruction& instruction, bool anyDestCount) {
  Set<Role> roles;
  for (const OperandForm& expected : form.operands) {
    const Operand& operand = instruction[expected.role];
    roles = roles | Set{expected.role};
    if (!operand.present() && !expected.option.empty())
      continue;
    if (!takes(arch, expected, operand.kind))
      return false;
    if (operand.kind == Kind::H && expected.coding == Coding::Hardware &&
        (operand.value >= fileSize(Kind::H) || (expected.registers >> operand.value & 1) == 0))
      return false;
    if (operand.count != expected.count && (!anyDestCount || expected.role != Role::Dest))
      return false;
  }
  for (const Role role : {Role::Dest, Role::A, Role::B, Role::C, Role::D, Role::E})
    if (!roles.has(role) && instruction[role].present())
      return false;
  return form.predicates.has(instruction.predicate.kind) ||
         (instruction.predicate.kind == Kind::SP && !instruction.isPredicated());
}

const Form* search(Arch arch, const Instruction& instruction, bool anyDestCount) {
  for (const Form& form : formsOf(instruction.op))
    if (form.slot == instruction.slot &&
        form.on(arch).types.has(form.ignoresType ? Type::None : instruction.type) &&
        hasOperands(arch, form, instruction, anyDestCount) && hasSwitches(arch, form, instruction))
      return &form;
  return nullptr;
}

std::string whyNoRegister(Arch arch, const Operand& operand) {
  if (operand.kind == Kind::VSpecial || operand.kind == Kind::SSpecial) {
    const uint32_t last = operand.kind == Kind::VSpecial ? kLaneId8 : kLfsrNoChange;
    return operand.value >= kLfsr && operand.value <= last
               ? ""
               : concat("there is no special register ", operand.value);
  }
  const unsigned size = fileSize(arch, operand.kind);
  if (operand.value < size || operand == asWritten(arch, Operand::reg(operand.kind, 0)))
    return {};
  return concat("there is no register ", toText(operand), "; the last is ",
                toText(Operand::reg(operand.kind, size - operand.count, operand.count)));
}

/// The operands of a vector instruction share IMM, and the one path on which a scalar reaches them.
std::string whyNotBoth(const Instruction& instruction) {
  constexpr Kinds kScalars{Kind::S, Kind::SSpecial};
  const std::array operands{instruction.a, instruction.b, instruction.c, instruction.d};
  for (size_t i = 1; i < operands.size() && instruction.slot == Slot::Vpu; ++i)
    for (const Operand& x : std::span(operands).first(i)) {
      const Operand& y = operands[i];
      if (x != y && x.isImm() && y.isImm())
        return concat("a bundle holds one immediate, and this needs both ", toText(x), " and ",
                      toText(y));
      if (x != y && kScalars.has(x.kind) && kScalars.has(y.kind))
        return concat("one scalar reaches the vector pipe per bundle, and this needs both ",
                      toText(x), " and ", toText(y));
    }
  return {};
}

std::string whyBadLoop(const Instruction& loop) {
  const auto distance = static_cast<int32_t>(loop.d.value);
  if (distance < int32_t{kBundleBytes})
    return "a loop's label must come after the LOOP";
  if (loop.d.value > kMaxLoopBytes)
    return concat("a loop spans at most ", kMaxLoopBytes / kBundleBytes, " bundles, and this one ",
                  loop.d.value / kBundleBytes);
  return {};
}

} // namespace

uint8_t SwitchForm::valueIn(const Instruction& instruction) const {
  return inParts ? (instruction.get(which) >> part) & limit : instruction.get(which);
}

const Choice* SwitchForm::choiceFor(uint8_t value) const {
  const auto found = std::ranges::find(choices, value, &Choice::value);
  return found == choices.end() ? nullptr : &*found;
}

const Form* findForm(Arch arch, const Instruction& instruction) {
  return search(arch, instruction, false);
}

const Form& formOf(Arch arch, const Instruction& instruction) {
  if (const Form* form = findForm(arch, instruction))
    return *form;
  throw Error(ErrorKind::Value, whyInvalid(arch, instruction));
}

bool exists(Arch arch, const Instruction& instruction) {
  return findForm(arch, instruction) != nullptr;
}

uint8_t destCount(Arch arch, const Instruction& instruction) {
  if (const Form* form = search(arch, instruction, true); form && instruction.dest.present())
    return std::ranges::find(form->operands, Role::Dest, &OperandForm::role)->count;
  return 1;
}

std::optional<uint32_t> sharedImmediate(Arch arch, const Instruction& instruction) {
  const Form* form = findForm(arch, instruction);
  if (!form || form->op == Op::Loop)
    return {};
  const Fields fields = fieldsOf(arch, *form, instruction);
  return fields.used.has(Field::Imm) ? std::optional(fields[Field::Imm]) : std::nullopt;
}

bool takes(Arch arch, const OperandForm& form, Kind kind) {
  const bool isSpecial = kind == Kind::VSpecial || kind == Kind::SSpecial;
  return form.kinds.has(kind) &&
         (!isSpecial || arch != Arch::Gaudi3 || form.coding != Coding::Code);
}

std::string whyOutOfRange(Arch arch, const OperandForm& form, const Operand& operand) {
  if (form.coding == Coding::Implied)
    return operand.value == form.fixed ? ""
                                       : concat("this operand can only be ", toText(form.implied()),
                                                ", not ", toText(operand));
  if (operand.isImm()) {
    const uint64_t limit = (uint64_t{1} << form.bits.width) - 1;
    return form.coding == Coding::Code || operand.value <= limit
               ? ""
               : concat(toText(operand), " does not fit: this operand runs from 0 to ", limit);
  }
  if (std::string why = whyNoRegister(arch, operand); !why.empty())
    return why;
  if (operand != asWritten(arch, operand))
    return concat(name(arch), " has no predicate that is always true");
  if (operand.value % operand.count != 0 && !form.anyFirst)
    return concat("this operand is ", int{operand.count},
                  " registers, so its number must be a multiple of ", int{operand.count}, ", not ",
                  operand.value);
  return {};
}

std::string whyInvalid(Arch arch, const Instruction& instruction) {
  const Form* form = findForm(arch, instruction);
  if (!form)
    return concat(name(arch), " has no '", toText(arch, instruction), "' in its ",
                  name(instruction.slot), " slot");
  for (const OperandForm& operand : form->operands)
    if (instruction[operand.role].present())
      if (std::string why = whyOutOfRange(arch, operand, instruction[operand.role]); !why.empty())
        return why;
  if (std::string why = whyNoRegister(arch, instruction.predicate); !why.empty())
    return why;
  if (instruction.polarity && instruction.predicate != asWritten(arch, instruction.predicate))
    return concat(name(arch), " has no predicate that is always false");
  return instruction.op == Op::Loop ? whyBadLoop(instruction) : whyNotBoth(instruction);
}

} // namespace tw::tpc
