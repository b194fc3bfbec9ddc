// A kernel as LLVM IR, between Clang and instruction selection, and the few conventions that it
// follows.
#pragma once

#include "tpc/frontend/Job.h"
#include "tpc/frontend/language/Intrinsics.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace tw::tpc::frontend {

/// In Clang's IR, an intrinsic's name is this prefix, the name in the source, a dot and the number
/// of arguments given.
inline constexpr llvm::StringLiteral kWrittenPrefix = "tpc.written.";
/// After `normalizeCalls`, the name is this prefix and the name in the source. The call then has
/// every argument, with tuples and `int5` passed member by member.
inline constexpr llvm::StringLiteral kIntrinsicPrefix = "tpc.";
/// This prefix and a type name a call that puts a scalar in every lane. Being a call hides the
/// broadcast from LLVM's folding of shuffles.
inline constexpr llvm::StringLiteral kBroadcastPrefix = "tpc.broadcast.";
inline constexpr llvm::StringLiteral kPrintf = "tpc.printf", kSilentPrintf = "tpc.printf.silent";
/// An attribute of a call that stands for a volatile access.
inline constexpr llvm::StringLiteral kVolatile = "tpc.volatile";
/// An attribute of a call whose second operand is a divisor; see `Facts::divides`.
inline constexpr llvm::StringLiteral kDivides = "tpc.divides";

/// Each of our loop pragmas is passed to Clang as one of its own loop hints that has no meaning on
/// this target. Clang then evaluates the count and attaches the hint to the loop, even in macros
/// and templates.
struct LoopCarrier {
  llvm::StringLiteral option, metadata;
};
inline constexpr LoopCarrier kUnrollCarrier{"pipeline_initiation_interval",
                                            "llvm.loop.pipeline.initiationinterval"},
    kPipelinedCarrier{"vectorize", "llvm.loop.vectorize.width"},
    kTakenCarrier{"distribute", "llvm.loop.distribute.enable"};

/// `int5` is a short vector, and swizzles make others. One that fills a register has 32 lanes or
/// more.
inline constexpr unsigned kMostShortLanes = 16;

/// Scalar arguments beyond these come in a tensor.

struct Kernel {
  std::unique_ptr<llvm::Module> module;
  llvm::Function* entry = nullptr;
  SourceLocation location; ///< Of the entry function.
  std::vector<Parameter> parameters;
  unsigned declaredTensors = 0;
  bool prints = false; ///< The tensor after the declared ones is printf's.
};

/// Returns the intrinsic that a normalised call names, or null for any other value.
const Intrinsic* intrinsicOf(const llvm::Value* value);
bool callsNamed(const llvm::Value* value, llvm::StringRef prefix);

/// Predicates of any lane count are vectors of 64-bit lanes in C, and a compare gives lanes of i1.
bool isPredicateVector(const llvm::Type* type);
/// Whether values of the type live in vector local memory.
bool holdsVectors(const llvm::Type* type);

/// Returns the location in the user's source, even for code that was inlined from our library. The
/// location is unknown if `location` is null.
SourceLocation locate(const llvm::DILocation* location);
/// Returns the instruction's location, or else that of a neighbour or of its function.
SourceLocation locate(const llvm::Instruction& instruction);

} // namespace tw::tpc::frontend
