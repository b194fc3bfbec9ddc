// The LOAD and STORE slots: addresses, local and global memory, lookups and the caches.
#include "tpc/isa/rows/Rows.h"

namespace tw::tpc::rows {
namespace {

constexpr std::array kGoyaLanes{
    choice("BV32", 0),          choice("BV16_LOW", 2),      choice("BV16_HIGH", 3),
    choice("BV8_0", 4),         choice("BV8_1", 5),         choice("BV8_2", 6),
    choice("BV8_3", 7),         choice("F32", 0),           choice("F16_LOW", 2),
    choice("F16_HIGH", 3),      choice("I16_LOW", 2),       choice("I16_HIGH", 3),
    choice("BV8_ELEMENT_0", 4), choice("BV8_ELEMENT_1", 5), choice("BV8_ELEMENT_2", 6),
    choice("BV8_ELEMENT_3", 7), choice("I8_ELEMENT_0", 4),  choice("I8_ELEMENT_1", 5),
    choice("I8_ELEMENT_2", 6),  choice("I8_ELEMENT_3", 7)};
constexpr std::array kLanes{choice("BV32", 0), choice("BV16", 1), choice("BV8_0", 2),
                            choice("BV8_1", 3)};
constexpr std::array kElementTypes{
    choice("int8", 0),   choice("int16", 1),   choice("int32", 2),    choice("uint8", 3),
    choice("uint16", 4), choice("uint32", 5),  choice("bf16", 6),     choice("fp32", 7),
    choice("fp16", 8),   choice("fp8_152", 9), choice("fp8_143", 10), choice("int64", 11),
    choice("i8", 0),     choice("i16", 1),     choice("i32", 2),      choice("u8", 3),
    choice("u16", 4),    choice("u32", 5),     choice("f32", 7),      choice("f16", 8),
    choice("f8_152", 9), choice("f8_143", 10)};
// The vendor's tools pass on the codes that have no name.
constexpr std::array kIncrements{choice("inc_0", 0), choice("inc_1", 1), choice("inc_2", 2),
                                 choice("inc_4", 3), choice("inc_8", 4), choice("0x5", 5),
                                 choice("0x6", 6),   choice("0x7", 7)};
constexpr std::array kUnpackings{choice("UNPCK_16_TO_32", 0), choice("UNPCK_8_TO_16", 1),
                                 choice("UNPCK_8_TO_32", 2), choice("UNPCK_4_TO_8", 3)};
constexpr std::array kPackings{choice("PCK_32_TO_16", 0), choice("PCK_16_TO_8", 1),
                               choice("PCK_32_TO_8", 2), choice("PCK_8_TO_4", 3)};
constexpr std::array kExtents{choice("", Extent::Whole, 0), choice("", Extent::Low, 0),
                              choice("", Extent::High, 0)};
constexpr std::array kPipes{choice("spu", 0), choice("vpu", 1)};
constexpr std::array kCounters{
    choice("SQZ_CNTR0", 0), choice("SQZ_CNTR1", 1), choice("SQZ_CNTR2", 2), choice("SQZ_CNTR3", 3),
    choice("SQZ_CNTR4", 4), choice("SQZ_CNTR5", 5), choice("SQZ_CNTR6", 6), choice("SQZ_CNTR7", 7)};

constexpr SwitchForm hint(std::string_view key, Bits bits, uint8_t number) {
  return newer(partOf(flag(Switch::Hints, key, bits), number));
}
constexpr SwitchForm kUncached = hint("l0cs", sw(5), 0);

Switches globalSwitches(bool mayBeWide) {
  Switches switches{
      newer(oneOf(Switch::Increment, "inc_val", sw(0, 3), kIncrements, Style::RareWord)), kUncached,
      hint("ev_hint", sw(6), 1), newer(flag(Switch::Exclusive, "exc", inB(1))),
      hint("pd", inB(7), 2)};
  if (mayBeWide)
    switches.insert(switches.begin() + 1, newer(flag(Switch::Wide, "bv64", sw(4))));
  return switches;
}

OperandForm printed(OperandForm form) {
  form.printsOption = true;
  return form;
}

/// The generations that name their controls alike, with one to ask for the registers.
constexpr std::array<std::pair<Archs, Arch>, 2> kControlled{
    {{kGaudi, Arch::Gaudi}, {kSinceGaudi2, Arch::Gaudi2}}};

/// What the LOAD and STORE slots both have.
void addAddressing(Rows& rows, Slot slot) {
  rows.add(slot, Op::GenAddr, "gen_addr", 0, kUntyped, {dest(kAD), number(inB(0, 5)), a(kI)},
           {newer(oneOf(Switch::ElementType, "dt", sw(0, 4), kElementTypes, Style::KeyWord)),
            newer(flag(Switch::OverridesType, "dt_override", sw(4)))})
      .ready(Stage6);
  rows.add(slot, Op::PrmtIndx, "prmt_indx", 3, kUntyped, {dest(kI), a(kI), b(kScalar)});
  rows.add(slot, Op::SetIndx, "set_indx", 4, kUntyped, {dest(kI), a(kScalar)},
           {dims(Field::B, Style::MaskOperand)})
      .ready(Stage1);
  rows.add(slot, Op::Event, "event", 24, kUntyped, {a(kScalar, Consumer::Stored)},
           {oneOf(Switch::VectorPipe, "slot", sw(0), kPipes)})
      .only(kSinceGaudi2);
}

/// Adds a form whose address is two scalars. It has the opcode of the access through a descriptor.
Rows::Row addDirect(Rows& rows, Slot slot, Op op, const Named& name, const Operands& operands,
                    Switches switches) {
  const Extent extent = Instruction{.op = name.op}.extent();
  switches.push_back(orElse(
      oneOf(Switch::Extent, "", {}, std::span(kExtents).subspan(size_t(extent), 1), Style::Silent),
      extent));
  return rows.add(slot, op, name.mnemonic, name.opcode, kUntyped, operands, switches)
      .only(kSinceGaudi2)
      .fix(sw(6), 1, true)
      .set(&Form::keyword, "direct");
}

void addTensorLoads(Rows& rows, Slot slot, const OperandForm& vector, Producer ready) {
  const Switches switches{
      newer(oneOf(Switch::Packing, "unpack_dt", sw(1, 2), kUnpackings, Style::RareWord)),
      newer(flag(Switch::Unpack, "unpack", sw(4))), kUncached};
  for (const Named& name : {Named{Op::LdTnsr, "ld_tnsr", 17},
                            {Op::LdTnsrLow, "ld_tnsr_low", 18},
                            {Op::LdTnsrHigh, "ld_tnsr_high", 19}}) {
    const auto add = [&](Archs archs, const Operands& operands, Kinds predicates) {
      rows.add(slot, name.op, name.mnemonic, name.opcode, kUntyped, operands, switches)
          .only(slot == Slot::Load ? archs : archs & kSinceGaudi2)
          .vectorPipe(predicates)
          .earlyGuard(kGaudi3)
          .ready(ready);
    };
    add(kGoya, {vector, number(inB(0, 5)), a(kI)}, kSP);
    for (const auto& [archs, arch] : kControlled) {
      const OperandForm partial = implied(arch, Role::E, Control::PartialLoad, sw(0), "partial");
      for (const OperandForm& tensor :
           {implied(arch, Role::B, Control::LoadTensor, sw(3)), number(inB(0, 5))}) {
        Operands operands{vector, tensor, a(kI)};
        if (name.op == Op::LdTnsr || archs == kSinceGaudi2)
          operands.push_back(partial);
        add(archs, operands, kSP | kVP);
      }
      if (archs == kSinceGaudi2)
        addDirect(rows, slot, Op::LdDirect, name,
                  {vector, a(kS, Consumer::Address), b(kS, Consumer::Address), partial}, switches)
            .vectorPipe(kSP | kVP)
            .earlyGuard(kGaudi3)
            .ready(ready);
    }
  }
}

void addLookups(Rows& rows) {
  const auto lookup = [&](const Named& name, uint8_t padding, const OperandForm& function,
                          const Switches& switches) {
    const bool isPlain = name.op == Op::Lookup;
    // The vendor's compiler discards a lookup into the LFSR.
    const OperandForm result = name.op == Op::LookupC1C2 ? dest(kV, 2) : dest(kAnyV);
    return rows
        .add(Slot::Load, name.op, name.mnemonic, name.opcode, kUntyped,
             {result, a(kAnyV), function}, switches)
        .vectorPipe()
        .earlyGuard(kSinceGaudi)
        .pad(padding)
        .ready(isPlain ? Stage3 : Lookup)
        .ready(isPlain ? PlainLookup : Lookup, kSinceGaudi2);
  };
  for (const auto& [name, padding] : {std::pair{Named{Op::Lookup, "lookup", 6}, 6},
                                      {{Op::LookupC0, "lookup_c0", 9}, 3},
                                      {{Op::LookupC1C2, "lookup_c1c2", 7}, 1}})
    lookup(name, padding, number(inB(3, 6), Coding::Repeated),
           {oneOf(Switch::LookupLane, "dt", inB(0, 3), kGoyaLanes)})
        .only(kGoya);
  for (const auto& [name, padding] : {std::pair{Named{Op::Lookup, "lookup", 6}, 6},
                                      {{Op::LookupC0, "lookup_1c", 9}, 3},
                                      {{Op::LookupC1C2, "lookup_2c", 7}, 3}}) {
    const bool isPlain = name.op == Op::Lookup;
    const auto lanes = [&](Archs archs, size_t count) {
      return only(archs, oneOf(Switch::LookupLane, "dt", sw(0, 2),
                               std::span(kLanes).first(isPlain ? 1 : count)));
    };
    Switches switches{lanes(kGaudi, 2), lanes(kSinceGaudi2, 4),
                      flag(Switch::UpperHalf, "upper_half", sw(2)), hint("sbcd", sw(5), 0)};
    if (!isPlain)
      switches.insert(switches.end() - 1, newer(flag(Switch::X2, "x2", sw(4))));
    lookup(name, padding, b(kS, Consumer::Address), switches)
        .only(kSinceGaudi2)
        .fix(sw(3), 1, true)
        .set(&Form::keyword, "lut_ptr");
    lookup(name, padding, number(inB(0, 9), Coding::Repeated), switches).only(kSinceGaudi);
  }
}

void addLoads(Rows& rows) {
  const auto add = [&](const Named& name, const Operands& operands, const Switches& switches = {}) {
    return rows.add(Slot::Load, name.op, name.mnemonic, name.opcode, kUntyped, operands, switches);
  };
  const Named global{Op::LdG, "ld_g", 12};
  add({Op::Prefetch, "prefetch", 13}, {a(kAD)}).only(kSinceGaudi);
  add(global, {dest(kV), a(kAD, Consumer::AtOnce)}).only(kBeforeGaudi2).vectorPipe();
  Switches masked = globalSwitches(true);
  masked.push_back(apart(dims(Field::B)));
  add(global, {dest(kI), a(kAD)}, masked).only(kSinceGaudi2);
  for (const bool isPredicate : {false, true}) {
    const Producer ready = isPredicate ? Stage4 : Stage3;
    const OperandForm scalar = dest(isPredicate ? kSP : kS), vector = dest(isPredicate ? kVP : kV);
    add({Op::LdL, "ld_l", 11}, {scalar, a(kScalar)},
        {flag(Switch::Mmio, "mmio", inB(0)), newer(flag(Switch::Exclusive, "lock", inB(1)))})
        .ready(ready);
    add(global, {scalar, a(kAD)}, globalSwitches(true)).ready(ready);
    add(global,
        {vector, a(kAD, Consumer::AtOnce),
         printed(implied(Arch::Gaudi2, Role::E, Control::PartialLoad, inB(0), "partial"))},
        globalSwitches(false))
        .only(kSinceGaudi2)
        .vectorPipe(kSP | kVP)
        .ready(ready);
    for (const Named& name : {Named{Op::LdLV, "ld_l_v", 14},
                              {Op::LdLVLow, "ld_l_v_low", 15},
                              {Op::LdLVHigh, "ld_l_v_high", 16}}) {
      add(name, {vector, a(kScalar), b(kAnyS)}).only(kGoya).vectorPipe(kSP | kVP).ready(ready);
      add(name, {vector, a(kScalar)}).only(kSinceGaudi).vectorPipe(kSP | kVP).ready(ready);
    }
    addTensorLoads(rows, Slot::Load, vector, ready);
    addTensorLoads(rows, Slot::Store, vector, ready);
  }
}

void addTensorStores(Rows& rows) {
  const OperandForm data = c(kAnyV | kVP, Consumer::AtOnce);
  const Switches packs{
      only(kSinceGaudi, flag(Switch::Pack, "pack", sw(2))),
      newer(oneOf(Switch::Packing, "pack_dt", sw(4, 2), kPackings, Style::RareWord))};
  // One row with the tensor's number in a register, and one with it in the instruction.
  const auto add = [&](Archs archs, Arch arch, const Named& name, const Operands& rest,
                       const Switches& switches, auto finish) {
    const OperandForm inRegister = implied(arch, Role::B, Control::StoreTensor, sw(3));
    for (const OperandForm& tensor : {inRegister, number(inB(0, 5))}) {
      Operands operands{tensor, a(kI)};
      operands.insert(operands.end(), rest.begin(), rest.end());
      Rows::Row row =
          rows.add(Slot::Store, name.op, name.mnemonic, name.opcode, kUntyped, operands, switches);
      finish(row.only(archs).vectorPipe());
      if (tensor.coding == Coding::Implied)
        row.fix(inB(0, 5), inRegister.fixed);
    }
  };
  const auto atomic = [](Arch arch) {
    return implied(arch, Role::D, Control::ReadModifyWrite, sw(1), "rmw_sel");
  };
  for (const Named& name : {Named{Op::StTnsr, "st_tnsr", 11},
                            {Op::StTnsrLow, "st_tnsr_low", 12},
                            {Op::StTnsrHigh, "st_tnsr_high", 13}}) {
    rows.add(Slot::Store, name.op, name.mnemonic, name.opcode, kUntyped,
             {number(inB(0, 5)), a(kI), data})
        .only(kGoya)
        .vectorPipe();
    for (const auto& [archs, arch] : kControlled) {
      Operands rest{data, atomic(arch)};
      if (name.op == Op::StTnsr)
        rest.push_back(implied(arch, Role::E, Control::PartialStore, sw(0), "partial"));
      if (archs == kSinceGaudi2) {
        Operands direct{a(kS, Consumer::Stored), b(kS, Consumer::Stored)};
        direct.insert(direct.end(), rest.begin(), rest.end());
        addDirect(rows, Slot::Store, Op::StDirect, name, direct, packs)
            .vectorPipe()
            .earlyGuard(kGaudi3);
        rest.back().widensGap = name.op == Op::StTnsr;
      }
      add(archs, arch, name, rest, packs, [](Rows::Row row) { row.earlyGuard(kGaudi3); });
    }
  }
  const OperandForm combines = printed(atomic(Arch::Gaudi2));
  const Named scalar{Op::StTnsrScalar, "st_tnsr_s", 23};
  const SwitchForm wide = flag(Switch::Wide, "bv64", sw(2));
  add(kSinceGaudi2, Arch::Gaudi2, scalar, {combines},
      {wide, needed(oneOf(Switch::Counter, "counter", inB(5, 3), kCounters, Style::ThirdOperand))},
      [](Rows::Row row) { row.fix(sw(0), 1, true).set(&Form::keyword, "hw_reg"); });
  add(kSinceGaudi2, Arch::Gaudi2, scalar, {c(kScalar, Consumer::AtOnce), combines}, {wide},
      [](Rows::Row) {});
  SwitchForm counter = needed(field(Switch::Counter, "counter", inB(5, 3), Style::SecondOperand));
  counter.bare = Bare::Second;
  add(kSinceGaudi2, Arch::Gaudi2, {Op::StTnsrSqueeze, "st_tnsr_sqz", 22},
      {c(kAnyV, Consumer::AtOnce), combines}, {counter}, [](Rows::Row row) {
        row.vectorPipe(kSP | kVP).set(&Form::vectorGuard, Consumer::LatePredicate);
      });
}

void addStores(Rows& rows) {
  const auto add = [&](const Named& name, const Operands& operands, const Switches& switches = {}) {
    return rows.add(Slot::Store, name.op, name.mnemonic, name.opcode, kUntyped, operands, switches);
  };
  const OperandForm scalar = c(kAnyS | kSP, Consumer::Stored);
  add({Op::StL, "st_l", 5}, {a(kScalar, Consumer::Stored), scalar},
      {flag(Switch::Mmio, "mmio", inB(0)), newer(flag(Switch::Exclusive, "unlock", inB(1)))});
  add({Op::StG, "st_g", 6}, {a(kAD, Consumer::Stored), scalar}, globalSwitches(false));
  for (const Named& name : {Named{Op::StLV, "st_l_v", 7},
                            {Op::StLVLow, "st_l_v_low", 8},
                            {Op::StLVHigh, "st_l_v_high", 9}}) {
    const OperandForm data = c(kAnyV | kVP, Consumer::Stored);
    add(name, {a(kScalar), b(kAnyS), data}).only(kGoya).vectorPipe();
    add(name, {a(kScalar), data}).only(kGaudi).vectorPipe();
    add(name, {a(kScalar), c(kAnyV | kVP, Consumer::LocalData)})
        .only(kSinceGaudi2)
        .vectorPipe(kSP | kVP)
        .set(&Form::vectorGuard, Consumer::LocalData);
  }
  add({Op::Aso, "aso", 10}, {},
      {only(kSinceGaudi, flag(Switch::Decrement, "dec", {Field::A, 0, 1})),
       flag(Switch::VectorPipe, "vpu", {Field::A, 1, 1})});
  add({Op::CacheFlush, "cache_flush", 20}, {});
  Switches caches;
  for (const std::string_view cache : {"sb", "d", "lu", "rst_lu", "rst_d_pref"})
    caches.push_back(newer(partOf(flag(Switch::Caches, cache, sw(caches.size())), caches.size())));
  add({Op::CacheInvalidate, "cache_invalidate", 21}, {}, caches);
}

} // namespace

void addMemory(Rows& rows) {
  addAddressing(rows, Slot::Load);
  addAddressing(rows, Slot::Store);
  addLookups(rows);
  addLoads(rows);
  addTensorStores(rows);
  addStores(rows);
}

} // namespace tw::tpc::rows
