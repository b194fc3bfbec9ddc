// The rows of the instruction table. The first half names the recurring operands and switches, and
// the second half lists the forms, slot by slot.
#include "tpc/isa/Table.h"

#include <algorithm>

namespace tw::tpc {
namespace {

using enum Producer;
using Coding = OperandForm::Coding;
using Style = SwitchForm::Style;
using Bare = SwitchForm::Bare;
using Operands = std::vector<OperandForm>;
using Switches = std::vector<SwitchForm>;

constexpr Types kUntyped{Type::None}, kBool{Type::Bool}, kI32{Type::I32}, kF32{Type::F32};
constexpr Types kBf16{Type::BF16}, kFloats = kF32 | kBf16;
constexpr Types kInt32s{Type::I32, Type::U32}, kInt16s{Type::I16, Type::U16};
constexpr Types kInt8s{Type::I8, Type::U8}, kIntegers = kInt32s | kInt16s | kInt8s;
constexpr Types kSigned{Type::I32, Type::I16, Type::I8}, kNumbers = kFloats | kIntegers;

constexpr Kinds kImm{Kind::Imm}, kI{Kind::I}, kAD{Kind::AD}, kSP{Kind::SP}, kVP{Kind::VP};
constexpr Kinds kV{Kind::V}, kAnyV{Kind::V, Kind::VSpecial};
constexpr Kinds kS{Kind::S}, kAnyS{Kind::S, Kind::SSpecial};
constexpr Kinds kScalar = kAnyS | kImm, kBroadcast = kAnyV | kScalar;

constexpr Bits sw(uint8_t shift, uint8_t width = 1) { return {Field::Switches, shift, width}; }
constexpr Bits inB(uint8_t shift, uint8_t width = 1) { return {Field::B, shift, width}; }
constexpr Bits whole(Field field) { return {field, 0, 8}; }
constexpr Bits kTypeField{Field::Type, 0, 4};

// Operands.

OperandForm dest(Kinds kinds, uint8_t count = 1) {
  return {.role = Role::Dest, .kinds = kinds, .bits = whole(Field::Dest), .count = count};
}
OperandForm a(Kinds kinds, Consumer consumer = Consumer::Ordinary) {
  return {Role::A, kinds, whole(Field::A), consumer};
}
OperandForm b(Kinds kinds) { return {Role::B, kinds, whole(Field::B)}; }
OperandForm c(Kinds kinds, Consumer consumer) {
  return {Role::C, kinds, whole(Field::C), consumer};
}
OperandForm d(Kinds kinds) { return {Role::D, kinds, whole(Field::D), Consumer::Late}; }
OperandForm number(Bits bits, Coding coding = Coding::Number) {
  return {.role = Role::B, .kinds = kImm, .bits = bits, .coding = coding};
}
OperandForm implied(Role role, uint32_t reg, uint8_t bit, std::string_view option = {}) {
  return {role, kS, sw(bit), Consumer::Stored, Coding::Implied, 1, false, uint8_t(reg), option};
}
OperandForm loosePair(OperandForm form) {
  form.kinds = kV;
  form.count = 2;
  form.anyFirst = true;
  return form;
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
constexpr SwitchForm only(Arch arch, const SwitchForm& form) {
  return with(form, &SwitchForm::absentOn, {arch == Arch::Goya ? Arch::Gaudi : Arch::Goya});
}
constexpr SwitchForm orElse(const SwitchForm& form, auto value) {
  return with(form, &SwitchForm::fallback, static_cast<uint8_t>(value));
}
constexpr SwitchForm needed(const SwitchForm& form) {
  return with(form, &SwitchForm::required, true);
}
constexpr SwitchForm apart(const SwitchForm& form) { return with(form, &SwitchForm::apart, true); }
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
using enum Rounding;
constexpr std::array kGoyaRounding{choice("rhne", NearestEven), choice("rne", NearestEven),
                                   choice("rd", Down, 1),       choice("ru", Up),
                                   choice("rz", Zero, 4),       choice("", Csr),
                                   choice("default", Csr)};
constexpr std::array kGoyaShiftRounding{choice("rhne", NearestEven), choice("rne", NearestEven),
                                        choice("rd", Down, 1), choice("ru", Up),
                                        choice("sr", Stochastic, 3)};
constexpr std::array kGaudiRounding{choice("rhne", NearestEven),
                                    choice("rne", NearestEven),
                                    choice("rz", Zero),
                                    choice("ru", Up),
                                    choice("rd", Down),
                                    choice("sr", Stochastic),
                                    choice("", Csr),
                                    choice("default", Csr),
                                    choice("rhaz", NearestAway)};
constexpr auto kGaudiShiftRounding = std::span(kGaudiRounding).first<6>();
// The floats stand at the ends, so that each subset that a form needs is a run.
constexpr std::array kTargets{choice("fp32", Type::F32),   choice("int32", Type::I32),
                              choice("uint32", Type::U32), choice("int16", Type::I16),
                              choice("uint16", Type::U16), choice("int8", Type::I8),
                              choice("uint8", Type::U8),   choice("bf16", Type::BF16)};
constexpr std::array kFunctions{choice("recip", 0), choice("rsqrt", 1), choice("sqrt", 2),
                                choice("log", 3),   choice("exp", 4),   choice("tanh", 5),
                                choice("div", 6),   choice("pow", 7)};
constexpr std::array kLutVariants{choice("", 0), choice("tanh", 1), choice("sqrt_rsqrt", 2),
                                  choice("sin_cos", 3), choice("log", 4)};
constexpr std::array kGoyaLanes{
    choice("BV32", 0),          choice("BV16_LOW", 2),      choice("BV16_HIGH", 3),
    choice("BV8_0", 4),         choice("BV8_1", 5),         choice("BV8_2", 6),
    choice("BV8_3", 7),         choice("F32", 0),           choice("F16_LOW", 2),
    choice("F16_HIGH", 3),      choice("I16_LOW", 2),       choice("I16_HIGH", 3),
    choice("BV8_ELEMENT_0", 4), choice("BV8_ELEMENT_1", 5), choice("BV8_ELEMENT_2", 6),
    choice("BV8_ELEMENT_3", 7), choice("I8_ELEMENT_0", 4),  choice("I8_ELEMENT_1", 5),
    choice("I8_ELEMENT_2", 6),  choice("I8_ELEMENT_3", 7)};
constexpr std::array kGaudiLanes{choice("BV32", 0), choice("BV16", 1)};
constexpr std::array kGroups{choice("0", 0), choice("1", 1), choice("group_0", 0),
                             choice("group_1", 1)};
constexpr std::array kStrides{choice("2", 0),        choice("4", 1), choice("stride_2", 0),
                              choice("stride_4", 1), choice("0", 0), choice("1", 1)};
constexpr std::array kHalves{choice("0", 0), choice("1", 1), choice("group_half_0", 0),
                             choice("group_half_1", 1)};
constexpr std::array kWidths{choice("to_8", 0), choice("to_16", 1)};
constexpr std::array kDirections{choice("start_lsb", 0), choice("start_msb", 1)};
constexpr std::array kNormalize{choice("normalize_ab", 0), choice("normalize_c", 1)};
constexpr std::array kAccFp32{choice("acc_fp32", 1)};
constexpr std::array kDoubled{choice("double_and_round32", 1)};
constexpr std::array kAllLanes{choice("all_lanes", 1, 0)};
constexpr std::array kSingleLane{choice("single_lane", 0, 1)};

/// Collects rows. `add` gives a row what most rows of its slot have; the rest is set afterwards.
class Rows {
public:
  class Row {
  public:
    explicit Row(Form& form) : form(form) {}
    Row ready(Producer goya, Producer gaudi) {
      form.columns[0].ready = goya;
      form.columns[1].ready = gaudi;
      return *this;
    }
    Row ready(Producer both) { return ready(both, both); }
    Row only(Arch arch) { return without(arch == Arch::Goya ? Arch::Gaudi : Arch::Goya, kAll); }
    Row without(Arch arch, Types types) {
      Types& column = form.columns[static_cast<size_t>(arch)].types;
      column = column - types;
      return *this;
    }
    Row fix(Bits bits, uint8_t value, bool distinctive = false) {
      form.fixed.push_back({bits, value, distinctive});
      return *this;
    }
    /// In the LOAD or STORE slot, an instruction that runs in the vector pipe.
    Row vectorPipe(Kinds predicates = kSP) {
      form.inVectorPipe = true;
      form.scalarGuard = Consumer::LatePredicate;
      form.predicates = predicates;
      return *this;
    }
    Row earlyGuard() { return set(&Form::scalarGuard, Consumer::EarlyPredicate); }
    Row anyType() { return set(&Form::ignoresType, true); }
    Row pad(uint8_t spaces) { return set(&Form::padding, spaces); }
    template <class Value>
    Row set(Value Form::* member, std::type_identity_t<Value> value) {
      form.*member = value;
      return *this;
    }

  private:
    static constexpr Types kAll = kNumbers | kBool | kUntyped;
    Form& form;
  };

  Row add(Slot slot, Op op, std::string_view mnemonic, uint8_t opcode, Types types,
          Operands operands, Switches switches = {}) {
    Form& form = forms.emplace_back(op, mnemonic, slot, opcode);
    form.columns = {{{types - kBf16}, {types}, {}}};
    form.operands = std::move(operands);
    form.switches = std::move(switches);
    form.predicates = kSP;
    const bool isArithmetic = slot == Slot::Spu || slot == Slot::Vpu;
    if (isArithmetic && !types.has(Type::None))
      form.typeBits = kTypeField;
    if (!isArithmetic)
      form.scalarGuard = form.vectorGuard = Consumer::EarlyPredicate;
    return slot == Slot::Vpu ? Row(form).vectorPipe(kSP | kVP) : Row(form);
  }

  std::vector<Form> forms;
};

struct Named {
  Op op;
  std::string_view mnemonic;
  uint8_t opcode;
};

constexpr SwitchForm kSaturate =
    with(flag(Switch::Saturate, "st", sw(0), kIntegers), &SwitchForm::olderKey, "sat");
constexpr SwitchForm kNeg = flag(Switch::Neg, "neg", sw(1));
constexpr SwitchForm kCarry = only(Arch::Gaudi, flag(Switch::Carry, "carry", sw(1), kIntegers));
constexpr SwitchForm kMaskEqZero =
    only(Arch::Gaudi, flag(Switch::MaskEqZero, "mask_eq_zero", sw(0)));
constexpr SwitchForm kFlavor = orElse(leading(Switch::Flavor, "flavor", inB(0, 4), 8), 8);

void addControl(Rows& rows) {
  for (const Slot slot : kSlots) {
    const bool isArithmetic = slot == Slot::Spu || slot == Slot::Vpu;
    rows.add(slot, Op::Nop, "nop", isArithmetic ? 63 : 31, kUntyped, {}).set(&Form::predicates, {});
    if (isArithmetic) {
      rows.add(slot, Op::Halt, "halt", 32, kUntyped, {}).set(&Form::predicates, {});
      rows.add(slot, Op::Dbg, "dbg", 62, kUntyped, {}).set(&Form::predicates, {});
    }
  }
  rows.add(Slot::Spu, Op::Jmpr, "jmpr", 36, kUntyped, {a(kS | kImm)}).pad(0);
  rows.add(Slot::Spu, Op::Jmpa, "jmpa", 37, kUntyped, {a(kS | kImm)}).pad(0);
  // A LOOP has a layout and a syntax of its own, so these bits are not used.
  rows.add(Slot::Spu, Op::Loop, "loop", 34, kUntyped,
           {a(kS | kImm), b(kS | kImm), c(kS | kImm, Consumer::LoopStep), d(kImm)},
           {leading(Switch::Compare, "compare", {}, 5), flag(Switch::AtMostOnce, "once", {})})
      .earlyGuard();
}

/// What the SPU and the VPU both have.
void addArithmetic(Rows& rows, Slot slot) {
  const bool isVector = slot == Slot::Vpu;
  const Kinds value = isVector ? kV : kS, source = isVector ? kAnyV : kAnyS;
  const Kinds predicate = isVector ? kVP : kSP, second = source | kScalar;
  const Operands unary{dest(value), a(source)}, binary{dest(value), a(source), b(second)};
  const auto add = [&](const Named& name, Types types, const Operands& operands,
                       const Switches& switches = {}) {
    return rows.add(slot, name.op, name.mnemonic, name.opcode, types, operands, switches);
  };

  for (const Named& name : {Named{Op::Mac, "mac", 0}, {Op::Mul, "mul", 1}}) {
    const bool isMac = name.op == Op::Mac;
    const auto form = [&](Types types, uint8_t registers, const Switches& more = {}) {
      Switches switches = isMac ? Switches{kSaturate, kNeg} : Switches{};
      switches.insert(switches.end(), more.begin(), more.end());
      return add(name, types, {dest(value, isVector ? registers : 1), a(source), b(second)},
                 switches);
    };
    const SwitchForm wide = needed(oneOf(Switch::AccFp32, "acc", sw(2), kAccFp32));
    form(kBf16, 2, {isVector ? apart(wide) : wide}).ready(FloatMacFp32);
    form(kFloats, 1).ready(Stage5, FloatMac);
    form(kInt16s, 2);
    form(kInt8s, 4).only(Arch::Goya);
    if (isMac)
      continue;
    if (isVector) {
      form(kInt32s, 1, {apart(needed(oneOf(Switch::DoubleAndRound, "rnd32", sw(1), kDoubled)))});
      form(kInt32s, 2);
    } else {
      form(kInt32s, 1, {flag(Switch::Upper32, "upper32", sw(2))});
    }
  }
  add({Op::Add, "add", 2}, kFloats, binary).ready(Stage5, Stage3);
  add({Op::Add, "add", 2}, kIntegers, binary, {kSaturate, kCarry});
  add({Op::Sub, "sub", 3}, kFloats, binary, {kNeg}).ready(Stage5, Stage3);
  add({Op::Sub, "sub", 3}, kIntegers, binary, {kSaturate, kNeg});
  for (const Named& name :
       {Named{Op::Max, "max", 5}, {Op::Min, "min", 6}, {Op::Shr, "shr", 19}, {Op::Shl, "shl", 20}})
    add(name, kNumbers, binary);
  for (const Named& name : {Named{Op::Or, "or", 15}, {Op::And, "and", 16}, {Op::Xor, "xor", 17}}) {
    add(name, kNumbers, binary);
    add(name, kBool, {dest(predicate), a(predicate), b(predicate)}).ready(Stage2);
  }
  add({Op::Not, "not", 18}, kNumbers, unary);
  add({Op::Not, "not", 18}, kBool, {dest(predicate), a(predicate)}).ready(Stage2);
  add({Op::Abs, "abs", 7}, kSigned, unary);
  for (const Named& name : {Named{Op::CmpEq, "cmp_eq", 9},
                            {Op::CmpNeq, "cmp_neq", 10},
                            {Op::CmpLess, "cmp_less", 11},
                            {Op::CmpLeq, "cmp_leq", 12},
                            {Op::CmpGrt, "cmp_grt", 13},
                            {Op::CmpGeq, "cmp_geq", 14}})
    add(name, kNumbers, {dest(predicate), a(source), b(second)},
        name.op == Op::CmpEq ? Switches{kMaskEqZero} : Switches{})
        .ready(Stage2);
  add({Op::Ash, "ash", 21}, kIntegers, binary, {flag(Switch::RoundHalfUp, "rhu", sw(1))})
      .fix(sw(0), 1);

  const SwitchForm set =
      with(field(Switch::Set, "set", sw(0), Style::KeyDecimal), &SwitchForm::bare, Bare::First);
  add({Op::Popcnt, "popcnt", 25}, kNumbers, unary, {set});
  add({Op::FindFirst, "find_first", 26}, kNumbers, unary,
      {set, oneOf(Switch::StartMsb, "dir", sw(1), kDirections)});
  add({Op::ExtractExp, "extract_exp", 29}, kFloats, {dest(value), a(source | kImm)},
      {only(Arch::Goya, flag(Switch::Biased, "subtract_bias", sw(0))),
       only(Arch::Gaudi, flag(Switch::Biased, "biased", sw(0)))});
  add({Op::Fclass, "fclass", 30}, kFloats, {dest(value), a(source | kAnyS)}).only(Arch::Gaudi);
  add({Op::Brev, "brev", 31}, kNumbers, {dest(value), a(source | kAnyS)}).only(Arch::Gaudi);
  add({Op::CalcFpSpecial, "calc_fp_special", 52}, kFloats, {dest(value), a(source), b(source)},
      {oneOf(Switch::Function, "func", sw(0, 3), kFunctions, Style::KeyWord)})
      .only(Arch::Gaudi);

  const SwitchForm goyaRound =
      only(Arch::Goya, orElse(oneOf(Switch::Round, "rm", sw(0, 3), kGoyaRounding), Csr));
  const SwitchForm gaudiRound =
      only(Arch::Gaudi, orElse(oneOf(Switch::Round, "rm", sw(0, 3), kGaudiRounding), Csr));
  add({Op::Nearbyint, "nearbyint", 27}, kFloats, unary, {goyaRound, gaudiRound});

  const auto convert = [&](Types types, const Operands& operands, size_t firstTarget,
                           size_t targets, Switches switches = {}) {
    if (isVector)
      switches.insert(switches.begin(),
                      field(Switch::LaneSel, "lane_sel", inB(4, 2), Style::KeyNonzero));
    switches.insert(switches.end(),
                    {oneOf(Switch::TargetType, "target_type", inB(0, 4),
                           std::span(kTargets).subspan(firstTarget, targets), Style::KeyWord),
                     goyaRound, gaudiRound});
    return add({Op::Convert, "convert", 22}, types, operands, switches);
  };
  convert(kNumbers, unary, 0, 7).only(Arch::Goya);
  convert(isVector ? kIntegers : kNumbers, unary, 0, 8).only(Arch::Gaudi);
  if (isVector) {
    const SwitchForm all = orElse(oneOf(Switch::AllLanes, "num_lanes", inB(6), kAllLanes), 1);
    const SwitchForm one = oneOf(Switch::AllLanes, "num_lanes", inB(6), kSingleLane, Style::Silent);
    convert(kF32, unary, 0, 7).only(Arch::Gaudi);
    convert(kF32, unary, 7, 1, {one}).only(Arch::Gaudi);
    convert(kF32, {dest(kV), loosePair(a(kV))}, 7, 1, {needed(all)}).only(Arch::Gaudi);
    convert(kBf16, {loosePair(dest(kV)), a(source)}, 0, 1, {all});
    convert(kBf16, unary, 1, 7);
  }
  for (const Named& name : {Named{Op::ConvertInt32, "convert_int32", 23},
                            {Op::ConvertUint32, "convert_uint32", 24},
                            {Op::ConvertInt16, "convert_int16", 4},
                            {Op::ConvertUint16, "convert_uint16", 28}}) {
    Switches switches;
    if (isVector)
      switches.push_back(field(Switch::LaneSel, "lane_sel", sw(0, 2), Style::KeyDecimal));
    for (const Arch arch : {Arch::Goya, Arch::Gaudi}) {
      const bool isGoya = arch == Arch::Goya;
      const uint8_t width = isGoya ? 2 : 3;
      switches.push_back(only(
          arch, oneOf(Switch::Round, "rm", {Field::Type, 0, width},
                      isGoya ? std::span<const Choice>(kGoyaShiftRounding) : kGaudiShiftRounding)));
      if (name.op == Op::ConvertInt32 || name.op == Op::ConvertUint32)
        switches.push_back(only(arch, oneOf(Switch::To16, "to", {Field::Type, width, 1}, kWidths)));
    }
    add(name, kUntyped, binary, switches);
  }
}

/// What only the SPU has: index arithmetic, division, and its own moves.
void addScalar(Rows& rows) {
  const SwitchForm mask = dims(Field::Switches);
  const auto onIndices = [&](const Named& name, const Operands& operands,
                             const Switches& switches) {
    return rows.add(Slot::Spu, name.op, name.mnemonic, name.opcode, kI32, operands, switches)
        .earlyGuard();
  };
  const Operands binary{dest(kI), a(kI | kScalar), b(kI)};
  onIndices({Op::Add, "add", 2}, binary, {kSaturate, apart(mask)}).ready(Stage1);
  onIndices({Op::Sub, "sub", 3}, binary, {kSaturate, kNeg, apart(mask)}).ready(Stage1);
  for (const Named& name : {Named{Op::Mul, "mul", 1},
                            {Op::Max, "max", 5},
                            {Op::Min, "min", 6},
                            {Op::Or, "or", 15},
                            {Op::And, "and", 16},
                            {Op::Xor, "xor", 17}})
    onIndices(name, binary, {mask});
  for (const Named& name : {Named{Op::Abs, "abs", 7}, {Op::Not, "not", 18}})
    onIndices(name, {dest(kI), a(kI | kAnyS)}, {mask});
  for (const Named& name : {Named{Op::Shr, "shr", 19}, {Op::Shl, "shl", 20}})
    onIndices(name, {dest(kI), a(kI), b(kI | kScalar)}, {mask}).only(Arch::Gaudi).ready(Stage1);

  rows.add(Slot::Spu, Op::SetIndx, "set_indx", 39, kUntyped, {dest(kI), a(kScalar)},
           {dims(Field::Switches, Style::MaskOperand)})
      .fix(kTypeField, 2)
      .earlyGuard()
      .ready(Stage1);
  rows.add(Slot::Spu, Op::MovIrfDim, "mov_irf_dim", 38, kUntyped, {dest(kS), a(kI)},
           {needed(leading(Switch::Dim, "dim", sw(0, 3), kDims - 1))});
  for (const Arch arch : {Arch::Goya, Arch::Gaudi})
    rows.add(Slot::Spu, arch == Arch::Goya ? Op::UdivStep : Op::Udiv4Step,
             arch == Arch::Goya ? "udiv_step" : "udiv_4step", 40, kIntegers - kSigned,
             {dest(kS, 2), a(kAnyS)},
             {flag(Switch::StepRegister, "div_step", sw(5)),
              needed(leading(Switch::Step, "step", sw(0, 5), 31))})
        .only(arch)
        .ready(Stage6);
}

void addMoves(Rows& rows) {
  const auto mov = [&](Slot slot, Types types, Kinds to, Kinds from, const Switches& more = {}) {
    Rows::Row row = rows.add(slot, Op::Mov, "mov", slot == Slot::Load ? 5 : 8, types,
                             {dest(to), a(from)}, more);
    if (types.has(Type::None))
      row.anyType();
    else if (slot == Slot::Load)
      row.set(&Form::typeBits, inB(4, 4));
    if (to.has(Kind::V) || to.has(Kind::VP))
      row.vectorPipe(kSP | kVP).set(&Form::vectorGuard, Consumer::Predicate);
    return to.has(Kind::SP) || to.has(Kind::VP) ? row.ready(Stage2) : row;
  };
  const auto everyDim = [](Field where) {
    return with(orElse(apart(dims(where)), kAllDims), &SwitchForm::required, false);
  };
  for (const Slot slot : {Slot::Load, Slot::Vpu}) {
    mov(slot, kUntyped, kAnyV, kAnyV);
    mov(slot, kNumbers, kAnyV, kScalar);
  }
  mov(Slot::Vpu, kUntyped, kVP, kVP | kSP).fix(kTypeField, 2);
  mov(Slot::Vpu, kUntyped, kVP, kScalar, {kFlavor}).fix(kTypeField, 3);
  mov(Slot::Spu, kNumbers, kAnyS, kScalar);
  mov(Slot::Spu, kUntyped, kSP, kSP | kScalar).fix(kTypeField, 6);
  mov(Slot::Spu, kUntyped, kI, kI | kScalar, {everyDim(Field::Switches)})
      .fix(kTypeField, 2)
      .earlyGuard()
      .ready(Stage1);
  mov(Slot::Load, kUntyped, kVP, kVP | kSP);
  mov(Slot::Load, kUntyped, kVP, kScalar, {kFlavor});
  mov(Slot::Load, kNumbers, kAnyS, kScalar).set(&Form::scalarGuard, Consumer::Predicate);
  mov(Slot::Load, kUntyped, kSP, kScalar).set(&Form::scalarGuard, Consumer::Predicate);
  mov(Slot::Load, kUntyped, kI, kI | kScalar, {everyDim(Field::B)}).ready(Stage1);
}

/// What only the VPU has.
void addVector(Rows& rows) {
  const auto add = [&](const Named& name, Types types, const Operands& operands,
                       const Switches& switches = {}) {
    return rows.add(Slot::Vpu, name.op, name.mnemonic, name.opcode, types, operands, switches);
  };
  const auto select = [&](const Named& name, uint8_t padding) {
    add(name, kNumbers,
        {dest(kV, name.op >= Op::Sel2Less ? 2 : 1), a(kAnyV), b(kBroadcast),
         c(kAnyV, Consumer::Late), d(kBroadcast)},
        name.op == Op::SelEq ? Switches{kMaskEqZero} : Switches{})
        .pad(padding);
  };
  select({Op::SelEq, "sel_eq", 34}, 5);
  select({Op::SelNeq, "sel_neq", 35}, 4);
  select({Op::SelLess, "sel_less", 36}, 3);
  select({Op::SelLeq, "sel_leq", 37}, 4);
  select({Op::SelGrt, "sel_grt", 38}, 4);
  select({Op::SelGeq, "sel_geq", 39}, 4);
  select({Op::Sel2Less, "sel2_less", 40}, 1);
  select({Op::Sel2Leq, "sel2_leq", 41}, 2);
  select({Op::Sel2Grt, "sel2_grt", 42}, 2);
  select({Op::Sel2Geq, "sel2_geq", 43}, 2);

  add({Op::Shuffle, "shuffle", 44}, kNumbers, {dest(kV), a(kAnyV), b(kAnyV)}).ready(Stage4);
  const Types narrow = kBf16 | kInt16s | kInt8s;
  const SwitchForm group =
      oneOf(Switch::SourceGroup, "source_group", inB(0), kGroups, Style::KeyWord);
  const SwitchForm stride =
      oneOf(Switch::Stride4, "element_stride", inB(1), kStrides, Style::KeyWord);
  add({Op::Pack, "pack", 45}, narrow, {dest(kV), a(kAnyV)}, {group, stride}).ready(Stage4);
  add({Op::Unpack, "unpack", 46}, narrow, {dest(kV), a(kAnyV)},
      {group, stride, oneOf(Switch::GroupHalf, "group_half", inB(2), kHalves, Style::KeyWord)})
      .ready(Stage4);
  add({Op::GetLutEntry, "get_lut_entry_and_interval_start", 47}, kFloats,
      {dest(kV, 2), a(kAnyV), number(inB(0, 5))},
      {with(oneOf(Switch::LutVariant, "funcid", inB(5, 3), kLutVariants), &SwitchForm::bare,
            Bare::Last)});
  add({Op::FormFpNum, "form_fp_num", 48}, kFloats,
      {dest(kV), a(kBroadcast), b(kAnyV), c(kAnyV, Consumer::Late)},
      {flag(Switch::ExpAddBias, "exp_add_bias", {Field::D, 0, 1}),
       flag(Switch::ForceSign0, "force_sign0", {Field::D, 1, 1}),
       flag(Switch::ForceSign1, "force_sign1", {Field::D, 2, 1}),
       flag(Switch::ExpIsNum, "exp_is_num", {Field::D, 3, 1}),
       flag(Switch::SignLsb, "sign_lsb", {Field::D, 4, 1})});
  add({Op::Msac, "msac", 51}, kInt16s | kInt8s,
      {dest(kV), a(kAnyV), b(kBroadcast), c(kAnyV, Consumer::Ordinary), d(kBroadcast)},
      {flag(Switch::RoundHalfUp, "rhu", sw(1)),
       oneOf(Switch::NormalizeC, "normsel", sw(2), kNormalize)})
      .only(Arch::Goya)
      .pad(2)
      .ready(Stage5);

  const Operands masked{dest(kV), a(kAnyV), number({Field::Imm, 0, 32})};
  add({Op::MovGroup, "mov_g", 50}, kUntyped, masked,
      {field(Switch::GroupEnable, "g_en", inB(0, 2), Style::KeyBinary, "group_en"),
       field(Switch::DualGroupEnable, "dg_en", inB(2, 4), Style::KeyBinary, "dual_group_en")})
      .set(&Form::olderMnemonic, "mov_group")
      .ready(Stage4);
  const Switches one{
      field(Switch::SourceDualGroup, "src", inB(0, 2), Style::KeyDecimal, "src_dual_group"),
      field(Switch::DestDualGroup, "dst", inB(2, 2), Style::KeyDecimal, "dst_dual_group"),
      field(Switch::WriteLower, "wr_lg", inB(4), Style::KeyHex, "wr_lower_group"),
      field(Switch::WriteUpper, "wr_ug", inB(5), Style::KeyHex, "wr_upper_group")};
  for (const Arch arch : {Arch::Goya, Arch::Gaudi})
    add({Op::MovDualGroup, "mov_dg", 49}, kUntyped, masked, one)
        .only(arch)
        .fix(sw(0), 0, arch == Arch::Gaudi)
        .set(&Form::olderMnemonic, "mov_dual_group")
        .ready(Stage5);
  Switches all;
  for (const std::string_view key :
       {"sdg0", "sdg1", "sdg2", "sdg3", "weg0", "weg1", "weg2", "weg3"}) {
    const bool isSource = key[0] == 's';
    const auto shift = static_cast<uint8_t>(2 * (key[3] - '0'));
    all.push_back(with(field(isSource ? Switch::Sources : Switch::WriteEnables, key,
                             {isSource ? Field::B : Field::C, shift, 2}, Style::KeyDecimal),
                       &SwitchForm::part, shift));
  }
  add({Op::MovDualGroupAll, "mov_dg", 49}, kUntyped, masked, all)
      .only(Arch::Gaudi)
      .fix(sw(0), 1, true)
      .set(&Form::olderMnemonic, "mov_dual_group")
      .set(&Form::keyword, "all")
      .ready(Stage5);
}

/// What the LOAD and STORE slots both have.
void addAddressing(Rows& rows, Slot slot) {
  rows.add(slot, Op::GenAddr, "gen_addr", 0, kUntyped, {dest(kAD), number(inB(0, 5)), a(kI)})
      .ready(Stage6);
  rows.add(slot, Op::PrmtIndx, "prmt_indx", 3, kUntyped, {dest(kI), a(kI), b(kScalar)});
  rows.add(slot, Op::SetIndx, "set_indx", 4, kUntyped, {dest(kI), a(kScalar)},
           {dims(Field::B, Style::MaskOperand)})
      .ready(Stage1);
}

void addLoads(Rows& rows) {
  const auto add = [&](const Named& name, const Operands& operands, const Switches& switches = {}) {
    return rows.add(Slot::Load, name.op, name.mnemonic, name.opcode, kUntyped, operands, switches);
  };
  const auto lookup = [&](Arch arch, const Named& name, uint8_t padding) {
    const bool isGoya = arch == Arch::Goya, isPlain = name.op == Op::Lookup;
    Rows::Row row = add(name,
                        {dest(kV, name.op == Op::LookupC1C2 ? 2 : 1), a(kAnyV),
                         number(isGoya ? inB(3, 6) : inB(0, 9), Coding::Repeated)},
                        isGoya ? Switches{oneOf(Switch::LookupLane, "dt", inB(0, 3), kGoyaLanes)}
                               : Switches{oneOf(Switch::LookupLane, "dt", sw(0, 2),
                                                std::span(kGaudiLanes).first(isPlain ? 1 : 2)),
                                          flag(Switch::UpperHalf, "upper_half", sw(2))});
    row.only(arch).vectorPipe().pad(padding).ready(isPlain ? Stage3 : Lookup);
    if (!isGoya)
      row.earlyGuard();
  };
  lookup(Arch::Goya, {Op::Lookup, "lookup", 6}, 6);
  lookup(Arch::Goya, {Op::LookupC0, "lookup_c0", 9}, 3);
  lookup(Arch::Goya, {Op::LookupC1C2, "lookup_c1c2", 7}, 1);
  lookup(Arch::Gaudi, {Op::Lookup, "lookup", 6}, 6);
  lookup(Arch::Gaudi, {Op::LookupC0, "lookup_1c", 9}, 3);
  lookup(Arch::Gaudi, {Op::LookupC1C2, "lookup_2c", 7}, 3);

  add({Op::Prefetch, "prefetch", 13}, {a(kAD)}).only(Arch::Gaudi);
  add({Op::LdG, "ld_g", 12}, {dest(kV), a(kAD, Consumer::AtOnce)}).vectorPipe();
  for (const bool isPredicate : {false, true}) {
    const Producer ready = isPredicate ? Stage4 : Stage3;
    const OperandForm scalar = dest(isPredicate ? kSP : kS), vector = dest(isPredicate ? kVP : kV);
    add({Op::LdL, "ld_l", 11}, {scalar, a(kScalar)}, {flag(Switch::Mmio, "mmio", inB(0))})
        .ready(ready);
    add({Op::LdG, "ld_g", 12}, {scalar, a(kAD)}).ready(ready);
    for (const Named& name : {Named{Op::LdLV, "ld_l_v", 14},
                              {Op::LdLVLow, "ld_l_v_low", 15},
                              {Op::LdLVHigh, "ld_l_v_high", 16}}) {
      add(name, {vector, a(kScalar), b(kAnyS)}).only(Arch::Goya).vectorPipe(kSP | kVP).ready(ready);
      add(name, {vector, a(kScalar)}).only(Arch::Gaudi).vectorPipe(kSP | kVP).ready(ready);
    }
    for (const Named& name : {Named{Op::LdTnsr, "ld_tnsr", 17},
                              {Op::LdTnsrLow, "ld_tnsr_low", 18},
                              {Op::LdTnsrHigh, "ld_tnsr_high", 19}}) {
      add(name, {vector, number(inB(0, 5)), a(kI)}).only(Arch::Goya).vectorPipe().ready(ready);
      for (const OperandForm& tensor :
           {implied(Role::B, kLoadTensorRegister, 3), number(inB(0, 5))}) {
        Operands operands{vector, tensor, a(kI)};
        if (name.op == Op::LdTnsr)
          operands.push_back(implied(Role::E, kPartialLoadRegister, 0, "partial"));
        add(name, operands).only(Arch::Gaudi).vectorPipe(kSP | kVP).ready(ready);
      }
    }
  }
}

void addStores(Rows& rows) {
  const auto add = [&](const Named& name, const Operands& operands, const Switches& switches = {}) {
    return rows.add(Slot::Store, name.op, name.mnemonic, name.opcode, kUntyped, operands, switches);
  };
  const OperandForm scalar = c(kAnyS | kSP, Consumer::Stored);
  add({Op::StL, "st_l", 5}, {a(kScalar, Consumer::Stored), scalar},
      {flag(Switch::Mmio, "mmio", inB(0))});
  add({Op::StG, "st_g", 6}, {a(kAD, Consumer::Stored), scalar});
  for (const Named& name : {Named{Op::StLV, "st_l_v", 7},
                            {Op::StLVLow, "st_l_v_low", 8},
                            {Op::StLVHigh, "st_l_v_high", 9}}) {
    const OperandForm data = c(kAnyV | kVP, Consumer::Stored);
    add(name, {a(kScalar), b(kAnyS), data}).only(Arch::Goya).vectorPipe();
    add(name, {a(kScalar), data}).only(Arch::Gaudi).vectorPipe();
  }
  for (const Named& name : {Named{Op::StTnsr, "st_tnsr", 11},
                            {Op::StTnsrLow, "st_tnsr_low", 12},
                            {Op::StTnsrHigh, "st_tnsr_high", 13}}) {
    const OperandForm data = c(kAnyV | kVP, Consumer::AtOnce);
    add(name, {number(inB(0, 5)), a(kI), data}).only(Arch::Goya).vectorPipe();
    for (const bool inRegister : {true, false}) {
      Operands operands{inRegister ? implied(Role::B, kStoreTensorRegister, 3) : number(inB(0, 5)),
                        a(kI), data, implied(Role::D, kRmwRegister, 1, "rmw_sel")};
      if (name.op == Op::StTnsr)
        operands.push_back(implied(Role::E, kPartialStoreRegister, 0, "partial"));
      Rows::Row row = add(name, operands, {flag(Switch::Pack, "pack", sw(2))});
      row.only(Arch::Gaudi).vectorPipe();
      if (inRegister)
        row.fix(inB(0, 5), kStoreTensorRegister);
    }
  }
  add({Op::Aso, "aso", 10}, {},
      {only(Arch::Gaudi, flag(Switch::Decrement, "dec", {Field::A, 0, 1})),
       flag(Switch::VectorPipe, "vpu", {Field::A, 1, 1})});
  add({Op::CacheFlush, "cache_flush", 20}, {});
  add({Op::CacheInvalidate, "cache_invalidate", 21}, {});
}

struct Table {
  Table() {
    Rows rows;
    addControl(rows);
    addArithmetic(rows, Slot::Spu);
    addArithmetic(rows, Slot::Vpu);
    addScalar(rows);
    addVector(rows);
    addMoves(rows);
    addAddressing(rows, Slot::Load);
    addAddressing(rows, Slot::Store);
    addLoads(rows);
    addStores(rows);
    for (size_t op = 0; op < kOpCount; ++op) {
      for (const Form& form : rows.forms)
        if (static_cast<size_t>(form.op) == op)
          forms.push_back(form);
      starts[op + 1] = forms.size();
    }
  }
  std::vector<Form> forms;
  std::array<size_t, kOpCount + 1> starts{};
};

const Table& table() {
  static const Table instance;
  return instance;
}

} // namespace

std::span<const Form> allForms() { return table().forms; }

std::span<const Form> formsOf(Op op) {
  const auto index = static_cast<size_t>(op);
  return allForms().first(table().starts[index + 1]).subspan(table().starts[index]);
}

} // namespace tw::tpc
