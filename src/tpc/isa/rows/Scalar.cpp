// Control flow, and what only the SPU has: index arithmetic and division.
#include "tpc/isa/rows/Rows.h"

namespace tw::tpc::rows {
namespace {

constexpr std::array kDivisions{choice("div", DivideMode::Quotient),
                                choice("mod", DivideMode::Remainder),
                                choice("both_div_mod", DivideMode::Both)};

} // namespace

void addControl(Rows& rows) {
  for (const Slot slot : kSlots) {
    const bool isArithmetic = slot == Slot::Spu || slot == Slot::Vpu;
    rows.add(slot, Op::Nop, "nop", isArithmetic ? 63 : 31, kUntyped, {}).set(&Form::predicates, {});
    if (isArithmetic) {
      rows.add(slot, Op::Halt, "halt", 32, kUntyped, {}).set(&Form::predicates, {});
      rows.add(slot, Op::Dbg, "dbg", 62, kUntyped, {}).set(&Form::predicates, {});
    }
  }
  rows.add(Slot::Spu, Op::Jmpr, "jmpr", 36, kUntyped, {a(kS | kImm)}).pad(0).earlyGuard(kGaudi3);
  rows.add(Slot::Spu, Op::Jmpa, "jmpa", 37, kUntyped, {a(kS | kImm)}).pad(0).earlyGuard(kGaudi3);
  // A LOOP has a layout and a syntax of its own, so these bits are not used.
  rows.add(Slot::Spu, Op::Loop, "loop", 34, kUntyped,
           {a(kS | kImm), b(kS | kImm), c(kS | kImm, Consumer::LoopStep), d(kImm, Consumer::Late)},
           {leading(Switch::Compare, "compare", {}, 5), flag(Switch::AtMostOnce, "once", {})})
      .earlyGuard();
}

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
    onIndices(name, {dest(kI), a(kI), b(kI | kScalar)}, {mask}).only(kSinceGaudi).ready(Stage1);

  uint8_t opcode = 9;
  for (const auto* mnemonic : {"cmp_eq", "cmp_neq", "cmp_less", "cmp_leq", "cmp_grt", "cmp_geq"}) {
    onIndices({kRelations[opcode - 9].compare, mnemonic, opcode},
              {dest(kSP), a(kI | kScalar), b(kI)}, {mask})
        .only(kSinceGaudi2)
        .guard(Consumer::Predicate)
        .ready(Stage2);
    ++opcode;
  }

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
        .only({arch})
        .ready(Stage6);
  for (const bool both : {false, true}) {
    const std::span<const Choice> modes = kDivisions;
    rows.add(Slot::Spu, Op::Udiv, "udiv", 40, kIntegers - kSigned,
             {dest(kS, both ? 2 : 1), a(kAnyS), b(kScalar)},
             {oneOf(Switch::Division, "div_mode", sw(0, 2), both ? modes.last(1) : modes.first(2),
                    Style::LastWord)})
        .only(kSinceGaudi2)
        .pad(0)
        .ready(Stage11);
  }
}

} // namespace tw::tpc::rows
