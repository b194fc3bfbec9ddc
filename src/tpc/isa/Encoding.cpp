// Bundles to bytes and back. Each slot's instruction fills its fields by its row of the table, and
// the fields go to their places. The decoder tries the rows of an opcode in turn; like the
// vendor's, it pays no heed to bits for which a row has no use, since the vendor's compiler sets
// some.
#include "support/Diagnostic.h"
#include "support/Text.h"
#include "tpc/isa/Layout.h"

#include <algorithm>

namespace tw::tpc {
namespace {

using Bytes = std::span<const uint8_t, kBundleBytes>;

constexpr uint32_t kVectorPredicateBit = 16;

uint32_t read(Bytes bytes, const Place& place) {
  return static_cast<uint32_t>(readBits(bytes, place));
}

bool isLoop(Arch arch, Bytes bytes) {
  return read(bytes, layoutOf(arch)[Slot::Spu].opcode) == formsOf(Op::Loop).front().opcode;
}

void writeHead(Arch arch, BundleBytes& bytes, const Form& form, const Instruction& instruction) {
  const SlotLayout& layout = layoutOf(arch)[form.slot];
  const Operand& predicate = instruction.predicate;
  writeBits(bytes, layout.opcode, form.opcode);
  writeBits(bytes, layout.polarity, instruction.polarity);
  writeBits(bytes, layout.isPredicated, instruction.isPredicated());
  writeBits(bytes, layout.predicate,
            predicate.value % kOrdinaryZero |
                (predicate.kind == Kind::VP ? kVectorPredicateBit : 0));
}

void readPredicate(Arch arch, Bytes bytes, Instruction& instruction) {
  const SlotLayout& layout = layoutOf(arch)[instruction.slot];
  if (layout.isPredicated.width != 0 && read(bytes, layout.isPredicated) == 0)
    return;
  const uint32_t code = read(bytes, layout.predicate);
  instruction.predicate =
      asWritten(arch, Operand::reg(code & kVectorPredicateBit ? Kind::VP : Kind::SP,
                                   code % kVectorPredicateBit));
  instruction.polarity = read(bytes, layout.polarity) != 0;
}

BundleBytes encodeLoop(Arch arch, const Instruction& loop) {
  const LoopLayout& layout = layoutOf(arch).loop;
  BundleBytes bytes{};
  writeHead(arch, bytes, formsOf(Op::Loop).front(), loop);
  for (const LoopLayout::Value& places : layout.values) {
    const Operand& operand = loop[places.role];
    // An immediate leaves its low bits here.
    writeBits(bytes, places.reg,
              operand.isImm() ? operand.value : codeOf(arch, Slot::Spu, operand));
    writeBits(bytes, places.isImmediate, operand.isImm());
    writeBits(bytes, places.immediate, operand.isImm() ? operand.value : 0);
  }
  writeBits(bytes, layout.atMostOnce, loop.get(Switch::AtMostOnce));
  writeBits(bytes, layout.endOffset, loop.d.value - kBundleBytes);
  writeBits(bytes, layout.compare, loop.get(Switch::Compare));
  return bytes;
}

Instruction decodeLoop(Arch arch, Bytes bytes) {
  const LoopLayout& layout = layoutOf(arch).loop;
  Instruction loop{.op = Op::Loop, .slot = Slot::Spu};
  readPredicate(arch, bytes, loop);
  const uint32_t firstCode = codeOf(arch, Slot::Spu, Operand::reg(Kind::S, 0));
  for (const LoopLayout::Value& places : layout.values)
    loop[places.role] = read(bytes, places.isImmediate)
                            ? Operand::imm(read(bytes, places.immediate))
                            : Operand::reg(Kind::S, (read(bytes, places.reg) - firstCode) %
                                                        (1U << places.reg.width));
  loop.d = Operand::imm(read(bytes, layout.endOffset) + kBundleBytes);
  loop.set(Switch::AtMostOnce, read(bytes, layout.atMostOnce));
  loop.set(Switch::Compare, read(bytes, layout.compare));
  return loop;
}

std::optional<Instruction> decodeAs(Arch arch, const Form& form, const Fields& fields,
                                    Bytes bytes) {
  for (const FixedBits& fixed : form.fixed)
    if (fixed.distinctive && fields.get(fixed.bits) != fixed.value)
      return {};
  Instruction instruction{.op = form.op, .slot = form.slot};
  if (form.typeBits.width != 0) {
    if (fields.get(form.typeBits) >= static_cast<uint32_t>(Type::None))
      return {};
    instruction.type = static_cast<Type>(fields.get(form.typeBits));
  }
  if (!form.on(arch).types.has(instruction.type))
    return {};
  for (const OperandForm& expected : form.operands) {
    const Operand operand = operandIn(arch, fields, expected, instruction);
    if (!expected.kinds.has(operand.kind) && expected.option.empty())
      return {};
    instruction[expected.role] = operand;
  }
  for (const SwitchForm& option : form.switches) {
    if (!option.appliesTo(arch, instruction.type))
      continue;
    uint32_t value = fields.get(option.bits);
    if (!option.choices.empty()) {
      const auto choice = std::ranges::find(option.choices, value, &Choice::code);
      if (choice == option.choices.end())
        return {};
      value = choice->value;
    }
    instruction.set(option.which, instruction.get(option.which) | value << option.part);
  }
  if (!form.predicates.empty())
    readPredicate(arch, bytes, instruction);
  return instruction;
}

/// Returns why the slot holds no instruction, or nothing.
std::string decodeSlot(Arch arch, Bytes bytes, Instruction& result) {
  const Slot slot = result.slot;
  const SlotLayout& layout = layoutOf(arch)[slot];
  const uint32_t opcode = read(bytes, layout.opcode);
  Fields fields;
  for (size_t i = 0; i < kFieldCount; ++i)
    fields.values[i] = read(bytes, layout.fields[i]);
  fields.put({Field::Switches, layout[Field::Switches].width, layout.moreSwitches.width},
             read(bytes, layout.moreSwitches));
  std::string_view mnemonic;
  for (const Form& form : allForms()) {
    if (form.opcode != opcode || form.slot != slot || !form.existsOn(arch))
      continue;
    mnemonic = form.mnemonic;
    if (const std::optional<Instruction> instruction = decodeAs(arch, form, fields, bytes)) {
      result = *instruction;
      return whyInvalid(arch, result);
    }
  }
  if (mnemonic.empty())
    return concat(name(arch), " has no opcode ", opcode, " in its ", name(slot), " slot");
  return concat(name(arch), " has no '", mnemonic, "' with the type, operands and switches in the ",
                name(slot), " slot");
}

std::string whyClashing(Arch arch, const Bundle& bundle) {
  for (size_t i = 0; i < bundle.slots.size(); ++i)
    for (size_t j = 0; j < i; ++j)
      if (const char* rule =
              slotClash(arch, bundle.slots[j], bundle.slots[i], Strictness::Encoding))
        return concat('\'', toText(arch, bundle.slots[j]), "' and '", toText(arch, bundle.slots[i]),
                      "' cannot share a bundle: ", rule);
  return {};
}

} // namespace

std::span<const Place> placesOf(Arch arch, Bytes bytes) {
  return isLoop(arch, bytes) ? layoutOf(arch).loopPlaces : layoutOf(arch).places;
}

BundleBytes encode(Arch arch, const Bundle& bundle) {
  for (const Slot slot : kSlots) {
    if (bundle[slot].slot != slot)
      throw Error(ErrorKind::Value, concat('\'', toText(arch, bundle[slot]), "' is made for the ",
                                           name(bundle[slot].slot), " slot, not for ", name(slot)));
    if (const std::string why = whyInvalid(arch, bundle[slot]); !why.empty())
      throw Error(ErrorKind::Value, why);
  }
  if (const std::string why = whyClashing(arch, bundle); !why.empty())
    throw Error(ErrorKind::Value, why);
  if (bundle[Slot::Spu].op == Op::Loop)
    return encodeLoop(arch, bundle[Slot::Spu]);

  BundleBytes bytes{};
  for (const Instruction& instruction : bundle.slots) {
    const Form& form = formOf(arch, instruction);
    const Fields fields = fieldsOf(arch, form, instruction);
    const SlotLayout& layout = layoutOf(arch)[form.slot];
    writeHead(arch, bytes, form, instruction);
    for (size_t i = 0; i < kFieldCount; ++i)
      writeBits(bytes, layout.fields[i], fields.values[i]);
    writeBits(bytes, layout.moreSwitches, fields[Field::Switches] >> layout[Field::Switches].width);
  }
  return bytes;
}

Decoded decode(Arch arch, Bytes bytes) {
  Decoded decoded;
  if (isLoop(arch, bytes)) {
    decoded.bundle[Slot::Spu] = decodeLoop(arch, bytes);
    decoded.error = whyInvalid(arch, decoded.bundle[Slot::Spu]);
  } else {
    for (Instruction& instruction : decoded.bundle.slots)
      if (decoded.error.empty())
        decoded.error = decodeSlot(arch, bytes, instruction);
    if (decoded.error.empty())
      decoded.error = whyClashing(arch, decoded.bundle);
  }
  if (!decoded.error.empty())
    decoded.bundle = {};
  return decoded;
}

} // namespace tw::tpc
