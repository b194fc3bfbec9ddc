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
using Coding = OperandForm::Coding;

constexpr std::array<Place, 30> kPlaces{{
    {"SPU_OPCODE", 0, 6},
    {"SPU_SRC_A", 6, 7},
    {"SPU_SRC_B", 13, 7},
    {"SPU_DEST", 20, 7},
    {"SPU_OPERANDS_TYPE", 27, 4},
    {"SPU_PREDICATE_POLARITY", 31, 1},
    {"SPU_PREDICATE_ADDRESS", 32, 4},
    {"SPU_SWITCHES", 36, 7},
    {"VPU_OPCODE", 43, 6},
    {"VPU_SRC_A", 49, 8},
    {"VPU_SRC_B", 57, 8},
    {"VPU_SRC_C_ST_SRC_C", 65, 8},
    {"VPU_SRC_D_LD_SRC_B", 73, 9},
    {"VPU_DEST", 82, 8},
    {"VPU_SWITCHES", 90, 3},
    {"VPU_OPERANDS_TYPE", 93, 4},
    {"VPU_PREDICATE_POLARITY", 97, 1},
    {"VPU_PREDICATE_ADDRESS", 98, 5},
    {"LOAD_SRC_A", 103, 8},
    {"LOAD_DST", 111, 8},
    {"LOAD_OPCODE", 119, 5},
    {"STORE_SRC_A", 124, 8},
    {"STORE_SRC_B", 132, 8},
    {"STORE_OPCODE", 140, 5},
    {"LOAD_STORE_PREDICATE_POLARITY", 145, 1},
    {"LOAD_STORE_PREDICATE_ADDRESS", 146, 5},
    {"IMMEDIATE", 151, 32},
    {"LOAD_SWITCHES", 183, 4},
    {"STORE_SWITCHES", 187, 4},
    {"RESERVED", 191, 65},
}};

/// Goya has no switches in its LOAD and STORE slots.
constexpr auto kGoyaPlaces = [] {
  std::array<Place, 28> places;
  std::copy_n(kPlaces.begin(), 27, places.begin());
  places.back() = {"RESERVED", 183, 73};
  return places;
}();

constexpr std::array<Place, 16> kLoopPlaces{{
    {"SPU_OPCODE", 0, 6},
    {"START_VALUE_SRF_SRC", 6, 7},
    {"BOUNDARY_VALUE_SRF_SRC", 13, 7},
    {"STEP_SRF_SRC", 20, 6},
    {"START_VALUE_SEL", 26, 1},
    {"BOUNDARY_VALUE_SEL", 27, 1},
    {"STEP_SEL", 28, 1},
    {"REPEAT_AT_MOST_ONCE", 29, 1},
    {"RESERVED", 30, 1},
    {"PREDICATE_POLARITY", 31, 1},
    {"PREDICATE_ADDRESS", 32, 4},
    {"BOUNDARY_VALUE_IMM", 36, 32},
    {"STEP_VALUE_IMM", 68, 32},
    {"END_PC_OFFSET", 100, 16},
    {"COMP_MODE", 116, 3},
    {"START_VALUE_IMM", 151, 32},
}};

consteval Place at(std::string_view name) {
  const auto* found = std::ranges::find(kPlaces, name, &Place::name);
  return found != kPlaces.end() ? *found : *std::ranges::find(kLoopPlaces, name, &Place::name);
}

struct SlotLayout {
  Place opcode, polarity, predicate;
  std::array<Place, kFieldCount> fields; ///< By `Field`.
};

constexpr Place kImmediate = at("IMMEDIATE"), kSharedC = at("VPU_SRC_C_ST_SRC_C");
constexpr Place kSharedD = at("VPU_SRC_D_LD_SRC_B");
constexpr Place kSharedPolarity = at("LOAD_STORE_PREDICATE_POLARITY");
constexpr Place kSharedPredicate = at("LOAD_STORE_PREDICATE_ADDRESS");
constexpr Place kNowhere{};

constexpr std::array<SlotLayout, 4> kSlotLayouts{{
    {at("LOAD_OPCODE"),
     kSharedPolarity,
     kSharedPredicate,
     {at("LOAD_SRC_A"), kSharedD, kNowhere, kNowhere, at("LOAD_DST"), kNowhere, at("LOAD_SWITCHES"),
      kImmediate}},
    {at("SPU_OPCODE"),
     at("SPU_PREDICATE_POLARITY"),
     at("SPU_PREDICATE_ADDRESS"),
     {at("SPU_SRC_A"), at("SPU_SRC_B"), kNowhere, kNowhere, at("SPU_DEST"), at("SPU_OPERANDS_TYPE"),
      at("SPU_SWITCHES"), kImmediate}},
    {at("VPU_OPCODE"),
     at("VPU_PREDICATE_POLARITY"),
     at("VPU_PREDICATE_ADDRESS"),
     {at("VPU_SRC_A"), at("VPU_SRC_B"), kSharedC, kSharedD, at("VPU_DEST"), at("VPU_OPERANDS_TYPE"),
      at("VPU_SWITCHES"), kImmediate}},
    {at("STORE_OPCODE"),
     kSharedPolarity,
     kSharedPredicate,
     {at("STORE_SRC_A"), at("STORE_SRC_B"), kSharedC, kNowhere, kSharedC, kNowhere,
      at("STORE_SWITCHES"), kImmediate}},
}};

struct LoopOperand {
  Role role;
  Place reg, isImmediate, immediate;
};
constexpr std::array<LoopOperand, 3> kLoopOperands{{
    {Role::A, at("START_VALUE_SRF_SRC"), at("START_VALUE_SEL"), at("START_VALUE_IMM")},
    {Role::B, at("BOUNDARY_VALUE_SRF_SRC"), at("BOUNDARY_VALUE_SEL"), at("BOUNDARY_VALUE_IMM")},
    {Role::C, at("STEP_SRF_SRC"), at("STEP_SEL"), at("STEP_VALUE_IMM")},
}};

constexpr uint32_t kImmediateCode = 0x7f;
constexpr uint32_t kVectorPredicateBit = 16;

/// The code of each file's register 0, in the SPU's fields and in the others; -1 for none.
struct FileCodes {
  Kind kind;
  int16_t inSpu, elsewhere;
};
constexpr std::array<FileCodes, 8> kFileCodes{{{Kind::V, -1, 0},
                                               {Kind::VSpecial, -1, 0},
                                               {Kind::S, 0, 64},
                                               {Kind::SSpecial, 0, 64},
                                               {Kind::I, 64, 128},
                                               {Kind::AD, 96, 160},
                                               {Kind::SP, 48, 224},
                                               {Kind::VP, -1, 240}}};

uint32_t codeOf(Slot slot, const Operand& operand) {
  if (operand.isImm())
    return kImmediateCode;
  const FileCodes& codes = *std::ranges::find(kFileCodes, operand.kind, &FileCodes::kind);
  return (slot == Slot::Spu ? codes.inSpu : codes.elsewhere) + operand.value;
}

Operand registerWithCode(Slot slot, uint32_t code) {
  for (const FileCodes& codes : kFileCodes) {
    const int base = slot == Slot::Spu ? codes.inSpu : codes.elsewhere;
    const uint32_t number = code - base;
    const bool isSpecial = fileSize(codes.kind) == 0;
    const uint32_t last = codes.kind == Kind::VSpecial ? kLaneId8 : kLfsrNoChange;
    if (base >= 0 &&
        (isSpecial ? number >= kLfsr && number <= last : number < fileSize(codes.kind)))
      return Operand::reg(codes.kind, number);
  }
  return {};
}

void writeBits(BundleBytes& bytes, const Place& place, uint32_t value) {
  uint64_t bits = (value & ((uint64_t{1} << place.width) - 1)) << (place.first % 8);
  for (size_t byte = place.first / 8; bits != 0; bits >>= 8)
    bytes[byte++] |= static_cast<uint8_t>(bits);
}

uint32_t read(Bytes bytes, const Place& place) {
  return static_cast<uint32_t>(readBits(bytes, place));
}

const SlotLayout& layoutOf(Slot slot) { return kSlotLayouts[static_cast<size_t>(slot)]; }

bool isLoop(Bytes bytes) {
  return read(bytes, layoutOf(Slot::Spu).opcode) == formsOf(Op::Loop).front().opcode;
}

void writeHead(BundleBytes& bytes, const Form& form, const Instruction& instruction) {
  const SlotLayout& layout = layoutOf(form.slot);
  const Operand& predicate = instruction.predicate;
  writeBits(bytes, layout.opcode, form.opcode);
  writeBits(bytes, layout.polarity, instruction.polarity);
  writeBits(bytes, layout.predicate,
            predicate.value | (predicate.kind == Kind::VP ? kVectorPredicateBit : 0));
}

void readPredicate(Bytes bytes, Instruction& instruction) {
  const SlotLayout& layout = layoutOf(instruction.slot);
  const uint32_t code = read(bytes, layout.predicate);
  instruction.predicate =
      Operand::reg(code & kVectorPredicateBit ? Kind::VP : Kind::SP, code % kVectorPredicateBit);
  instruction.polarity = read(bytes, layout.polarity) != 0;
}

BundleBytes encodeLoop(const Instruction& loop) {
  BundleBytes bytes{};
  writeHead(bytes, formsOf(Op::Loop).front(), loop);
  for (const LoopOperand& places : kLoopOperands) {
    const Operand& operand = loop[places.role];
    writeBits(bytes, places.reg, operand.value); // An immediate leaves its low bits here.
    writeBits(bytes, places.isImmediate, operand.isImm());
    writeBits(bytes, places.immediate, operand.isImm() ? operand.value : 0);
  }
  writeBits(bytes, at("REPEAT_AT_MOST_ONCE"), loop.get(Switch::AtMostOnce));
  writeBits(bytes, at("END_PC_OFFSET"), loop.d.value - kBundleBytes);
  writeBits(bytes, at("COMP_MODE"), loop.get(Switch::Compare));
  return bytes;
}

Instruction decodeLoop(Bytes bytes) {
  Instruction loop{.op = Op::Loop, .slot = Slot::Spu};
  readPredicate(bytes, loop);
  for (const LoopOperand& places : kLoopOperands)
    loop[places.role] = read(bytes, places.isImmediate)
                            ? Operand::imm(read(bytes, places.immediate))
                            : Operand::reg(Kind::S, read(bytes, places.reg));
  loop.d = Operand::imm(read(bytes, at("END_PC_OFFSET")) + kBundleBytes);
  loop.set(Switch::AtMostOnce, read(bytes, at("REPEAT_AT_MOST_ONCE")));
  loop.set(Switch::Compare, read(bytes, at("COMP_MODE")));
  return loop;
}

Operand decodeOperand(Slot slot, const OperandForm& form, const Fields& fields) {
  const uint32_t bits = fields.get(form.bits);
  if (form.coding == Coding::Implied)
    return bits ? Operand::reg(Kind::S, form.fixed) : Operand{};
  if (form.coding != Coding::Code)
    return Operand::imm(bits);
  if (bits == kImmediateCode)
    return Operand::imm(fields[Field::Imm]);
  Operand reg = registerWithCode(slot, bits);
  reg.count = form.count;
  return reg;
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
    const Operand operand = decodeOperand(form.slot, expected, fields);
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
    readPredicate(bytes, instruction);
  return instruction;
}

/// Returns why the slot holds no instruction, or nothing.
std::string decodeSlot(Arch arch, Bytes bytes, Instruction& result) {
  const Slot slot = result.slot;
  const SlotLayout& layout = layoutOf(slot);
  const uint32_t opcode = read(bytes, layout.opcode);
  Fields fields;
  for (size_t i = 0; i < kFieldCount; ++i)
    fields.values[i] = read(bytes, layout.fields[i]);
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
  if (isLoop(bytes))
    return kLoopPlaces;
  return arch == Arch::Goya ? std::span<const Place>(kGoyaPlaces) : kPlaces;
}

uint64_t readBits(Bytes bytes, const Place& place) {
  uint64_t value = 0;
  const unsigned width = std::min<unsigned>(place.width, 64), skip = place.first % 8;
  for (unsigned done = 0; done < width + skip; done += 8) {
    const uint64_t byte = bytes[(place.first + done) / 8];
    value |= done == 0 ? byte >> skip : byte << (done - skip);
  }
  return width == 64 ? value : value & ((uint64_t{1} << width) - 1);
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
  for (const OperandForm& expected : form.operands) {
    const Operand& operand = instruction[expected.role];
    if (expected.coding == Coding::Implied) {
      fields.put(expected.bits, operand.present());
      continue;
    }
    const bool isCode = expected.coding == Coding::Code;
    fields.put(expected.bits, isCode ? codeOf(form.slot, operand) : operand.value);
    if (operand.isImm() && expected.coding != Coding::Number)
      fields.put({Field::Imm, 0, 32}, operand.value);
  }
  for (const SwitchForm& option : form.switches)
    if (option.appliesTo(arch, instruction.type)) {
      const uint8_t value = option.valueIn(instruction);
      fields.put(option.bits, option.choices.empty() ? value : option.choiceFor(value)->code);
    }
  return fields;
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
    return encodeLoop(bundle[Slot::Spu]);

  BundleBytes bytes{};
  for (const Instruction& instruction : bundle.slots) {
    const Form& form = formOf(arch, instruction);
    const Fields fields = fieldsOf(arch, form, instruction);
    writeHead(bytes, form, instruction);
    for (size_t i = 0; i < kFieldCount; ++i)
      writeBits(bytes, layoutOf(form.slot).fields[i], fields.values[i]);
  }
  return bytes;
}

Decoded decode(Arch arch, Bytes bytes) {
  Decoded decoded;
  if (isLoop(bytes)) {
    decoded.bundle[Slot::Spu] = decodeLoop(bytes);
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
