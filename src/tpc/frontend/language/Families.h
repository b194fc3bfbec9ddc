// The rows from which Intrinsics.cpp makes the table. A row stands for an operation on several
// types and in up to three forms.
#pragma once

#include "tpc/frontend/language/Intrinsics.h"

namespace tw::tpc::frontend {

/// The letters of `Family::forms`.
inline constexpr char kScalarForm = 's'; ///< `s_NAME`, on scalars.
inline constexpr char kVectorForm = 'v'; ///< `v_NAME`, under a scalar predicate.
inline constexpr char kBothMasks = 'b';  ///< `v_NAME_b` and `v_NAME_vb`.
inline constexpr char kPlainForm = '-';  ///< `NAME`, with no predicate unless it lists one.

struct Family {
  /// The result, the name and the parameters up to the predicate. A name that begins with `@`
  /// takes no prefix. These stand for something that depends on the type and the form:
  ///
  ///   $T  its name, "f32"         $V  a value of it            $R  the result
  ///   $I  the signed integer      $U  the unsigned integer     $B  a predicate
  ///   $C  signed bytes            $D  unsigned bytes           $P  a pair
  ///   $W  a product               $K  a shift count            $X  a table index
  std::string signature;
  /// Their names, each perhaps followed by ":goya" or ":gaudi". "i1" is the predicate.
  std::string types;
  std::string_view forms;
  Op op = Op::Nop;
  /// A `Use` for each parameter before `switches`, `income` or `accumulator`.
  std::string_view uses = "abcd";
  Lowering lowering = Lowering::Instruction;
  std::optional<Switch> implied;
  std::optional<Arch> only;
  bool onlyGaudiMasks = false; ///< The `_vb` form is Gaudi's alone.
  std::string mask = "$B";     ///< The type of that form's predicate.
};

std::vector<Family> families();

} // namespace tw::tpc::frontend
