// Sums, logic, shifts, compares and the fields of floats, in the SPU and in the VPU.
#include "tpc/isa/rows/Rows.h"

namespace tw::tpc::rows {
namespace {

constexpr std::array kFunctions{choice("recip", 0), choice("rsqrt", 1), choice("sqrt", 2),
                                choice("log", 3),   choice("exp", 4),   choice("tanh", 5),
                                choice("div", 6),   choice("pow", 7)};
constexpr std::array kDirections{choice("start_lsb", 0), choice("start_msb", 1)};
constexpr std::array kAway{choice("rhaz_rs", 1)};

} // namespace

void addArithmetic(Rows& rows, Slot slot) {
  const bool isVector = slot == Slot::Vpu;
  const Kinds value = isVector ? kV : kS, source = isVector ? kAnyV : kAnyS;
  const Kinds predicate = isVector ? kVP : kSP, second = source | kScalar;
  const Operands unary{dest(value), a(source)}, binary{dest(value), a(source), b(second)};
  const auto add = [&](const Named& name, Types types, const Operands& operands,
                       const Switches& switches = {}) {
    return rows.add(slot, name.op, name.mnemonic, name.opcode, types, operands, switches);
  };

  const SwitchForm twice = needed(before(oneOf(Switch::X2, "x2", sw(4), kTwice)));
  for (const Named& name : {Named{Op::Add, "add", 2}, {Op::Sub, "sub", 3}}) {
    const bool adds = name.op == Op::Add;
    const Switches neg = adds ? Switches{} : Switches{kNeg};
    // Half, the 8-bit floats and pairs go through the multiplier, and `a` is its addend.
    if (isVector)
      add(name, kF32, {dest(kV, 2), tuple(a(kV, Consumer::WideAddend), 2), b(second), d(kAnyV)},
          adds ? Switches{twice} : Switches{twice, kNeg})
          .only(kSinceGaudi2)
          .ready(FloatMacFp32);
    add(name, kF32 | kBf16, binary, neg).ready(Stage5, kGoya);
    add(name, kF16, {dest(value), a(source, Consumer::Addend), b(second)}, neg).ready(FloatMac);
    const unsigned sums = isVector ? 4 : 1;
    add(name, kByteFloats,
        {loose(dest(value), sums), loose(a(source, Consumer::WideAddend), sums), b(second)}, neg)
        .ready(FloatMacFp32);
  }
  add({Op::Add, "add", 2}, kIntegers, binary,
      {kSaturate, only(kSinceGaudi, flag(Switch::Carry, "carry", sw(1))),
       newer(flag(Switch::NoCarry, "no_carry_gen", sw(2)))});
  add({Op::Sub, "sub", 3}, kIntegers, binary,
      {kSaturate, kNeg, newer(flag(Switch::NoCarry, "no_borrow_gen", sw(2), kInt32s | kInt16s)),
       newer(flag(Switch::Borrow, "borrow", sw(3), kInt32s | kInt16s))});
  for (const Named& name :
       {Named{Op::Max, "max", 5}, {Op::Min, "min", 6}, {Op::Shr, "shr", 19}, {Op::Shl, "shl", 20}})
    add(name, kNumbers, binary);
  for (const Named& name : {Named{Op::Or, "or", 15}, {Op::And, "and", 16}, {Op::Xor, "xor", 17}}) {
    const Switches inverts =
        name.op == Op::And ? Switches{newer(flag(Switch::AndNot, "andn", sw(1)))} : Switches{};
    add(name, kNumbers, binary, inverts);
    add(name, kBool, {dest(predicate), a(predicate), b(predicate)}, inverts).ready(Stage2);
  }
  add({Op::Not, "not", 18}, kNumbers, unary);
  add({Op::Not, "not", 18}, kBool, {dest(predicate), a(predicate)}).ready(Stage2);
  add({Op::Abs, "abs", 7}, kSigned, unary, {newer(flag(Switch::NoSaturation, "no_sat", sw(0)))});
  for (const Named& name : {Named{Op::CmpEq, "cmp_eq", 9},
                            {Op::CmpNeq, "cmp_neq", 10},
                            {Op::CmpLess, "cmp_less", 11},
                            {Op::CmpLeq, "cmp_leq", 12},
                            {Op::CmpGrt, "cmp_grt", 13},
                            {Op::CmpGeq, "cmp_geq", 14}})
    add(name, kNumbers, {dest(predicate), a(source), b(second)},
        name.op == Op::CmpEq ? Switches{kMaskEqZero} : Switches{})
        .ready(Stage2);
  const SwitchForm halfUp = flag(Switch::RoundHalfUp, "rhu", sw(1));
  if (isVector)
    add({Op::Ash, "ash", 21}, kInt32s, {dest(kV), tuple(a(kV), 2), b(second)},
        {halfUp, needed(apart(oneOf(Switch::RoundAway, "rhaz_rs", sw(2), kAway)))})
        .only(kSinceGaudi2)
        .fix(sw(0), 1);
  add({Op::Ash, "ash", 21}, kIntegers, binary, {halfUp}).fix(sw(0), 1);

  const SwitchForm set =
      with(field(Switch::Set, "set", sw(0), Style::KeyDecimal), &SwitchForm::bare, Bare::First);
  add({Op::Popcnt, "popcnt", 25}, kNumbers, unary, {set});
  add({Op::FindFirst, "find_first", 26}, kNumbers, unary,
      {set, oneOf(Switch::StartMsb, "dir", sw(1), kDirections)});
  add({Op::ExtractExp, "extract_exp", 29}, kFloats, {dest(value), a(source | kImm)},
      {only(kGoya, flag(Switch::Biased, "subtract_bias", sw(0))),
       only(kSinceGaudi, flag(Switch::Biased, "biased", sw(0))),
       newer(flag(Switch::Variant, "pre_log", sw(1), kF32))});
  const Operands classified{dest(value), a(source | kAnyS)};
  add({Op::Fclass, "fclass", 30}, kFloats, classified).only(kGaudi);
  add({Op::Fclass, "fclass", 30}, kFloats, classified).only(kSinceGaudi2).fix(sw(0), 0, true);
  if (isVector)
    add({Op::FclassLimit, "fclass", 30}, kFloats,
        {dest(kV), a(source | kAnyS), b(second), d(second)})
        .only(kSinceGaudi2)
        .fix(sw(0), 1, true)
        .set(&Form::keyword, "limit")
        .pad(0);
  add({Op::Brev, "brev", 31}, kNumbers, {dest(value), a(source | kAnyS)}).only(kSinceGaudi);
  add({Op::CalcFpSpecial, "calc_fp_special", 52}, kWideFloats, {dest(value), a(source), b(source)},
      {oneOf(Switch::Function, "func", sw(0, 3), kFunctions, Style::KeyWord)})
      .only(kSinceGaudi);
}

} // namespace tw::tpc::rows
