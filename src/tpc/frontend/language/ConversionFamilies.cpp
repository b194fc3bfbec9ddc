// The intrinsics that convert.
#include "tpc/frontend/language/Families.h"

#include "support/Text.h"

#include <algorithm>

namespace tw::tpc::frontend {
namespace {

/// Those that the generations before Gaudi2 have too.
void addOlder(Rows& rows) {
  // Here the row's type is the result's.
  const auto from = [&](const std::string& source, Type type, const char* scalars,
                        const char* vectors, const char* narrower, Archs archs = kEveryArch) {
    const size_t first = rows.size();
    const std::string head = "$V convert_" + source + "_to_$T(", vector = vectorName(type);
    add(rows, head + std::string(namesOf(type).scalar) + " src", kOptional, scalars, "s",
        Op::Convert);
    add(rows, head + vector + " src", kOptional, vectors, "b", Op::Convert);
    add(rows, head + vector + " src, int lane", kRequired, narrower, "b", Op::Convert, "al").mask =
        type == Type::F32 ? "$B" : predicateName(type);
    for (Family& row : std::span(rows).subspan(first))
      row.archs = archs;
  };
  from("f32", Type::F32, "bf16 i32 i16 i8", "i32", "i16 i8");
  from("bf16", Type::BF16, "f32 i16", "i16", "");
  from("i32", Type::I32, "f32 bf16 u32", "f32 u32", "bf16");
  from("i32", Type::I32, "u8", "", "u8", having(Feature::ByteProducts));
  from("i16", Type::I16, "f32 bf16 i32 u32 u16 u8", "f32 bf16 i32 u32 u16", "i8 u8");
  from("u16", Type::U16, "bf16", "bf16", "");
  from("i8", Type::I8, "f32 i32 u32 i16 u16 u8", "f32 i32 u32 i16 u16 u8", "");
  from("i8", Type::U8, "bf16 f16", "", ""); // Despite their names, these take an unsigned byte.
  add(rows, "$V convert_f32_to_$T_single(float64 src", kRequired, "bf16 f16", "b", Op::Convert);
  for (const char* head :
       {"$V @v_convert_f32_to_$T_all_b(float128 src", "float128 @v_convert_$T_to_f32_all_b($V src"})
    add(rows, head, kOptional, "bf16", "v", Op::Convert).implies(Switch::AllLanes);
  add(rows, "float128 @v_convert_$T_to_f32_all_vb($V src",
      "int switches, $R income, bool128 predicate, bool polarity=0)", "bf16", "-", Op::Convert)
      .implies(Switch::AllLanes);
}

void addEveryPair(Rows& rows) {
  const size_t first = rows.size();
  for (const LaneNames& from : laneTypes())
    for (const LaneNames& to : laneTypes()) {
      if (from.type == to.type)
        continue;
      const unsigned source = laneBytes(from.type), result = laneBytes(to.type);
      const std::string name = concat(" convert_", from.tag, "_to_$T"), types(to.tag);
      add(rows, concat("$V", name, '(', from.scalar, " src"), kOptional, types, "s", Op::Convert);
      const std::string head = concat("$V", name, '(', vectorName(from.type), " src");
      add(rows, result < source ? head + ", int lane" : head,
          result < source ? kRequired : kOptional, types, "b", Op::Convert, "al")
          .mask = predicateName(source > result &&
                                        (from.type != Type::F32 || !isFloat(to.type) || result != 2)
                                    ? from.type
                                    : to.type);
      if (source != result)
        add(rows,
            concat(vectorName(to.type, std::max(result / source, 1U)), name, "_all(",
                   vectorName(from.type, std::max(source / result, 1U)), " src"),
            kOptional, types, "b", Op::Convert)
            .implies(Switch::AllLanes)
            .mask = predicateName(source < result ? from.type : to.type);
    }
  for (const std::string whole : {"i32", "u32"})
    for (const unsigned count : {2, 4})
      add(rows,
          concat(vectorName(Type::F32, count), " convert_", whole, "_to_$T_x", count, '(',
                 vectorName(whole == "i32" ? Type::I32 : Type::U32, count), " src"),
          kOptional, "f32", "b", Op::Convert)
          .implies(count == 2 ? Switch::X2 : Switch::X4)
          .mask = concat("bool", 64 * count);
  add(rows, "int32_t convert_i64_to_i32(int32_t src1, int32_t src2", kOptional, "i64", "s",
      Op::Convert);
  for (Family& row : std::span(rows).subspan(first))
    row.needs(Feature::EveryConversion);
}

void addNibbles(Rows& rows) {
  for (const bool withSign : {true, false}) {
    const char *type = withSign ? "i8" : "u8", *tag = withSign ? "i4" : "u4",
               *prefix = withSign ? "" : "u";
    const Op op = withSign ? Op::ConvertInt8 : Op::ConvertUint8;
    const std::string widens = concat(" convert_", tag, "_to_$T"),
                      narrows = concat(" convert_", prefix, "int8_to_", tag);
    add(rows, concat("$V", widens, '(', prefix, "int4_t src"), kOptional, type, "s", Op::Convert);
    add(rows, concat("$V", widens, '(', prefix, "nibble512 src"), kOptional, type, "b",
        Op::Convert);
    add(rows, concat("$P", widens, "_all(", prefix, "nibble512 src"), kOptional, type, "b",
        Op::Convert)
        .implies(Switch::AllLanes);
    add(rows, concat("$V", narrows, "(int8_t value, int32_t shift"), kOptional, type, "s", op)
        .needs(Feature::SmallTypes);
    add(rows, concat(prefix, "nibble512", narrows, "_all($P value, char256 shift"), kOptional, type,
        "b", op);
  }
}

void addShifting(Rows& rows) {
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
        .needs(Feature::ByteShiftCounts)
        .mask = predicateName(type);
    const Type counts = integerOf(laneBytes(type), true);
    add(rows,
        concat("$V convert_", source, "_to_$T_single(", vectorName(type), " value, ",
               vectorName(counts), " shift, int lane"),
        kRequired, targets, "b", op, "abl")
        .needs(Feature::EveryConversion)
        .mask = predicateName(type);
    for (const LaneNames& to : laneTypes())
      if (!isFloat(to.type) && isSigned(to.type) == isSigned(type) &&
          laneBytes(to.type) < laneBytes(type))
        add(rows,
            concat("$V convert_", source, "_to_$T_all(",
                   vectorName(type, laneBytes(type) / laneBytes(to.type)), " value, $I shift"),
            kOptional, std::string(to.tag), "b", op)
            .implies(Switch::AllLanes)
            .needs(Feature::EveryConversion);
  }
}

void addTupleConversions(Rows& rows) {
  for (const LaneNames& from : laneTypes())
    for (const LaneNames& to : laneTypes())
      for (const unsigned lanes : {64, 128, 256, 512}) {
        const unsigned sources = lanes * laneBytes(from.type) / kVectorBytes;
        const unsigned results = lanes * laneBytes(to.type) / kVectorBytes;
        if (from.type == to.type || sources == 0 || results == 0 ||
            (lanes == 512 && (!kByteFloats.has(to.type) || sources != 2)))
          continue;
        const std::string source = vectorName(from.type, sources);
        const std::string result = vectorName(to.type, results);
        std::string signature = result;
        signature.append(" convert_").append(source).append("_to_").append(result);
        signature.append("(").append(source).append(" a, int options)");
        rows.push_back(
            {signature, std::string(from.tag), "-", Op::Convert, "aS", Lowering::ConvertTuple});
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

void addConversions(Rows& rows) {
  for (const auto addRows : {addOlder, addEveryPair, addNibbles, addShifting, addTupleConversions})
    addRows(rows);
}

} // namespace tw::tpc::frontend
