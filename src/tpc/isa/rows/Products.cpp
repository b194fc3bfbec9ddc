// MUL, MAC and MADD.
#include "tpc/isa/rows/Rows.h"

namespace tw::tpc::rows {
namespace {

constexpr std::array kAccFp32{choice("acc_fp32", 1)};
constexpr std::array kDoubled{choice("double_and_round32", 1)};
constexpr std::array kAccI16{choice("acc_i16", 1)}, kAccI32{choice("acc_i32", 1)};
constexpr std::array kKept{choice("keep_rs", 2), choice("keep_rs_for_add", 3)};
constexpr SwitchForm kPairs = needed(oneOf(Switch::X2, "x2", sw(4), kTwice));

/// Two products of floats at once: of a's first register and b, and of its second and d.
void addFloatPairs(Rows& rows, const Named& name) {
  const auto add = [&](const OperandForm& first, const OperandForm& addend) {
    Operands operands{dest(kV, 2), first, b(kBroadcast), d(kAnyV | kAnyS)};
    if (name.op == Op::Madd)
      operands.insert(operands.end() - 1, addend);
    rows.add(Slot::Vpu, name.op, name.mnemonic, name.opcode, kF32, operands,
             name.op == Op::Mul ? Switches{kPairs} : Switches{kNeg, kPairs})
        .only(kSinceGaudi2)
        .ready(FloatMacFp32);
  };
  const OperandForm pair = tuple(a(kV), 2), sums = tuple(c(kV, Consumer::WideAddend), 2);
  add(pair, sums);
  add(a(kScalar), sums);
  if (name.op == Op::Madd)
    add(pair, c(kAnyS, Consumer::Ordinary));
}

/// Sums of products of bytes, which may add a second product and those with a zero point.
void addByteSums(Rows& rows, const Named& name, Types types, uint8_t count, const Switches& width) {
  for (const bool twice : {true, false}) {
    if (twice && name.op == Op::Madd)
      continue;
    Operands operands{implied(Arch::Gaudi2, Role::E, Control::ZeroPoint, sw(5), "zp"),
                      dest(kV, count), a(kAnyV), b(kBroadcast)};
    Switches switches{kSaturate, kNeg};
    switches.insert(switches.end(), width.begin(), width.end());
    switches.push_back(flag(Switch::NegZeroPoint, "neg_zp", sw(6)));
    if (twice) {
      operands.insert(operands.end(), {c(kAnyV, Consumer::Ordinary), d(kBroadcast)});
      switches.push_back(before(kPairs));
    } else if (name.op == Op::Madd) {
      operands.push_back(tuple(c(kV, Consumer::Late), count));
    }
    rows.add(Slot::Vpu, name.op, name.mnemonic, name.opcode, types, operands, switches)
        .only(kSinceGaudi2);
  }
}

} // namespace

void addProducts(Rows& rows, Slot slot) {
  const bool isVector = slot == Slot::Vpu;
  const Kinds value = isVector ? kV : kS, source = isVector ? kAnyV : kAnyS;
  for (const Named& name :
       {Named{Op::Mac, "mac", 0}, {Op::Mul, "mul", 1}, {Op::Madd, "madd", 55}}) {
    const bool sums = name.op != Op::Mul, isMadd = name.op == Op::Madd;
    if (isMadd && !isVector)
      continue;
    const Archs archs = isMadd ? kSinceGaudi2 : kEveryArch;
    const auto form = [&](Types types, uint8_t registers, const Switches& more = {}) {
      const uint8_t count = isVector ? registers : 1;
      Operands operands{dest(value, count), a(source), b(source | kScalar)};
      if (isMadd) {
        const Consumer addend = count == 1 ? Consumer::Addend : Consumer::WideAddend;
        operands.push_back(
            tuple(c(kAnyV, (types & kFloats).empty() ? Consumer::Late : addend), count));
      }
      Switches switches = sums ? Switches{kSaturate, kNeg} : Switches{};
      switches.insert(switches.end(), more.begin(), more.end());
      return rows.add(slot, name.op, name.mnemonic, name.opcode, types, operands, switches)
          .only(archs);
    };
    const auto width = [&](Switch which, Bits bits, std::span<const Choice> word) {
      const SwitchForm option = needed(oneOf(which, "acc", bits, word));
      return isVector && (!isMadd || which != Switch::AccI32) ? apart(option) : option;
    };
    if (isVector)
      addFloatPairs(rows, name);
    const SwitchForm wide = width(Switch::AccFp32, sw(2), kAccFp32);
    form(kBf16 | kF16, 2, {wide}).ready(FloatMacFp32);
    form(kByteFloats, 4, {wide}).ready(FloatMacFp32);
    form(kWideFloats, 1).ready(FloatMac).ready(Stage5, kGoya);

    const SwitchForm narrow = width(Switch::AccI16, sw(2), kAccI16);
    const SwitchForm withSign = width(Switch::AccI32, sw(3), kAccI32);
    if (sums)
      form({Type::U16}, 2, {withSign}).only(kSinceGaudi2);
    form(kInt16s, 2);
    if (sums && isVector) {
      addByteSums(rows, name, kInt8s, 2, {narrow});
      addByteSums(rows, name, {Type::U8}, 4,
                  {with(withSign, &SwitchForm::position, Position::Among)});
      addByteSums(rows, name, kInt8s, 4, {});
    } else if (sums) {
      form(kInt8s, 1, {narrow}).only(kSinceGaudi2);
      form({Type::U8}, 1, {withSign}).only(kSinceGaudi2);
    }
    form(kInt8s, 4).only(sums && isVector ? kGoya : having(Feature::ByteProducts));
    if (sums)
      continue;
    if (isVector) {
      const auto rounded = [](Switch which, Bits bits, std::span<const Choice> words) {
        return apart(needed(oneOf(which, "rnd32", bits, words)));
      };
      form(kInt32s, 1, {rounded(Switch::DoubleAndRound, sw(1), kDoubled)}).only(kBeforeGaudi2);
      form(kInt32s, 1, {rounded(Switch::DoubleAndRound, sw(0, 2), kDoubled)}).only(kSinceGaudi2);
      form(kInt32s, 2, {rounded(Switch::KeepBits, sw(0, 2), kKept)}).only(kSinceGaudi2);
      form(kInt32s, 2);
    } else {
      form(kInt32s, 1, {flag(Switch::Upper32, "upper32", sw(2))});
    }
  }
}

} // namespace tw::tpc::rows
