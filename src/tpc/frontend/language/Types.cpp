#include "tpc/frontend/language/Types.h"

#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

namespace tw::tpc::frontend {
namespace {

// Clang has no 8-bit floats, so two types of that size which nothing else uses stand for them.
constexpr std::array<LaneNames, 11> kLanes{{
    {Type::F32, "float", "float", "float", "f32"},
    {Type::BF16, "_BFloat16", "bf16", "bfloat", "bf16"},
    {Type::I32, "int", "int32_t", "int", "i32"},
    {Type::U32, "unsigned int", "uint32_t", "uint", "u32"},
    {Type::I16, "short", "int16_t", "short", "i16"},
    {Type::U16, "unsigned short", "uint16_t", "ushort", "u16"},
    {Type::I8, "char", "int8_t", "char", "i8"},
    {Type::U8, "unsigned char", "uint8_t", "uchar", "u8"},
    {Type::F16, "_Float16", "half", "half", "f16"},
    {Type::F8_143, "signed _BitInt(8)", "minifloat", "minifloat", "f8"},
    {Type::F8_152, "unsigned _BitInt(8)", "minihalf", "minihalf", "h8"},
}};

std::vector<CType> listTypes() {
  std::vector<CType> list{{"void"},
                          {"bool", Kind::SP, Type::Bool},
                          {"int", Kind::S, Type::I32},
                          {"int5", Kind::I, Type::I32, kDims},
                          {"__global void *", Kind::AD},
                          {std::string(kPointerVariable), Kind::S},
                          {"int4_t", Kind::S, Type::I4},
                          {"uint4_t", Kind::S, Type::U4},
                          {.name = "squeeze_cntr",
                           .file = Kind::S,
                           .lane = Type::I32,
                           .only = having(Feature::GlobalAddressing)}};
  for (const Type lane : {Type::U8, Type::U16, Type::U32})
    list.push_back({predicateName(lane), Kind::VP, lane});
  for (const LaneNames& lane : kLanes) {
    list.push_back({std::string(lane.scalar), Kind::S, lane.type});
    list.push_back({vectorName(lane.type), Kind::V, lane.type});
  }
  for (const LaneNames& first : kLanes) {
    for (const LaneNames& second : kLanes) {
      if (laneBytes(first.type) != laneBytes(second.type))
        continue;
      CType pair{pairName(first.type, second.type), Kind::V, first.type, 2, second.type};
      if (first.type == second.type) {
        pair.aliases = {vectorName(first.type, 2),
                        fmt::format("{0}_{0}_pair_t", vectorName(first.type))};
      }
      list.push_back(std::move(pair));
    }
    if (laneBytes(first.type) == 4)
      list.push_back({vectorName(first.type, 4), Kind::V, first.type, 4, first.type});
  }
  list.push_back({"nibble512", Kind::V, Type::I4});
  list.push_back({"unibble512", Kind::V, Type::U4});
  for (const char* name : {"uint32_t_pair_t", "uint16_t_pair_t", "uint8_t_pair_t"})
    list.push_back({name, Kind::S, Type::U32, 2, Type::U32});
  list.push_back({"int32_t_pair_t", Kind::S, Type::I32, 2, Type::I32});
  return list;
}

} // namespace

std::span<const LaneNames> laneTypes() { return kLanes; }

const LaneNames& namesOf(Type lane) { return *std::ranges::find(kLanes, lane, &LaneNames::type); }

std::span<const CType> types() {
  static const std::vector<CType> list = listTypes();
  return list;
}

const CType* findType(std::string_view name) {
  static const auto byName = [] {
    std::unordered_map<std::string_view, const CType*> map;
    for (const CType& type : types()) {
      map[type.name] = &type;
      for (const std::string& alias : type.aliases)
        map[alias] = &type;
    }
    return map;
  }();
  const auto found = byName.find(name);
  return found == byName.end() ? nullptr : found->second;
}

std::string vectorName(Type lane, unsigned registers) {
  return std::string(namesOf(lane).stem) +
         std::to_string(registers * kVectorBytes / laneBytes(lane));
}

std::string pairName(Type first, Type second) {
  return vectorName(first) + (first == second ? "" : '_' + vectorName(second)) + "_pair_t";
}

std::string predicateName(Type lane) {
  return "bool" + std::to_string(kVectorBytes / laneBytes(lane));
}

} // namespace tw::tpc::frontend
