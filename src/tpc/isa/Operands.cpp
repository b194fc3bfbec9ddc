// How registers and immediates are coded in the fields of a slot.
#include "tpc/isa/Layout.h"

#include <algorithm>

namespace tw::tpc {
namespace {

using Coding = OperandForm::Coding;

/// The code of each file's register 0; -1 for none. Gaudi3 has the same codes in every slot.
struct FileCodes {
  Kind kind;
  int16_t inSpu, elsewhere, onGaudi3;

  int on(Arch arch, Slot slot) const {
    return arch == Arch::Gaudi3 ? onGaudi3 : slot == Slot::Spu ? inSpu : elsewhere;
  }
};
constexpr std::array<FileCodes, 8> kFileCodes{{{Kind::V, -1, 0, 0},
                                               {Kind::VSpecial, -1, 0, -1},
                                               {Kind::S, 0, 64, 64},
                                               {Kind::SSpecial, 0, 64, -1},
                                               {Kind::I, 64, 128, 128},
                                               {Kind::AD, 96, 160, 208},
                                               {Kind::SP, 48, 224, 192},
                                               {Kind::VP, -1, 240, 48}}};

bool isPredicate(Kind kind) { return kind == Kind::SP || kind == Kind::VP; }

/// The code for "the value is in IMM". The short immediates 0 to 14 lie just below it, and 15 below
/// those.
uint32_t longCode(Arch arch) { return arch == Arch::Gaudi3 ? 0xff : 0x7f; }

/// Whether the core extends the sign of a short immediate's four bits.
bool extendsSign(const Instruction& instruction) {
  const bool isArithmetic = instruction.slot == Slot::Spu || instruction.slot == Slot::Vpu;
  if (instruction.op == Op::Shl || instruction.op == Op::Shr ||
      (!isArithmetic && instruction.op != Op::Mov && instruction.op != Op::SetIndx))
    return false;
  return instruction.type == Type::None || isSigned(instruction.type);
}

/// Like the vendor's assembler, this makes no negative number short, and no jump's distance.
bool isShort(Arch arch, const Instruction& instruction, uint32_t value) {
  return has(arch, Feature::ShortImmediates) && !isJump(instruction.op) &&
         value <= (extendsSign(instruction) ? 7 : 15);
}

void putOperand(Arch arch, Fields& fields, const OperandForm& form,
                const Instruction& instruction) {
  const Operand& operand = instruction[form.role];
  uint32_t bits = operand.value;
  bool isLong = form.coding == Coding::Repeated;
  if (form.coding == Coding::Implied) {
    bits = operand.present();
  } else if (form.coding == Coding::Hardware && operand.kind != Kind::H) {
    const auto* special = std::ranges::find(kMovedSpecials, operand, &MovedSpecial::reg);
    bits = special != kMovedSpecials.end() ? special->number : 0;
  } else if (form.coding == Coding::Code && !operand.isImm()) {
    bits = codeOf(arch, instruction.slot, operand);
  } else if (form.coding == Coding::Code) {
    isLong = !isShort(arch, instruction, operand.value);
    bits = isLong ? longCode(arch) : longCode(arch) - 16 + (operand.value + 1) % 16;
  }
  fields.put(form.bits, bits);
  if (isLong)
    fields.put({Field::Imm, 0, 32}, operand.value);
}

} // namespace

uint32_t codeOf(Arch arch, Slot slot, const Operand& reg) {
  const FileCodes& codes = *std::ranges::find(kFileCodes, reg.kind, &FileCodes::kind);
  return codes.on(arch, slot) + (isPredicate(reg.kind) ? reg.value % kOrdinaryZero : reg.value);
}

Operand registerWithCode(Arch arch, Slot slot, uint32_t code) {
  for (const FileCodes& codes : kFileCodes) {
    const int base = codes.on(arch, slot);
    const uint32_t number = code - base;
    const bool isSpecial = fileSize(codes.kind) == 0;
    const uint32_t last = codes.kind == Kind::VSpecial ? kLaneId8 : kLfsrNoChange;
    if (base >= 0 &&
        (isSpecial ? number >= kLfsr && number <= last : number < fileSize(arch, codes.kind)))
      return asWritten(arch, Operand::reg(codes.kind, number));
  }
  return {};
}

uint32_t Fields::get(Bits bits) const {
  return static_cast<uint32_t>(((*this)[bits.field] >> bits.shift) &
                               ((uint64_t{1} << bits.width) - 1));
}

void Fields::put(Bits bits, uint32_t value) {
  if (bits.width == 0)
    return;
  values[static_cast<size_t>(bits.field)] |= value << bits.shift;
  used = used | Set{bits.field};
}

Fields fieldsOf(Arch arch, const Form& form, const Instruction& instruction) {
  Fields fields;
  fields.put(form.typeBits, static_cast<uint32_t>(instruction.type));
  for (const FixedBits& fixed : form.fixed)
    fields.put(fixed.bits, fixed.value);
  Instruction typed = instruction;
  if (form.ignoresType)
    typed.type = Type::None;
  for (const OperandForm& expected : form.operands)
    putOperand(arch, fields, expected, typed);
  for (const SwitchForm& option : form.switches)
    if (option.appliesTo(arch, instruction.type)) {
      const uint8_t value = option.valueIn(instruction);
      fields.put(option.bits, option.choices.empty() ? value : option.choiceFor(value)->code);
    }
  return fields;
}

Operand operandIn(Arch arch, const Fields& fields, const OperandForm& form,
                  const Instruction& instruction) {
  const uint32_t bits = fields.get(form.bits);
  if (form.coding == Coding::Implied)
    return bits ? form.implied() : Operand{};
  if (form.coding == Coding::Hardware) {
    if (form.kinds.has(Kind::H))
      return bits < fileSize(Kind::H) && form.registers >> bits & 1 ? Operand::reg(Kind::H, bits)
                                                                    : Operand{};
    const auto* special = std::ranges::find(kMovedSpecials, bits, &MovedSpecial::number);
    return special != kMovedSpecials.end() ? special->reg : Operand{};
  }
  if (form.coding != Coding::Code)
    return Operand::imm(bits);
  if (bits == longCode(arch))
    return Operand::imm(fields[Field::Imm]);
  if (const uint32_t step = bits - (longCode(arch) - 16);
      step < 16 && has(arch, Feature::ShortImmediates)) {
    const uint32_t value = (step + 15) % 16;
    return Operand::imm(value > 7 && extendsSign(instruction) ? value - 16 : value);
  }
  Operand reg = registerWithCode(arch, instruction.slot, bits);
  reg.count = form.count;
  return reg;
}

} // namespace tw::tpc
