// The back end's one entry point: machine IR in, an object out. docs/internals/tpc-backend.md has
// the steps.
#pragma once

#include "tpc/backend/Mir.h"
#include "tpc/isa/Object.h"

namespace tw::tpc {

struct BackendOptions {
  unsigned level = 2; ///< -O0, -O1 or -O2.
  /// -vlm, in bytes. By default 80 KB, or 16 KB if the kernel has a LOOKUP.
  std::optional<uint32_t> vectorLocalBytes;
  std::optional<uint32_t> scalarLocalBytes; ///< -slm. By default all that the generation has.
  bool mayCompress = true;                  ///< Not -no-instr-compress.
  /// -spill-vlm, in bytes: how much of the vector local memory spills may take.
  std::optional<uint32_t> vectorSpillBytes;
  bool pipelines = true;             ///< -mllvm -enable-pipeliner.
  bool allLoopsTaken = false;        ///< -all-loops-taken.
  bool ignoreMemoryOverflow = false; ///< -mllvm -ignore-mem-overflow=1.
  /// -mllvm -tpc-default-latency=N: the latency of the hidden operands S27 to S31, for which the
  /// vendor's table has no figure. Values below the safe 7 have no effect.
  std::optional<unsigned> defaultLatency;
  /// -print-before and -print-after: the names of the steps at which the machine IR is printed.
  std::vector<std::string> printBefore, printAfter;

  bool compresses() const { return mayCompress && level == 2; }
};

/// The first step, instruction selection, which the front end performs.
inline constexpr std::string_view kSelectStep = "select";

/// The name of each step, in the order in which the steps first run.
std::vector<std::string> stepNames();

struct GeneratedCode {
  /// The object holds the text, the symbols, the line table and the metadata that follows from the
  /// instructions. The caller fills in the name, the parameters, `paramsNum`, `printfUsed` and
  /// `printfTensorID`.
  Object object;
  std::vector<Note> remarks; ///< One for each loop, in the order of the code.
  std::vector<Diagnostic> warnings;
  std::string usage; ///< What -reg-mem-count prints.
  /// The first LOOKUP, if there is one: it shrinks the vector local memory.
  std::optional<SourceLocation> lookup;
};

/// Throws `Error`, with a source location, if the kernel does not fit the machine. The machine IR
/// that the options ask for is appended to `dumps` as the steps run, so it survives an error.
GeneratedCode generate(const mir::Function& function, const BackendOptions& options,
                       std::string& dumps);

} // namespace tw::tpc
