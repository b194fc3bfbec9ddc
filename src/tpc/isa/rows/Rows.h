// The words in which the rows of the instruction table are written: the recurring operands and
// switches, and a builder. Each file beside this one lists the forms of one family.
#pragma once

#include "tpc/isa/Table.h"

namespace tw::tpc::rows {

using enum Producer;
using Coding = OperandForm::Coding;
using Style = SwitchForm::Style;
using Position = SwitchForm::Position;
using Bare = SwitchForm::Bare;
using Operands = std::vector<OperandForm>;
using Switches = std::vector<SwitchForm>;

inline constexpr Types kUntyped{Type::None}, kBool{Type::Bool}, kI32{Type::I32}, kF32{Type::F32};
inline constexpr Types kBf16{Type::BF16}, kF16{Type::F16}, kWideFloats = kF32 | kBf16 | kF16;
inline constexpr Types kFloats = kWideFloats | kByteFloats;
inline constexpr Types kInt32s{Type::I32, Type::U32}, kInt16s{Type::I16, Type::U16};
inline constexpr Types kInt8s{Type::I8, Type::U8}, kIntegers = kInt32s | kInt16s | kInt8s;
inline constexpr Types kSigned{Type::I32, Type::I16, Type::I8}, kNumbers = kFloats | kIntegers;

inline constexpr Archs kGoya{Arch::Goya}, kGaudi{Arch::Gaudi}, kGaudi2{Arch::Gaudi2},
    kGaudi3{Arch::Gaudi3};

inline constexpr Kinds kImm{Kind::Imm}, kI{Kind::I}, kAD{Kind::AD}, kSP{Kind::SP}, kVP{Kind::VP};
inline constexpr Kinds kV{Kind::V}, kAnyV{Kind::V, Kind::VSpecial};
inline constexpr Kinds kS{Kind::S}, kAnyS{Kind::S, Kind::SSpecial};
inline constexpr Kinds kScalar = kAnyS | kImm, kBroadcast = kAnyV | kScalar;

constexpr Bits sw(uint8_t shift, uint8_t width = 1) { return {Field::Switches, shift, width}; }
constexpr Bits inB(uint8_t shift, uint8_t width = 1) { return {Field::B, shift, width}; }
constexpr Bits whole(Field field) { return {field, 0, 8}; }
inline constexpr Bits kTypeField{Field::Type, 0, 4};

// Operands.

inline OperandForm dest(Kinds kinds, uint8_t count = 1) {
  return {.role = Role::Dest, .kinds = kinds, .bits = whole(Field::Dest), .count = count};
}
inline OperandForm a(Kinds kinds, Consumer consumer = Consumer::Ordinary) {
  return {Role::A, kinds, whole(Field::A), consumer};
}
inline OperandForm b(Kinds kinds, Consumer consumer = Consumer::Ordinary) {
  return {Role::B, kinds, whole(Field::B), consumer};
}
inline OperandForm c(Kinds kinds, Consumer consumer) {
  return {Role::C, kinds, whole(Field::C), consumer};
}
inline OperandForm d(Kinds kinds, Consumer consumer = Consumer::Ordinary) {
  return {Role::D, kinds, whole(Field::D), consumer};
}
inline OperandForm number(Bits bits, Coding coding = Coding::Number) {
  return {.role = Role::B, .kinds = kImm, .bits = bits, .coding = coding};
}
inline OperandForm implied(Arch arch, Role role, Control control, Bits bits,
                           std::string_view option = {}) {
  const Operand reg = controlRegister(arch, control);
  const Consumer consumer = reg.kind == Kind::H ? Consumer::Predicate : Consumer::Stored;
  return {role, {reg.kind}, bits, consumer, Coding::Implied, 1, false, uint8_t(reg.value), option};
}
inline OperandForm tuple(OperandForm form, unsigned count) {
  if (count > 1)
    form.kinds = form.kinds & Kinds{Kind::V, Kind::S};
  form.count = count;
  return form;
}
inline OperandForm loose(const OperandForm& form, unsigned count) {
  OperandForm made = tuple(form, count);
  made.anyFirst = true;
  return made;
}

// Switches.

constexpr SwitchForm flag(Switch which, std::string_view key, Bits bits, Types types = {}) {
  return {.which = which, .bits = bits, .style = Style::Flag, .key = key, .types = types};
}
constexpr SwitchForm oneOf(Switch which, std::string_view key, Bits bits,
                           std::span<const Choice> choices, Style style = Style::Word) {
  return {.which = which, .bits = bits, .style = style, .key = key, .choices = choices};
}
constexpr SwitchForm field(Switch which, std::string_view key, Bits bits, Style style,
                           std::string_view olderKey = {}) {
  return {which, bits, style, key, olderKey, {}, uint8_t((1 << bits.width) - 1)};
}
template <class Value>
constexpr SwitchForm with(SwitchForm form, Value SwitchForm::* member,
                          std::type_identity_t<Value> value) {
  form.*member = value;
  return form;
}
constexpr SwitchForm only(Archs archs, const SwitchForm& form) {
  return with(form, &SwitchForm::archs, archs);
}
/// A switch that came with Gaudi2.
constexpr SwitchForm newer(const SwitchForm& form) { return only(kSinceGaudi2, form); }
constexpr SwitchForm partOf(SwitchForm form, uint8_t part) {
  form.inParts = true;
  form.part = part;
  return form;
}
constexpr SwitchForm orElse(const SwitchForm& form, auto value) {
  return with(form, &SwitchForm::fallback, static_cast<uint8_t>(value));
}
constexpr SwitchForm needed(const SwitchForm& form) {
  return with(form, &SwitchForm::required, true);
}
constexpr SwitchForm apart(const SwitchForm& form) {
  return with(form, &SwitchForm::position, Position::After);
}
constexpr SwitchForm before(const SwitchForm& form) {
  return with(form, &SwitchForm::position, Position::Before);
}
constexpr SwitchForm leading(Switch which, std::string_view key, Bits bits, uint8_t limit) {
  SwitchForm form = apart(field(which, key, bits, Style::Number));
  form.limit = limit;
  form.bare = Bare::First;
  return form;
}
constexpr SwitchForm dims(Field where, Style style = Style::Mask) {
  return needed(field(Switch::Dims, "dimmask", {where, 2, 5}, style));
}

constexpr Choice choice(std::string_view word, auto value, int code = -1) {
  return {word, static_cast<uint8_t>(value), static_cast<uint8_t>(code < 0 ? int(value) : code)};
}
inline constexpr std::array kTwice{choice("x2", 1)};

/// Collects rows. `add` gives a row what most rows of its slot have; the rest is set afterwards.
class Rows {
public:
  class Row {
  public:
    explicit Row(Form& form) : form(form) {}
    Row ready(Producer stage, Archs archs = kEveryArch) {
      return column(archs, &Column::ready, stage);
    }
    Row only(Archs archs) { return column(kEveryArch - archs, &Column::types, {}); }
    Row fix(Bits bits, uint8_t value, bool distinctive = false) {
      form.fixed.push_back({bits, value, distinctive});
      return *this;
    }
    /// In the LOAD or STORE slot, an instruction that runs in the vector pipe.
    Row vectorPipe(Kinds predicates = kSP) {
      form.inVectorPipe = true;
      form.predicates = predicates;
      return guard(Consumer::LatePredicate);
    }
    Row guard(Consumer consumer, Archs archs = kEveryArch) {
      return column(archs, &Column::scalarGuard, consumer);
    }
    Row earlyGuard(Archs archs = kEveryArch) { return guard(Consumer::EarlyPredicate, archs); }
    Row anyType() { return set(&Form::ignoresType, true); }
    Row pad(uint8_t spaces) { return set(&Form::padding, spaces); }
    template <class Value>
    Row set(Value Form::* member, std::type_identity_t<Value> value) {
      form.*member = value;
      return *this;
    }

  private:
    template <class Value>
    Row column(Archs archs, Value Column::* member, std::type_identity_t<Value> value) {
      for (const Arch arch : kArchs)
        if (archs.has(arch))
          form.columns[static_cast<size_t>(arch)].*member = value;
      return *this;
    }

    Form& form;
  };

  /// The row exists on every generation that has one of its types.
  Row add(Slot slot, Op op, std::string_view mnemonic, uint8_t opcode, Types types,
          Operands operands, Switches switches = {});

  std::vector<Form> forms;
};

struct Named {
  Op op;
  std::string_view mnemonic;
  uint8_t opcode;
};

inline constexpr SwitchForm kSaturate =
    with(flag(Switch::Saturate, "st", sw(0), kIntegers), &SwitchForm::olderKey, "sat");
inline constexpr SwitchForm kNeg = flag(Switch::Neg, "neg", sw(1));
inline constexpr SwitchForm kMaskEqZero =
    only(kSinceGaudi, flag(Switch::MaskEqZero, "mask_eq_zero", sw(0)));

void addControl(Rows& rows);
void addArithmetic(Rows& rows, Slot slot); ///< What the SPU and the VPU both have.
void addProducts(Rows& rows, Slot slot);
void addConversions(Rows& rows, Slot slot);
void addScalar(Rows& rows);
void addVector(Rows& rows);
void addMoves(Rows& rows);
void addMemory(Rows& rows);

} // namespace tw::tpc::rows
