// A function's scalar that is known only at run time: what becomes of its word before the call.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace tw::ttl::attr {

/// The word is an integer, and the function takes the nearest float32.
inline constexpr llvm::StringLiteral kFromInteger = "ttl.from_integer";
/// The float32 is rounded to bfloat16, since a 16-bit DST would cut it.
inline constexpr llvm::StringLiteral kRoundsScalar = "ttl.rounds_scalar";

} // namespace tw::ttl::attr
