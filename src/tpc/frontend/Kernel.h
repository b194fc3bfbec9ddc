// A kernel as LLVM IR, between Clang and instruction selection, and the few conventions that it
// follows.
#pragma once

#include "tpc/frontend/Job.h"
#include "tpc/frontend/language/Intrinsics.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace tw::tpc::frontend {

/// Clang calls an intrinsic as this, its name, a dot and the number of arguments given.
inline constexpr llvm::StringLiteral kWrittenPrefix = "tpc.written.";
/// Later a call has this and its name, every argument, and tuples and `int5` member by member.
inline constexpr llvm::StringLiteral kIntrinsicPrefix = "tpc.";
/// With a type after it: a scalar in every lane, kept from LLVM's folding of shuffles.
inline constexpr llvm::StringLiteral kBroadcastPrefix = "tpc.broadcast.";
inline constexpr llvm::StringLiteral kPrintf = "tpc.printf", kSilentPrintf = "tpc.printf.silent";
/// An attribute of a call that stands for a volatile access.
inline constexpr llvm::StringLiteral kVolatile = "tpc.volatile";

/// Our loop pragmas travel as hints of Clang's that mean nothing here, so that Clang evaluates the
/// count and ties them to the loop, also in macros and templates.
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
inline constexpr unsigned kArgumentRegisters = 31;

struct Kernel {
  std::unique_ptr<llvm::Module> module;
  llvm::Function* entry = nullptr;
  SourceLocation location; ///< Of the entry function.
  std::vector<Parameter> parameters;
  unsigned declaredTensors = 0;
  bool prints = false; ///< The tensor after the declared ones is printf's.
};

/// Null unless it is a call in the later form.
const Intrinsic* intrinsicOf(const llvm::Value* value);
bool callsNamed(const llvm::Value* value, llvm::StringRef prefix);

/// Predicates of any lane count are vectors of 64-bit lanes in C, and a compare gives lanes of i1.
bool isPredicateVector(const llvm::Type* type);
/// Whether values of the type live in vector local memory.
bool holdsVectors(const llvm::Type* type);

/// In the user's source, even for what was inlined from our library. Unknown for null.
SourceLocation locate(const llvm::DILocation* location);
/// Its own place, or else that of a neighbour or of its function.
SourceLocation locate(const llvm::Instruction& instruction);

} // namespace tw::tpc::frontend
