// What only the VPU has: selects, moves between lanes, and the steps of special functions.
#include "tpc/isa/rows/Rows.h"

namespace tw::tpc::rows {
namespace {

constexpr std::array kLutVariants{choice("", 0), choice("tanh", 1), choice("sqrt_rsqrt", 2),
                                  choice("sin_cos", 3), choice("log", 4)};
constexpr std::array kGroups{choice("0", 0), choice("1", 1), choice("group_0", 0),
                             choice("group_1", 1)};
constexpr std::array kStrides{choice("2", 0),        choice("4", 1), choice("stride_2", 0),
                              choice("stride_4", 1), choice("0", 0), choice("1", 1)};
constexpr std::array kHalves{choice("0", 0), choice("1", 1), choice("group_half_0", 0),
                             choice("group_half_1", 1)};
constexpr std::array kNormalize{choice("normalize_ab", 0), choice("normalize_c", 1)};
constexpr std::array kUnpackLanes{choice("0", 0), choice("1", 1), choice("lane_0", 0),
                                  choice("lane_1", 1)};

} // namespace

void addVector(Rows& rows) {
  const auto add = [&](const Named& name, Types types, const Operands& operands,
                       const Switches& switches = {}) {
    return rows.add(Slot::Vpu, name.op, name.mnemonic, name.opcode, types, operands, switches);
  };
  const auto select = [&](const Named& name, uint8_t padding) {
    for (const Archs archs : {kBeforeGaudi2, kSinceGaudi2}) {
      const Consumer chosen = archs == kBeforeGaudi2 ? Consumer::Late : Consumer::Ordinary;
      add(name, kNumbers,
          {dest(kV, is(name.op, OpClass::PairSelect) ? 2 : 1), a(kAnyV), b(kBroadcast),
           c(kAnyV, chosen), d(kBroadcast, chosen)},
          name.op == Op::SelEq ? Switches{kMaskEqZero} : Switches{})
          .only(archs)
          .pad(padding);
    }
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
  const Types narrow = kNumbers - kF32 - kInt32s;
  const SwitchForm group =
      oneOf(Switch::SourceGroup, "source_group", inB(0), kGroups, Style::KeyWord);
  const SwitchForm stride =
      oneOf(Switch::Stride4, "element_stride", inB(1), kStrides, Style::KeyWord);
  add({Op::Pack, "pack", 45}, narrow, {dest(kV), a(kAnyV)}, {group, stride}).ready(Stage4);
  add({Op::Unpack, "unpack", 46}, narrow, {dest(kV), a(kAnyV)},
      {group, stride, oneOf(Switch::GroupHalf, "group_half", inB(2), kHalves, Style::KeyWord),
       newer(with(oneOf(Switch::LaneSel, "unpack_lane", inB(3), kUnpackLanes, Style::KeyWord),
                  &SwitchForm::types, kIntegers))})
      .ready(Stage4);
  add({Op::GetLutEntry, "get_lut_entry_and_interval_start", 47}, kWideFloats,
      {dest(kV, 2), a(kAnyV), number(inB(0, 5))},
      {with(oneOf(Switch::LutVariant, "funcid", inB(5, 3), kLutVariants), &SwitchForm::bare,
            Bare::Last),
       newer(partOf(flag(Switch::Variant, "opt", sw(0), kBf16), 0)),
       newer(partOf(flag(Switch::Variant, "exp0", sw(1), kBf16 | kF16), 1))});
  add({Op::FormFpNum, "form_fp_num", 48}, kFloats,
      {dest(kV), a(kBroadcast), b(kAnyV), c(kAnyV, Consumer::Late)},
      {flag(Switch::ExpAddBias, "exp_add_bias", {Field::D, 0, 1}),
       flag(Switch::ForceSign0, "force_sign0", {Field::D, 1, 1}),
       flag(Switch::ForceSign1, "force_sign1", {Field::D, 2, 1}),
       flag(Switch::ExpIsNum, "exp_is_num", {Field::D, 3, 1}),
       flag(Switch::SignLsb, "sign_lsb", {Field::D, 4, 1}),
       newer(with(field(Switch::Variant, "special_func", {Field::D, 5, 3}, Style::KeyNonzero),
                  &SwitchForm::limit, 5))});
  add({Op::Msac, "msac", 51}, kInt16s | kInt8s,
      {dest(kV), a(kAnyV), b(kBroadcast), c(kAnyV, Consumer::Ordinary),
       d(kBroadcast, Consumer::Late)},
      {flag(Switch::RoundHalfUp, "rhu", sw(1)),
       oneOf(Switch::NormalizeC, "normsel", sw(2), kNormalize)})
      .only(having(Feature::ByteProducts))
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
  Switches all;
  for (const std::string_view key :
       {"sdg0", "sdg1", "sdg2", "sdg3", "weg0", "weg1", "weg2", "weg3"}) {
    const bool isSource = key[0] == 's';
    const auto shift = static_cast<uint8_t>(2 * (key[3] - '0'));
    all.push_back(partOf(field(isSource ? Switch::Sources : Switch::WriteEnables, key,
                               {isSource ? Field::B : Field::C, shift, 2}, Style::KeyDecimal),
                         shift));
  }
  // The low switches tell the kinds apart, where there are several.
  const auto dualGroups = [&](Op op, uint8_t kind, std::string_view keyword, Archs archs,
                              const Operands& operands, const Switches& switches) {
    for (const auto& [group, width] : {std::pair{kGoya, 0}, {kGaudi, 1}, {kSinceGaudi2, 2}})
      if (!(archs & group).empty())
        add({op, "mov_dg", 49}, kUntyped, operands, switches)
            .only(group)
            .fix(sw(0, width), kind, true)
            .set(&Form::olderMnemonic, "mov_dual_group")
            .set(&Form::keyword, keyword)
            .ready(Stage5);
  };
  dualGroups(Op::MovDualGroup, 0, "", kEveryArch, masked, one);
  dualGroups(Op::MovDualGroupAll, 1, "all", kSinceGaudi, masked, all);
  dualGroups(Op::MovDualGroupPack, 2, "pack", kSinceGaudi2, {dest(kV), a(kAnyV)},
             {field(Switch::ByFour, "pack_type", sw(2), Style::KeyDecimal)});
  all.insert(all.begin(), field(Switch::ByFour, "unpack_type", sw(2), Style::KeyDecimal));
  dualGroups(Op::MovDualGroupUnpack, 3, "unpack", kSinceGaudi2, masked, all);
}

} // namespace tw::tpc::rows
