// MOV, between every two register files that have one.
#include "tpc/isa/rows/Rows.h"

namespace tw::tpc::rows {
namespace {

constexpr SwitchForm kFlavor = orElse(leading(Switch::Flavor, "flavor", inB(0, 4), 8), 8);

/// A bit for each hardware register that holds a word, a scalar predicate, and so on.
constexpr uint32_t kWordRegisters = 0xffff1ff2, kCounterRegisters = 0xffff0000;
constexpr uint32_t kScalarCarry = 1 << 2, kVectorCarry = 1 << 3;
constexpr uint32_t kZeroPoint = 1 << static_cast<unsigned>(Control::ZeroPoint);

void addHardwareMoves(Rows& rows) {
  // Bit 6 of B gives the direction, and the bits below it the register.
  const auto both = [&](Archs archs, Kinds hardware, uint32_t registers, Kind file, Kinds sources,
                        Producer ready) {
    const bool isVector = file == Kind::V || file == Kind::VP;
    const auto named = [&](Role role) {
      return OperandForm{.role = role,
                         .kinds = hardware,
                         .bits = inB(0, 6),
                         .consumer = Consumer::Predicate,
                         .coding = Coding::Hardware,
                         .registers = registers};
    };
    for (const Slot slot : {Slot::Load, isVector ? Slot::Vpu : Slot::Spu})
      for (const bool writes : {true, false}) {
        Rows::Row row = rows.add(slot, Op::Mov, "mov", slot == Slot::Load ? 5 : 8, kUntyped,
                                 writes ? Operands{named(Role::Dest), a(sources)}
                                        : Operands{dest({file}), named(Role::A)});
        row.only(archs).fix(sw(0), 1, true).fix(inB(6), writes, true).anyType().pad(0);
        row.guard(Consumer::Predicate).ready(writes ? ready : Stage3);
        if (isVector)
          row.vectorPipe(kSP | kVP).set(&Form::vectorGuard, Consumer::Predicate);
      }
  };
  const Kinds h{Kind::H};
  both(kGaudi3, {Kind::VSpecial}, 0, Kind::V, kV | kS | kImm, Stage2);
  both(kGaudi3, {Kind::SSpecial}, 0, Kind::S, kS | kImm, Stage2);
  both(kGaudi2, h, kWordRegisters, Kind::S, kScalar, Stage2);
  both(kGaudi3, h, kWordRegisters & ~kCounterRegisters, Kind::S, kScalar, Stage2);
  both(kSinceGaudi2, h, kZeroPoint, Kind::V, kBroadcast, Stage1);
  both(kSinceGaudi2, h, kScalarCarry, Kind::SP, kSP, Stage1);
  both(kSinceGaudi2, h, kVectorCarry, Kind::VP, kVP, Stage1);
}

} // namespace

void addMoves(Rows& rows) {
  addHardwareMoves(rows); // First, since the other rows do not look at the bit that marks these.
  const auto mov = [&](Slot slot, Types types, Kinds to, Kinds from, const Switches& more = {}) {
    Rows::Row row = rows.add(
        slot, Op::Mov, "mov", slot == Slot::Load ? 5 : 8, types,
        {dest(to), a(from, to == kVP && from == kV ? Consumer::Predicate : Consumer::Ordinary)},
        more);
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
  rows.add(Slot::Vpu, Op::Mov, "mov", 8, kUntyped, {dest(kV, 2), tuple(a(kV), 2)},
           {needed(oneOf(Switch::X2, "x2", sw(2), kTwice))})
      .only(kSinceGaudi2)
      .anyType();
  for (const Slot slot : {Slot::Load, Slot::Vpu}) {
    mov(slot, kUntyped, kAnyV, kAnyV);
    mov(slot, kNumbers, kAnyV, kScalar);
  }
  mov(Slot::Vpu, kUntyped, kVP, kVP | kSP).fix(kTypeField, 2);
  mov(Slot::Vpu, kUntyped, kVP, kScalar, {kFlavor}).fix(kTypeField, 3);
  mov(Slot::Vpu, kUntyped, kV, kVP).only(kSinceGaudi2).fix(kTypeField, 2);
  mov(Slot::Load, kUntyped, kV, kVP).only(kSinceGaudi2);
  mov(Slot::Vpu, kUntyped, kVP, kV).only(kSinceGaudi2).fix(kTypeField, 2);
  mov(Slot::Load, kUntyped, kVP, kV).only(kSinceGaudi2);
  for (const Operands& address :
       {Operands{dest(kS, 2), a(kAD)}, {dest(kAD), tuple(a(kS), 2)}, {dest(kAD), a(kAD)}})
    rows.add(Slot::Spu, Op::Mov, "mov", 8, kUntyped, address)
        .only(kSinceGaudi2)
        .fix(kTypeField, 3)
        .anyType()
        .earlyGuard()
        .ready(Stage6);
  mov(Slot::Load, kUntyped, kAD, kAD).only(kSinceGaudi2).ready(Stage6);
  mov(Slot::Spu, kNumbers, kAnyS, kScalar);
  mov(Slot::Spu, kUntyped, kSP, kSP | kScalar).fix(kTypeField, 6);
  mov(Slot::Spu, kUntyped, kI, kI | kScalar, {everyDim(Field::Switches)})
      .fix(kTypeField, 2)
      .earlyGuard()
      .ready(Stage1);
  mov(Slot::Load, kUntyped, kVP, kVP | kSP);
  mov(Slot::Load, kUntyped, kVP, kScalar, {kFlavor});
  mov(Slot::Load, kNumbers, kAnyS, kScalar).guard(Consumer::Predicate);
  mov(Slot::Load, kUntyped, kSP, kScalar).guard(Consumer::Predicate);
  mov(Slot::Load, kUntyped, kI, kI | kScalar, {everyDim(Field::B)}).ready(Stage1);
}

} // namespace tw::tpc::rows
