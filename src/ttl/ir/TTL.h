// The ttl dialect, and the questions that several passes ask of it.
#pragma once

#include "support/Diagnostic.h"
#include "support/Program.h"
#include "ttl/ir/BufferEffect.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

namespace tw {
inline llvm::hash_code hash_value(TileShape tile) {
  return llvm::hash_combine(tile.height, tile.width);
}
} // namespace tw

#include <Enums.h.inc>
#include <TTLDialect.h.inc>

#define GET_TYPEDEF_CLASSES
#include <TTLTypes.h.inc>

#define GET_OP_CLASSES
#include <TTLOps.h.inc>

namespace tw::ttl {

/// Attributes of the module and of kernels.
namespace attr {
inline constexpr llvm::StringLiteral kName = "ttl.name";
inline constexpr llvm::StringLiteral kGrid = "ttl.grid";
inline constexpr llvm::StringLiteral kChip = "ttl.chip";
inline constexpr llvm::StringLiteral kBufferLimit = "ttl.buffer_limit";
inline constexpr llvm::StringLiteral kL1Bytes = "ttl.l1_bytes";
inline constexpr llvm::StringLiteral kOverBudget =
    "ttl.over_budget"; ///< Left by ValidateCbBudget when it fails.
/// On the ops that make the running value of a loop's sum. On their kernel, the place of one.
inline constexpr llvm::StringLiteral kSum = "ttl.sum";
/// On a kernel whose sums must stay in their own type, for lack of room.
inline constexpr llvm::StringLiteral kNarrowSums = "ttl.narrow_sums";
/// On a hidden buffer that rounds such a sum on its way from one step to the next.
inline constexpr llvm::StringLiteral kRoundsSum = "ttl.rounds_sum";
inline constexpr llvm::StringLiteral kPipeGraph = "ttl.pipe_graph";  ///< See PipeGraph.h.
inline constexpr llvm::StringLiteral kSemaphores = "ttl.semaphores"; ///< Their initial values.
/// The words at the end of scratch memory that are set before the launch.
inline constexpr llvm::StringLiteral kScratchTables = "ttl.scratch_tables";
/// On a kernel that is too long for Metalium's calls to be inlined at every place.
inline constexpr llvm::StringLiteral kOutOfLine = "ttl.out_of_line";
/// On the release at the end of a `with` whose body may have made one.
inline constexpr llvm::StringLiteral kIfHeld = "ttl.if_held";
/// "reader", "writer", "compute" or "unified". In a unified kernel, an op may state its own.
inline constexpr llvm::StringLiteral kRole = "ttl.role";
/// In a unified kernel, on an op that several kernels may have: their roles.
inline constexpr llvm::StringLiteral kRoles = "ttl.roles";
inline constexpr llvm::StringLiteral kFp32Dst = "ttl.fp32_dest_acc_en";
inline constexpr llvm::StringLiteral kFullSync = "ttl.dst_full_sync_en";
inline constexpr llvm::StringLiteral kFidelity = "ttl.math_fidelity";
inline constexpr llvm::StringLiteral kAvoidsFault = "ttl.avoids_fault"; ///< See `ComputeConfig`.
/// On the module: whether its chip has that fault.
inline constexpr llvm::StringLiteral kCancellationFault = "ttl.cancellation_fault";
/// The positions of the tensors whose accessors and addresses a kernel takes, in order.
inline constexpr llvm::StringLiteral kTensors = "ttl.tensors";
/// Of an emitted kernel: the API's headers; the lines that include those of device/ttl/; and the
/// functions through which a long kernel makes its calls.
inline constexpr llvm::StringLiteral kIncludes = "ttl.includes";
inline constexpr llvm::StringLiteral kHelpers = "ttl.helpers";
inline constexpr llvm::StringLiteral kSharedCalls = "ttl.shared_calls";
/// Of one that calls the user's C++: those headers, each a `NameLoc` at its first call, and the
/// folders to search; and how many of its compile-time arguments are the indices of buffers.
inline constexpr llvm::StringLiteral kUserHeaders = "ttl.user_headers";
inline constexpr llvm::StringLiteral kIncludePaths = "ttl.include_paths";
inline constexpr llvm::StringLiteral kBufferArguments = "ttl.buffer_arguments";
/// On a tile op: the signposts within its section that hold it, each a `NameLoc`, outermost
/// first; and the prints that follow it, each a format and whether it shows all of DST.
inline constexpr llvm::StringLiteral kSignposts = "ttl.signposts";
inline constexpr llvm::StringLiteral kDstPrints = "ttl.dst_prints";
inline constexpr llvm::StringLiteral kFloat32 = "ttl.float32"; ///< On a tile op of that type.
inline constexpr llvm::StringLiteral kZeros = "ttl.zeros";     ///< See `ttl.tile_load`.
/// On a tile op that gives integers; and on one, or on its call, whose operands are uint32.
inline constexpr llvm::StringLiteral kIntegers = "ttl.integers";
inline constexpr llvm::StringLiteral kUnsigned = "ttl.unsigned";
/// On a fill or a function, of blocks or of tiles: a `ttl.runtime_arg`'s index for each of its
/// constants, in whose place it takes that word. It stays the same op, so no pass treats it
/// otherwise. With `kRoundsArgs`, the words are rounded to bfloat16 first.
inline constexpr llvm::StringLiteral kRuntimeArgs = "ttl.runtime_args";
inline constexpr llvm::StringLiteral kRoundsArgs = "ttl.rounds_args";
/// On an emitted call: what its failure means, or what it waits for.
inline constexpr llvm::StringLiteral kFailure = "ttl.failure";
} // namespace attr

KernelRole roleOf(mlir::func::FuncOp kernel);
/// Of the kernel that is, or holds, `op`.
ComputeConfig computeConfigOf(mlir::Operation* op);

BufferOp lookupBuffer(mlir::Operation* from, mlir::FlatSymbolRefAttr name);
/// Those that have storage of their own.
llvm::SmallVector<BufferOp> physicalBuffers(mlir::ModuleOp module);
/// `slot` must come from a reserve or a wait.
BufferOp bufferOf(mlir::Value slot);

inline bool isBlock(mlir::Value value) { return mlir::isa<BlockType>(value.getType()); }
inline bool isExpression(mlir::Operation* op) {
  return mlir::isa<LoadOp, FillOp, ApplyOp, ConvertOp, MatmulOp, ReduceOp, BroadcastOp, TransposeOp,
                   ExtractOp, TopKOp>(op);
}
/// Whether an expression only repeats, transposes or selects the elements of its input.
inline bool rearranges(mlir::Operation* op) {
  return mlir::isa<BroadcastOp, TransposeOp, ExtractOp>(op);
}
/// Whether an expression takes its operands from buffers rather than from DST.
inline bool readsFromL1(mlir::Operation* op) {
  return mlir::isa<MatmulOp, ReduceOp, TopKOp>(op) || rearranges(op);
}

inline bool isPrint(mlir::Operation* op) {
  return mlir::isa<PrintOp, PrintBufferOp, PrintBlockOp, PrintTensorOp, PrintDstOp>(op);
}
inline bool isSignpost(mlir::Operation* op) { return mlir::isa<SignpostOp, EndSignpostOp>(op); }

bool mayUse(CallOp call, BufferOp buffer);
/// In order. A buffer that the call may use and that has none is used in unknown ways.
llvm::SmallVector<BufferEffect> effectsOn(CallOp call, BufferOp buffer);

/// Numbers that a location carries through every pass, unseen by any that compares ops.
enum class TagKind : uint8_t { Signpost, DstPrint };
llvm::ArrayRef<int64_t> tagsOf(mlir::Location location, TagKind kind);
mlir::Location tagged(mlir::Location location, TagKind kind, llvm::ArrayRef<int64_t> tags);

/// The Python variable that a value was assigned to, or an empty string.
llvm::StringRef nameOf(mlir::Location location);
mlir::Location named(llvm::StringRef name, mlir::Location location);
mlir::Location unnamed(mlir::Location location);
SourceLocation sourceOf(mlir::Location location);

/// A note with this prefix becomes the hint of a `Diagnostic`.
inline constexpr llvm::StringLiteral kHintPrefix = "hint: ";
inline mlir::Diagnostic& attachHint(mlir::InFlightDiagnostic& error) {
  return error.attachNote() << kHintPrefix;
}

/// A pass reports the finding of a check as a warning with such a note. The user's severity is
/// applied afterwards, so that it has no part in what is cached.
inline constexpr llvm::StringLiteral kCheckPrefix = "check: ";
inline void attachCheck(mlir::InFlightDiagnostic& finding, llvm::StringRef name) {
  finding.attachNote() << kCheckPrefix << name;
}

} // namespace tw::ttl
