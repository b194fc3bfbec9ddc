// The table of intrinsics. It declares them to Clang, fills in their default arguments, selects
// their instructions and writes tpc-intrinsics.h.
#pragma once

#include "tpc/frontend/language/Types.h"

#include <optional>

namespace tw::tpc::frontend {

/// Where an argument goes. The values are the letters by which the table gives them.
enum class Use : char {
  A = 'a',
  B = 'b',
  C = 'c',
  D = 'd',
  E = 'e',
  Function = 'F', ///< Of a lookup: a constant, unless the table is the user's.
  Tensor = 't',
  Size = 'n', ///< Of a partial access.
  Offset = 'o',
  Dimension = 'k', ///< One dimension, or a mask of them.
  Tied = 'I',      ///< The destination's earlier value, which the vendor's headers call `income`.
  Predicate = 'P',
  Polarity = 'N',
  // The rest must be constants.
  Switches = 'S',
  Immediate = 'm', ///< Operand b.
  Lane = 'l',
  Counter = 'q', ///< The number of a squeeze counter.
  Flavor = 'f',
  Step = 's',
  FromGroup = 'x',
  ToGroup = 'y',
  GroupSource = 'g', ///< One of four in a row.
};

constexpr bool mustBeConstant(Use use) {
  return std::string_view("Smlqfsxyg").find(static_cast<char>(use)) != std::string_view::npos;
}

/// How an intrinsic becomes instructions.
enum class Lowering : uint8_t {
  Instruction,  ///< Its `op`, or what stands in for it.
  PerDimension, ///< The scalar `op` on each dimension that the mask names.
  Advance,      ///< It takes the address of a global pointer, and moves the pointer on.
  Retype,
  ConvertTuple,
  ShiftTuple,
  SpaceOffset,
  SpaceSize,
  LaneId,
  ReadLfsr,
  WriteLfsr,
  SetCounter,
  LongIndex,
  // A word of the configuration space, which `op` loads or stores.
  DimSize,
  DimStride,
  Padding,
  PrefetchStride,
  UserTable,
  Semaphore,
  RoundingMode,
  ConversionRounding,
};

constexpr bool isConfiguration(Lowering lowering) { return lowering >= Lowering::DimSize; }

struct Setting {
  Switch which;
  uint8_t value = 1;
};

/// Begins the name of an intrinsic that only the compiler calls.
inline constexpr std::string_view kOwnPrefix = "__tw_";

struct Intrinsic {
  struct Parameter {
    const CType* type;
    std::string name;
    Use use;
    std::string fallback; ///< "0", "1", "{}" for undefined, or empty if it must be given.
    unsigned position;    ///< Of its first member, when all arguments are listed member by member.
  };

  std::string name;
  std::string declaration;
  const CType* result;
  std::vector<Parameter> parameters;
  Op op;
  Type type; ///< Of the operation.
  Lowering lowering;
  std::vector<Setting> implied; ///< The switches that its name stands for.
  Archs archs;

  bool existsOn(Arch arch) const { return archs.has(arch); }
  const Parameter* find(Use use) const;
  unsigned requiredArguments() const;
};

std::span<const Intrinsic> intrinsics();
/// Of any generation; null if there is none.
const Intrinsic* findIntrinsic(std::string_view name);

} // namespace tw::tpc::frontend
