// The rows from which Intrinsics.cpp makes the table. A row stands for an operation on several
// types and in up to three forms.
#pragma once

#include "tpc/frontend/language/Intrinsics.h"

namespace tw::tpc::frontend {

/// The letters of `Family::forms`.
inline constexpr char kScalarForm = 's'; ///< `s_NAME`, on scalars.
inline constexpr char kVectorForm = 'v'; ///< `v_NAME`, under a scalar predicate.
inline constexpr char kBothMasks = 'b';  ///< `v_NAME_b` and `v_NAME_vb`.
inline constexpr char kScalarMask = 'p'; ///< `v_NAME_b` alone.
inline constexpr char kVectorMask = 'm'; ///< `v_NAME_vb` alone.
inline constexpr char kPlainForm = '-';  ///< `NAME`, with no predicate unless it lists one.

struct Family {
  /// The result, the name and the parameters up to the predicate. A name that begins with `@`
  /// takes no prefix. These stand for something that depends on the type and the form:
  ///
  ///   $T  its name, "f32"         $V  a value of it            $R  the result
  ///   $I  the signed integer      $U  the unsigned integer     $B  a predicate
  ///   $C  signed bytes            $D  unsigned bytes           $P  a pair
  ///   $W  a product               $K  a shift count            $X  a table index
  ///   $F  a float32 for each lane $S  an int32 for each lane   $H  a 16-bit sum for each lane
  std::string signature;
  /// Their names. "i1" is the predicate.
  std::string types;
  std::string_view forms;
  Op op = Op::Nop;
  /// A `Use` for each parameter before `switches`, `income` or `accumulator`.
  std::string uses = "abcd";
  Lowering lowering = Lowering::Instruction;
  std::vector<Setting> implied;
  Archs archs = kEveryArch; ///< As far as they have its types.
  std::string mask = "$B";  ///< The type of the predicate of the `_vb` form.

  Family& needs(Feature feature) {
    archs = archs & having(feature);
    return *this;
  }
  Family& masked(std::string predicate) {
    mask = std::move(predicate);
    return *this;
  }
  Family& implies(Switch which, auto value) {
    implied.push_back({which, static_cast<uint8_t>(value)});
    return *this;
  }
  Family& implies(Switch which) { return implies(which, 1); }
};

using Rows = std::vector<Family>;
using Named = std::initializer_list<std::pair<std::string, Op>>;

// The ends of parameter lists.
inline constexpr const char* kOptional = "int switches=0, $R income={})";
inline constexpr const char* kRequired = "int switches, $R income)";
inline constexpr const char* kAccumulates = "$R accumulator, int switches=0)";
inline constexpr const char* kStores = "int switches=0)";

inline constexpr const char* kWideFloats = "f32 bf16 f16";
inline constexpr const char* kFloats = "f32 bf16 f16 f8 h8";
inline constexpr const char* kIntegers = "i32 u32 i16 u16 i8 u8";
inline constexpr const char* kWideNumbers =
    "f32 bf16 f16 i32 u32 i16 u16 i8 u8"; ///< No 8-bit floats.
inline constexpr const char* kNumbers = "f32 bf16 f16 f8 h8 i32 u32 i16 u16 i8 u8";
inline constexpr const char* kAll = "f32 bf16 f16 f8 h8 i32 u32 i16 u16 i8 u8 i1";

/// Adds a row that has an operand list, and returns it for its rarer columns.
Family& add(Rows& rows, const std::string& head, const char* tail, const std::string& types,
            std::string_view forms, Op op, std::string_view uses = "abcd");

void addConversions(Rows& rows); ///< ConversionFamilies.cpp
void addMemory(Rows& rows);      ///< MemoryFamilies.cpp

Rows families();

} // namespace tw::tpc::frontend
