#include "tpc/frontend/language/Families.h"

#include <algorithm>

namespace tw::tpc::frontend {
namespace {

void addArithmetic(Rows& rows) {
  const auto unary = [&](const std::string& result, const std::string& name, const char* types,
                         Op op) -> Family& {
    return add(rows, result + " $T_" + name + "($V a", kOptional, types, "sb", op);
  };
  const auto binary = [&](const std::string& result, const std::string& name, const char* types,
                          Op op, const std::string& second = "$V") -> Family& {
    return add(rows, result + " $T_" + name + "($V a, " + second + " b", kOptional, types, "sb",
               op);
  };
  for (const auto& [name, op] : Named{{"add", Op::Add}, {"sub", Op::Sub}}) {
    binary("$V", name, kWideNumbers, op);
    add(rows, "$F $T_" + name + "($F a, $V b", kOptional, "f8 h8", "sb", op);
    add(rows, "$P $T_" + name + "_x2($P a, $V b, $V c", kOptional, "f32", "b", op, "abd")
        .implies(Switch::X2)
        .masked("bool128")
        .needs(Feature::MultiplyAdd);
  }
  binary("$V", "min", kNumbers, Op::Min);
  binary("$V", "max", kNumbers, Op::Max);
  add(rows, "$V $T_abs($V a", "int switches=0, $R income=0)", "f32 bf16 f16 f8 h8 i32 i16 i8", "sb",
      Op::Abs);
  for (const auto& [name, op] : Named{{"udiv_step", Op::UdivStep}, {"udiv_4step", Op::Udiv4Step}})
    add(rows, "$V_pair_t @$T_" + name + "($V a, uint32_t step", kOptional, "u32 u16 u8", "s", op,
        "as")
        .needs(op == Op::UdivStep ? Feature::DivideStep : Feature::DivideFourSteps);
  add(rows, "$V @$T_udiv($V a, $V b", kRequired, "u32 u16 u8", "s", Op::Udiv)
      .needs(Feature::Divide);
  add(rows, "$V_pair_t @$T_udiv_both($V a, $V b", kRequired, "u32 u16 u8", "s", Op::Udiv)
      .implies(Switch::Division, DivideMode::Both)
      .needs(Feature::Divide);

  for (const auto& [name, op] : Named{{"and", Op::And}, {"or", Op::Or}, {"xor", Op::Xor}})
    binary("$V", name, kAll, op);
  unary("$V", "not", kAll, Op::Not);
  binary("$V", "shl", kNumbers, Op::Shl, "$K");
  binary("$V", "shr", kNumbers, Op::Shr, "$K");
  binary("$V", "ash", kIntegers, Op::Ash, "$C");
  add(rows, "$V $T_ash_rhaz($P a, $C b", kOptional, "i32 u32", "b", Op::Ash)
      .implies(Switch::RoundAway)
      .needs(Feature::MultiplyAdd);
  unary("$D", "popcnt", kNumbers, Op::Popcnt);
  unary("$D", "find_first", kNumbers, Op::FindFirst);
  add(rows, "$I $T_brev($V a", kOptional, "f16 f8 h8", "s", Op::Brev);
  unary("$U", "brev", kFloats, Op::Brev).needs(Feature::FloatClasses);
  unary("$V", "brev", kIntegers, Op::Brev).needs(Feature::FloatClasses);
  unary("$V", "mov", kAll, Op::Mov);

  unary("$V", "nearbyint", kFloats, Op::Nearbyint);
  add(rows, "$V_$I_pair_t $T_nearbyint_cnvrt($V a", kOptional, kFloats, "b", Op::Nearbyint)
      .implies(Switch::AlsoConverts)
      .needs(Feature::EveryConversion);
  unary("$I", "extract_exp", kFloats, Op::ExtractExp);
  unary("$V", "fclass", kFloats, Op::Fclass).needs(Feature::FloatClasses);
  add(rows, "$V $T_fclass_limit($V a, $V b, $V c", kOptional, kFloats, "b", Op::FclassLimit, "abd")
      .needs(Feature::MultiplyAdd);
  add(rows, "$V $T_calc_fp_special($V src1, $V src2", kRequired, kWideFloats, "sb",
      Op::CalcFpSpecial)
      .needs(Feature::FloatClasses);
  add(rows, "$V $T_form_fp_num($V a, $V b, $V c", kOptional, kFloats, "b", Op::FormFpNum);
  add(rows, "$V $T_form_fp_num_ie($C a, $V b, $V c", kOptional, kFloats, "b", Op::FormFpNum)
      .implies(Switch::ExpIsNum);
}

void addProducts(Rows& rows) {
  // Every width of a sum has a MAC and, on vectors, a MADD.
  const auto sums = [&](const std::string& result, const std::string& suffix, const char* types,
                        Archs archs, const std::vector<Setting>& implied) {
    const auto finish = [&](Family& row, Archs only) -> Family& {
      row.implied = implied;
      row.archs = archs & only;
      return row;
    };
    const auto row = [&](const std::string& name, const std::string& more, Op op,
                         std::string_view uses) -> Family& {
      return finish(add(rows, result + " $T_" + name + suffix + "($V a, $V b" + more,
                        op == Op::Mac ? kAccumulates : kOptional, types, "b", op, uses),
                    having(Feature::MultiplyAdd));
    };
    finish(
        add(rows, result + " $T_mac" + suffix + "($V a, $V b", kAccumulates, types, "sb", Op::Mac),
        kEveryArch);
    row("madd", ", $R c", Op::Madd, "abc");
    if (!std::string_view(types).ends_with('8') || std::string_view(types).ends_with("h8"))
      return;
    row("mac_x2", ", $V c, $V d", Op::Mac, "abcd").implies(Switch::X2);
    row("mac_zp", ", $V zp", Op::Mac, "abe");
    row("mac_x2_zp", ", $V c, $V d, $V zp", Op::Mac, "abcde").implies(Switch::X2);
    row("madd_zp", ", $R c, $V zp", Op::Madd, "abce");
  };
  const Archs newer = having(Feature::MultiplyAdd);
  sums("$W", "", "f32 bf16 f16 i16 u16", kEveryArch, {});
  sums("$W", "", "i8 u8", having(Feature::ByteProducts), {});
  sums("$F", "_acc32", "bf16 f16 f8 h8", kEveryArch, {{Switch::AccFp32}});
  sums("$S", "_acc32", "u16", newer, {{Switch::AccI32}});
  sums("$S", "_acc32", "u8", newer, {{Switch::AccI32}});
  sums("$H", "_acc16", "i8 u8", newer, {{Switch::AccI16}});

  const auto mul = [&](const std::string& head, const char* types,
                       std::string_view forms = "sb") -> Family& {
    return add(rows, head + "($V a, $V b", kOptional, types, forms, Op::Mul);
  };
  mul("$W $T_mul", "f32 bf16 f16 i32 u32 i16 u16");
  mul("$W $T_mul", "i8 u8").needs(Feature::ByteProducts);
  mul("$V $T_mul_round", "i32 u32", "b").implies(Switch::DoubleAndRound);
  mul("$F $T_mul_acc32", "bf16 f16 f8 h8").implies(Switch::AccFp32);
  add(rows, "$V $T_msac($V a, $V b, $C n1, $C n2", kRequired, "i16 u16 i8 u8", "b", Op::Msac)
      .needs(Feature::ByteProducts);

  for (const auto& [head, op] : Named{{"mul_x2($P a, $V b, $V c", Op::Mul},
                                      {"mul_x2_svv(float a, $V b, $V c", Op::Mul},
                                      {"mac_x2($P a, $V b, $V c", Op::Mac},
                                      {"mac_x2_svv(float a, $V b, $V c", Op::Mac},
                                      {"madd_x2($P a, $V b, $P c, $V d", Op::Madd},
                                      {"madd_x2_svvv(float a, $V b, $P c, $V d", Op::Madd},
                                      {"madd_x2_vvsv($P a, $V b, float c, $V d", Op::Madd}})
    add(rows, "$P $T_" + head, op == Op::Mac ? kAccumulates : kOptional, "f32", "b", op,
        op == Op::Madd ? "abcd" : "abd")
        .implies(Switch::X2)
        .masked("bool128")
        .needs(Feature::MultiplyAdd);
}

void addComparisons(Rows& rows) {
  for (const Relation& ops : kRelations) {
    const std::string relation = ops.name;
    add(rows, "$B $T_cmp_" + relation + "($V a, $V b", kOptional, kNumbers, "sb", ops.compare);
    add(rows, "bool @i_i32_cmp_" + relation + "(int5 a, int5 b, int dimmask", "bool income)", "i32",
        "s", ops.compare, "abk")
        .needs(Feature::GlobalAddressing)
        .lowering = Lowering::PerDimension;
    for (const LaneNames& chosen : laneTypes())
      for (const LaneNames& compared : laneTypes()) {
        if (laneBytes(chosen.type) != laneBytes(compared.type))
          continue;
        const std::string value = vectorName(chosen.type);
        const auto select = [&](const std::string& result, const char* operation, Op op) {
          std::string head = result;
          head.append(" ").append(chosen.tag).append(operation).append(relation);
          head.append("_$T($V a, $V b, ").append(value).append(" c, ").append(value).append(" d");
          add(rows, head, kOptional, std::string(compared.tag), "b", op);
        };
        select(value, "_sel_", ops.select);
        if (ops.pairSelect != Op::Nop)
          select(pairName(chosen.type, compared.type), "_sel2_", ops.pairSelect);
      }
  }
}

void addMovement(Rows& rows) {
  add(rows, "$V $T_shuffle($V a, $D b", kRequired, kNumbers, "b", Op::Shuffle);
  for (const auto& [name, op] : Named{{"pack", Op::Pack}, {"unpack", Op::Unpack}})
    add(rows, "$V $T_" + name + "($V a", kRequired, "bf16 f16 f8 h8 i16 u16 i8 u8", "b", op);
  add(rows, "$V $T_mov_group($V a, uint32_t b", kRequired, kNumbers, "b", Op::MovGroup, "am");
  add(rows, "$V $T_mov_dual_group($V a, uint32_t b, int src_dg, int dest_dg", kRequired, kNumbers,
      "b", Op::MovDualGroup, "amxy");
  add(rows, "$V $T_mov_dual_group_all($V a, uint32_t b, int sdg0, int sdg1, int sdg2, int sdg3",
      kRequired, kNumbers, "b", Op::MovDualGroupAll, "amgggg")
      .needs(Feature::AllDualGroups);
  add(rows, "$V $T_mov_dual_group_unpack($V a, uint32_t b, int sdg0, int sdg1, int sdg2, int sdg3",
      kRequired, kNumbers, "b", Op::MovDualGroupUnpack, "amgggg")
      .needs(Feature::WideMoves);
  add(rows, "$V $T_mov_dual_group_pack($V a", kRequired, kNumbers, "b", Op::MovDualGroupPack)
      .needs(Feature::WideMoves);
  add(rows, "$P $T_mov_x2($P a", kOptional, kNumbers, "b", Op::Mov).needs(Feature::WideMoves);
  add(rows, "$V $T_mov_u32(uint64 a", kOptional, "i1", "b", Op::Mov).needs(Feature::WideMoves);
  add(rows, "$V $T_mov_i1(bool256 a", kOptional, "u32", "b", Op::Mov)
      .masked("bool256")
      .needs(Feature::WideMoves);
  add(rows, "$V $T_mov_flavor(int32_t a, int flavor", kRequired, "i1", "b", Op::Mov, "af");
  add(rows, "$V $T_mov_i1(bool a", kOptional, "i1", "b", Op::Mov);
  for (const auto& [bytes, type] : {std::pair{"4b", "u32"}, {"2b", "u16"}, {"1b", "u8"}})
    add(rows, std::string("$V @read_lane_id_") + bytes + '(', "$R income={})", type, "b", Op::Mov)
        .lowering = Lowering::LaneId;
  add(rows, "$V @read_lfsr(", kOptional, "i8", "b", Op::Mov).lowering = Lowering::ReadLfsr;
  rows.push_back({"void @write_lfsr($V src)", "i8", "b", Op::Mov, "a", Lowering::WriteLfsr});
  add(rows, "$V read_lfsr(", kOptional, "i32", "s", Op::Mov).needs(Feature::WideMoves).lowering =
      Lowering::ReadLfsr;
  rows.emplace_back("void @write_lfsr_s($V src)", "i32", "s", Op::Mov, "a", Lowering::WriteLfsr)
      .needs(Feature::WideMoves);
  for (const char* signature : {"bool64 to_bool64(bool256 a)", "bool128 to_bool128(bool256 a)",
                                "bool256 from_bool64(bool64 a)", "bool256 from_bool128(bool128 a)"})
    rows.push_back({signature, "i1", "-", Op::Mov, "a", Lowering::Retype});
}

void addIndices(Rows& rows) {
  rows.push_back({"int5 get_index_space_offset()", "i32", "-", Op::Mov, "", Lowering::SpaceOffset});
  rows.push_back({"int5 get_index_space_size()", "i32", "-", Op::Mov, "", Lowering::SpaceSize});
  for (const auto& [name, op] : Named{{"add", Op::Add},
                                      {"sub", Op::Sub},
                                      {"mul", Op::Mul},
                                      {"min", Op::Min},
                                      {"max", Op::Max},
                                      {"and", Op::And},
                                      {"or", Op::Or},
                                      {"xor", Op::Xor},
                                      {"shl", Op::Shl},
                                      {"shr", Op::Shr},
                                      {"abs", Op::Abs},
                                      {"not", Op::Not},
                                      {"mov", Op::Mov}}) {
    const bool isUnary = op == Op::Abs || op == Op::Not || op == Op::Mov;
    Family& row =
        add(rows, "int5 @i_i32_" + name + (isUnary ? "(int5 a" : "(int5 a, int5 b"),
            "int dimmask, int switches, int5 income)", "i32", "s", op, isUnary ? "ak" : "abk");
    row.lowering = Lowering::PerDimension;
    if (op == Op::Shl || op == Op::Shr)
      row.needs(Feature::IndexShifts);
  }
  add(rows, "int5 @set_indx(int value, int5 ndx, int dimmask", "int switches)", "i32", "s", Op::Mov,
      "aIk")
      .lowering = Lowering::PerDimension;
  add(rows, "int32_t @mov_irf_dim(int5 src, int8_t dim", "int switches, $R income={})", "i32", "s",
      Op::MovIrfDim, "ak")
      .lowering = Lowering::PerDimension;
  add(rows, "int32_t_pair_t @long_irf_dim(int5 src, int8_t dim", "int switches, $R income={})",
      "i32", "s", Op::MovIrfDim, "ak")
      .needs(Feature::GlobalAddressing)
      .lowering = Lowering::LongIndex;
  add(rows, "int5 @prmt_indx(int5 ndx, int prmt_type", "int switches, $R income={})", "i32", "s",
      Op::PrmtIndx);
}

} // namespace

Family& add(Rows& rows, const std::string& head, const char* tail, const std::string& types,
            std::string_view forms, Op op, std::string_view uses) {
  return rows.emplace_back(
      Family{head + (head.ends_with('(') ? "" : ", ") + tail, types, forms, op, std::string(uses)});
}

Rows families() {
  Rows rows;
  for (const auto addRows : {addArithmetic, addProducts, addComparisons, addConversions,
                             addMovement, addIndices, addMemory})
    addRows(rows);
  return rows;
}

} // namespace tw::tpc::frontend
