#include "tpc/frontend/language/Families.h"

#include <algorithm>

namespace tw::tpc::frontend {
namespace {

using Rows = std::vector<Family>;
using Named = std::initializer_list<std::pair<std::string, Op>>;

// The ends of parameter lists.
constexpr const char* kOptional = "int switches=0, $R income={})";
constexpr const char* kRequired = "int switches, $R income)";
constexpr const char* kAccumulates = "$R accumulator, int switches=0)";
constexpr const char* kStores = "int switches=0)";

constexpr const char* kFloats = "f32 bf16";
constexpr const char* kIntegers = "i32 u32 i16 u16 i8 u8";
constexpr const char* kNumbers = "f32 bf16 i32 u32 i16 u16 i8 u8";
constexpr const char* kAll = "f32 bf16 i32 u32 i16 u16 i8 u8 i1";

/// Adds a row that has an operand list, and returns it for its rarer columns.
Family& add(Rows& rows, const std::string& head, const char* tail, const std::string& types,
            std::string_view forms, Op op, std::string_view uses = "abcd") {
  return rows.emplace_back(
      Family{head + (head.ends_with('(') ? "" : ", ") + tail, types, forms, op, uses});
}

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
  for (const auto& [name, op] :
       Named{{"add", Op::Add}, {"sub", Op::Sub}, {"min", Op::Min}, {"max", Op::Max}})
    binary("$V", name, kNumbers, op);
  binary("$W", "mul", "f32 bf16 i32 u32 i16 u16 i8:goya u8:goya", Op::Mul);
  binary("$V", "mul_round", "i32 u32", Op::Mul).implied = Switch::DoubleAndRound;
  rows.back().forms = "b";
  add(rows, "$W $T_mac($V a, $V b", kAccumulates, "f32 bf16 i16 u16 i8:goya u8:goya", "sb",
      Op::Mac);
  for (const auto& [result, form] : {std::pair{"float", "s"}, {"float128", "b"}}) {
    const std::string start = std::string(result) + " $T_";
    add(rows, start + "mul_acc32($V a, $V b", kOptional, "bf16", form, Op::Mul).implied =
        Switch::AccFp32;
    add(rows, start + "mac_acc32($V a, $V b", kAccumulates, "bf16", form, Op::Mac).implied =
        Switch::AccFp32;
  }
  add(rows, "$V $T_msac($V a, $V b, $C n1, $C n2", kRequired, "i16 u16 i8 u8", "b", Op::Msac).only =
      Arch::Goya;
  add(rows, "$V $T_abs($V a", "int switches=0, $R income=0)", "f32 bf16 i32 i16 i8", "sb", Op::Abs);
  for (const auto& [name, op] : Named{{"udiv_step", Op::UdivStep}, {"udiv_4step", Op::Udiv4Step}})
    add(rows, "$V_pair_t @$T_" + name + "($V a, uint32_t step", kOptional, "u32 u16 u8", "s", op,
        "as")
        .only = op == Op::UdivStep ? Arch::Goya : Arch::Gaudi;

  for (const auto& [name, op] : Named{{"and", Op::And}, {"or", Op::Or}, {"xor", Op::Xor}})
    binary("$V", name, kAll, op);
  unary("$V", "not", kAll, Op::Not);
  binary("$V", "shl", kNumbers, Op::Shl, "$K");
  binary("$V", "shr", kNumbers, Op::Shr, "$K");
  binary("$V", "ash", kIntegers, Op::Ash, "$C");
  unary("$D", "popcnt", kNumbers, Op::Popcnt);
  unary("$D", "find_first", kNumbers, Op::FindFirst);
  unary("$U", "brev", kFloats, Op::Brev).only = Arch::Gaudi;
  unary("$V", "brev", kIntegers, Op::Brev).only = Arch::Gaudi;
  unary("$V", "mov", kAll, Op::Mov);

  unary("$V", "nearbyint", kFloats, Op::Nearbyint);
  unary("$I", "extract_exp", kFloats, Op::ExtractExp);
  unary("$V", "fclass", kFloats, Op::Fclass).only = Arch::Gaudi;
  add(rows, "$V $T_calc_fp_special($V src1, $V src2", kRequired, kFloats, "sb", Op::CalcFpSpecial)
      .only = Arch::Gaudi;
  add(rows, "$V $T_form_fp_num($V a, $V b, $V c", kOptional, kFloats, "b", Op::FormFpNum);
  add(rows, "$V $T_form_fp_num_ie($C a, $V b, $V c", kOptional, kFloats, "b", Op::FormFpNum)
      .implied = Switch::ExpIsNum;
}

void addComparisons(Rows& rows) {
  const auto after = [](Op first, int distance) {
    return static_cast<Op>(static_cast<int>(first) + distance);
  };
  int index = 0;
  for (const std::string relation : {"eq", "neq", "less", "leq", "grt", "geq"}) {
    add(rows, "$B $T_cmp_" + relation + "($V a, $V b", kOptional, kNumbers, "sb",
        after(Op::CmpEq, index));
    for (const LaneNames& chosen : laneTypes())
      for (const LaneNames& compared : laneTypes()) {
        if (laneBytes(chosen.type) != laneBytes(compared.type))
          continue;
        const std::string value = vectorName(chosen.type);
        const auto select = [&](const std::string& result, const char* operation, Op op) {
          std::string head = result;
          head.append(" ").append(name(chosen.type)).append(operation).append(relation);
          head.append("_$T($V a, $V b, ").append(value).append(" c, ").append(value).append(" d");
          add(rows, head, kOptional, std::string(name(compared.type)), "b", op);
        };
        select(value, "_sel_", after(Op::SelEq, index));
        if (index >= 2)
          select(pairName(chosen.type, compared.type), "_sel2_", after(Op::Sel2Less, index - 2));
      }
    ++index;
  }
}

void addMovement(Rows& rows) {
  add(rows, "$V $T_shuffle($V a, $D b", kRequired, kNumbers, "b", Op::Shuffle);
  for (const auto& [name, op] : Named{{"pack", Op::Pack}, {"unpack", Op::Unpack}})
    add(rows, "$V $T_" + name + "($V a", kRequired, "bf16 i16 u16 i8 u8", "b", op);
  add(rows, "$V $T_mov_group($V a, uint32_t b", kRequired, kNumbers, "b", Op::MovGroup, "am");
  add(rows, "$V $T_mov_dual_group($V a, uint32_t b, int src_dg, int dest_dg", kRequired, kNumbers,
      "b", Op::MovDualGroup, "amxy");
  add(rows, "$V $T_mov_dual_group_all($V a, uint32_t b, int sdg0, int sdg1, int sdg2, int sdg3",
      kRequired, kNumbers, "b", Op::MovDualGroupAll, "amgggg")
      .only = Arch::Gaudi;
  add(rows, "$V $T_mov_flavor(int32_t a, int flavor", kRequired, "i1", "b", Op::Mov, "af");
  add(rows, "$V $T_mov_i1(bool a", kOptional, "i1", "b", Op::Mov);
  for (const auto& [bytes, type] : {std::pair{"4b", "u32"}, {"2b", "u16"}, {"1b", "u8"}})
    add(rows, std::string("$V @read_lane_id_") + bytes + '(', "$R income={})", type, "b", Op::Mov)
        .lowering = Lowering::LaneId;
  add(rows, "$V @read_lfsr(", kOptional, "i8", "b", Op::Mov).lowering = Lowering::ReadLfsr;
  rows.push_back({"void @write_lfsr($V src)", "i8", "b", Op::Mov, "a", Lowering::WriteLfsr});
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
      row.only = Arch::Gaudi;
  }
  add(rows, "int5 @set_indx(int value, int5 ndx, int dimmask", "int switches)", "i32", "s", Op::Mov,
      "aIk")
      .lowering = Lowering::PerDimension;
  add(rows, "int32_t @mov_irf_dim(int5 src, int8_t dim", "int switches, $R income={})", "i32", "s",
      Op::MovIrfDim, "ak")
      .lowering = Lowering::PerDimension;
  add(rows, "int5 @prmt_indx(int5 ndx, int prmt_type", "int switches, $R income={})", "i32", "s",
      Op::PrmtIndx);
}

void addMemory(Rows& rows) {
  add(rows, "$V $T_ld_l(uint32_t addr", kOptional, kAll, "s", Op::LdL);
  add(rows, "void $T_st_l(uint32_t addr, $V value", kStores, kAll, "s", Op::StL, "ac");
  add(rows, "__global void * @gen_addr(int5 inx, int8_t tensor", kOptional, "i32", "s", Op::GenAddr,
      "at");
  add(rows, "$V $T_ld_g(__global void * addr", kOptional, kAll, "s", Op::LdG);
  add(rows, "$V $T_ld_g(__global void * addr", kOptional, kNumbers, "v", Op::LdG);
  add(rows, "void $T_st_g(__global void * addr, $V value", kStores, kAll, "s", Op::StG, "ac");
  add(rows, "void @prefetch(__global void * a", kStores, "i32:gaudi", "s", Op::Prefetch);
  for (const auto& [name, op] : Named{{"aso", Op::Aso},
                                      {"cache_flush", Op::CacheFlush},
                                      {"cache_invalidate", Op::CacheInvalidate}})
    add(rows, "void @" + name + '(', kStores, "i32", "s", op);

  int part = 0;
  for (const std::string half : {"", "_low", "_high"}) {
    const auto of = [&](Op whole) { return static_cast<Op>(static_cast<int>(whole) + part); };
    const std::string store = "void $T_st_tnsr" + half;
    add(rows, "$V $T_ld_l_v" + half + "(uint32_t addr", kOptional, kAll, "b", of(Op::LdLV))
        .onlyGaudiMasks = part == 0;
    add(rows, "void $T_st_l_v" + half + "(uint32_t addr, $V value", kStores, kAll, "v",
        of(Op::StLV), "ac");
    add(rows, "$V $T_ld_tnsr" + half + "(int5 ndx, int8_t tensor", kOptional, kAll, "b",
        of(Op::LdTnsr), "at")
        .onlyGaudiMasks = true;
    add(rows, store + "(int5 ndx, int8_t tensor, $V value", kStores, kAll, "v", of(Op::StTnsr),
        "atc");
    add(rows, store + "_rmw(int5 ndx, int8_t tensor, $V value, int rmw", kStores, kNumbers, "v",
        of(Op::StTnsr), "atcd")
        .only = Arch::Gaudi;
    ++part;
  }
  const std::string at = "(int5 ndx, int8_t tensor, ", window = "int8_t size, int8_t offset";
  add(rows, "$V $T_ld_tnsr_partial" + at + window, kOptional, kAll, "b", Op::LdTnsr, "atno").only =
      Arch::Gaudi;
  add(rows, "void $T_st_tnsr_partial" + at + "$V value, " + window, kStores, kAll, "v", Op::StTnsr,
      "atcno")
      .only = Arch::Gaudi;
  add(rows, "void $T_st_tnsr_partial_rmw" + at + "$V value, int rmw, " + window, kStores, kNumbers,
      "v", Op::StTnsr, "atcdno")
      .only = Arch::Gaudi;
}

void addTables(Rows& rows) {
  add(rows, "$U_$V_pair_t $T_get_lut_entry_and_interval_start($V src, int8_t shift", kOptional,
      kFloats, "b", Op::GetLutEntry, "am");
  const auto lookup = [&](const std::string& head, const char* types, Op op) -> Family& {
    return add(rows, head + " a, int fid", kRequired, types, "v", op, "am");
  };
  lookup("$V $T_lookup($X", "f32 i32 u32 i16 u16 i8", Op::Lookup);
  lookup("$V $T_lookup(uint64", "bf16", Op::Lookup);
  lookup("$V $T_lookup_c0($X", "f32 i32 u32 i16 u16 i8", Op::LookupC0).only = Arch::Goya;
  lookup("$P $T_lookup_c1c2($X", "f32 i16 u16 i8", Op::LookupC1C2).only = Arch::Goya;
  lookup("$V $T_lookup_1c($X", "f32 bf16 i32 u32 i16 u16", Op::LookupC0).only = Arch::Gaudi;
  lookup("$P $T_lookup_2c($X", "f32 bf16 i32 u32 i16 u16", Op::LookupC1C2).only = Arch::Gaudi;
}

void addConfiguration(Rows& rows) {
  const auto word = [&](const std::string& name, const std::string& type, const std::string& place,
                        const std::string& value, Lowering lowering) {
    const std::string_view uses =
        std::string_view("tkc").substr(0, std::ranges::count(place, ' ') / 2 + !place.empty());
    const std::string_view storing = std::array{"c", "tc", "tkc"}[uses.size()];
    rows.push_back({"$V get_" + name + '(' + place + ')', type, "-", Op::LdL, uses, lowering});
    rows.push_back(
        {"void set_" + name + '(' + place + (place.empty() ? "$V " : ", $V ") + value + ')', type,
         "-", Op::StL, storing, lowering});
  };
  word("dim_size", "u32", "int32_t a, uint32_t dim", "value", Lowering::DimSize);
  word("dim_stride", "u32", "int32_t a, uint32_t dim", "value", Lowering::DimStride);
  for (const LaneNames& lane : laneTypes())
    word("pad_value_" + std::string(lane.type == Type::BF16 ? lane.scalar : lane.stem),
         std::string(name(lane.type)), "int32_t a", "value", Lowering::Padding);
  word("semaphore_value", "i32", "", "val", Lowering::Semaphore);
  word("csr_value", "i32", "", "val", Lowering::RoundingMode);
  word("convert_csr_value", "i32", "", "val", Lowering::RoundingMode);
}

void addConversions(Rows& rows) {
  // Here the row's type is the result's.
  const auto from = [&](const std::string& source, Type type, const char* scalars,
                        const char* vectors, const char* narrower) {
    const std::string head = "$V convert_" + source + "_to_$T(", vector = vectorName(type);
    add(rows, head + std::string(namesOf(type).scalar) + " src", kOptional, scalars, "s",
        Op::Convert);
    add(rows, head + vector + " src", kOptional, vectors, "b", Op::Convert);
    add(rows, head + vector + " src, int lane", kRequired, narrower, "b", Op::Convert, "al").mask =
        type == Type::F32 ? "$B" : predicateName(type);
  };
  from("f32", Type::F32, "bf16 i32 i16 i8", "i32", "i16 i8");
  from("bf16", Type::BF16, "f32 i16", "i16", "");
  from("i32", Type::I32, "f32 bf16 u32 u8:goya", "f32 u32", "bf16 u8:goya");
  from("i16", Type::I16, "f32 bf16 i32 u32 u16 u8", "f32 bf16 i32 u32 u16", "i8 u8");
  from("u16", Type::U16, "bf16", "bf16", "");
  from("i8", Type::I8, "f32 i32 u32 i16 u16 u8", "f32 i32 u32 i16 u16 u8", "");
  from("i8", Type::U8, "bf16", "", ""); // Despite its name, the vendor's takes an unsigned byte.
  add(rows, "$V convert_f32_to_$T_single(float64 src", kRequired, "bf16", "b", Op::Convert);
  for (const char* head :
       {"$V @v_convert_f32_to_$T_all_b(float128 src", "float128 @v_convert_$T_to_f32_all_b($V src"})
    add(rows, head, kOptional, "bf16", "v", Op::Convert).implied = Switch::AllLanes;
  add(rows, "float128 @v_convert_$T_to_f32_all_vb($V src",
      "int switches, $R income, bool128 predicate, bool polarity=0)", "bf16", "-", Op::Convert)
      .implied = Switch::AllLanes;

  struct Shifting {
    const char *source, *targets;
    Type type;
    Op op;
  };
  for (const auto& [source, targets, type, op] :
       {Shifting{"int32", "i16 i8", Type::I32, Op::ConvertInt32},
        {"uint32", "u16 u8", Type::U32, Op::ConvertUint32},
        {"int16", "i8", Type::I16, Op::ConvertInt16},
        {"uint16", "u8", Type::U16, Op::ConvertUint16}}) {
    const std::string head = std::string("$V convert_") + source + "_to_$T(";
    add(rows, head + std::string(namesOf(type).scalar) + " value, int32_t shift", kOptional,
        targets, "s", op);
    add(rows, head + vectorName(type) + " value, char256 shift, int lane", kRequired, targets, "b",
        op, "abl")
        .mask = predicateName(type);
  }
}

void addTupleConversions(Rows& rows) {
  for (const LaneNames& from : laneTypes())
    for (const LaneNames& to : laneTypes())
      for (const unsigned lanes : {64, 128, 256}) {
        const unsigned sources = lanes * laneBytes(from.type) / kVectorBytes;
        const unsigned results = lanes * laneBytes(to.type) / kVectorBytes;
        if (from.type == to.type || sources == 0 || results == 0)
          continue;
        const std::string source = vectorName(from.type, sources);
        const std::string result = vectorName(to.type, results);
        std::string signature = result;
        signature.append(" convert_").append(source).append("_to_").append(result);
        signature.append("(").append(source).append(" a, int options)");
        rows.push_back({signature, std::string(name(from.type)), "-", Op::Convert, "aS",
                        Lowering::ConvertTuple});
      }
  for (const auto& [head, op] : Named{
           {"short128 int_convert_int128_to_short128(int128 a, short128", Op::ConvertInt32},
           {"char256 int_convert_int256_to_char256(int256 a, char256", Op::ConvertInt32},
           {"char256 int_convert_short256_to_char256(int256 a, short256", Op::ConvertInt32},
           {"ushort128 uint_convert_uint128_to_ushort128(uint128 a, ushort128", Op::ConvertUint32},
           {"uchar256 uint_convert_uint256_to_uchar256(uint256 a, uchar256", Op::ConvertUint32},
           {"uchar256 uint_convert_ushort256_to_uchar256(ushort256 a, uchar256",
            Op::ConvertUint16}})
    rows.push_back({head + " shift, int options)", "i32", "-", op, "abS", Lowering::ShiftTuple});
}

} // namespace

std::vector<Family> families() {
  Rows rows;
  for (const auto addRows : {addArithmetic, addComparisons, addConversions, addTupleConversions,
                             addMovement, addIndices, addMemory, addTables, addConfiguration})
    addRows(rows);
  return rows;
}

} // namespace tw::tpc::frontend
