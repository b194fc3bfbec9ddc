// The types of TPC-C, as far as intrinsics take and return them. tpc-defs.h is written from these.
#pragma once

#include "tpc/isa/Instruction.h"

#include <span>
#include <vector>

namespace tw::tpc::frontend {

inline constexpr unsigned kVectorBytes = 256;
inline constexpr unsigned kGlobalAddressSpace = 3;

/// What goes by the type of a lane.
struct LaneNames {
  Type type;
  std::string_view spelling; ///< In C.
  std::string_view scalar;   ///< In the signature of an intrinsic.
  std::string_view stem;     ///< A vector is called by this and its number of lanes.
  std::string_view tag;      ///< In the name of an intrinsic.
};
std::span<const LaneNames> laneTypes();
const LaneNames& namesOf(Type lane);

/// The integer type of a lane's width.
constexpr Type integerOf(unsigned bytes, bool isSigned) {
  if (bytes == 1)
    return isSigned ? Type::I8 : Type::U8;
  if (bytes == 2)
    return isSigned ? Type::I16 : Type::U16;
  return isSigned ? Type::I32 : Type::U32;
}

struct CType {
  std::string name;
  Kind file = Kind::None; ///< Of its registers; none for `void`.
  Type lane = Type::None; ///< Of its first member.
  uint8_t members = 1;    ///< A tuple has two or four, and `int5` five.
  Type lastLane = Type::None;
  std::vector<std::string> aliases;
  Archs only = kEveryArch;

  bool isTuple() const { return members > 1 && file != Kind::I; }
  Archs archs() const { return having(lane) & having(lastLane) & only; }
};

/// What takes the address of any global pointer.
inline constexpr std::string_view kPointerVariable = "__global void **";

/// Each after the types of its members.
std::span<const CType> types();
/// By its name or an alias; null if there is none.
const CType* findType(std::string_view name);

/// "float64", or for two registers "float128".
std::string vectorName(Type lane, unsigned registers = 1);
std::string pairName(Type first, Type second);
std::string predicateName(Type lane);

} // namespace tw::tpc::frontend
