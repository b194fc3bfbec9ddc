// The mid-end: from Clang's IR to one function of scalars and whole vectors.
//
// It is a short list of LLVM's passes and not its standard pipeline. Loops stay tested at the top,
// as LOOP runs them, and nothing is vectorised or reassociated. What depends on the number of
// registers, such as hoisting, is left to the back end.
#pragma once

#include "tpc/frontend/Kernel.h"

namespace llvm {
class Loop;
}

namespace tw::tpc::frontend {

void optimize(Kernel& kernel, Job& job);

/// Rewrites what has no instruction, division above all, in terms of what has.
void legalize(Kernel& kernel, Arch arch);

struct LoopPragmas {
  SourceLocation location;
  enum class Unroll : uint8_t { Unasked, Never, Fully, ByCount } unroll = Unroll::Unasked;
  uint32_t count = 0;        ///< Of `#pragma unroll`.
  uint32_t machineCount = 0; ///< Of `#pragma loop_unroll`.
  uint32_t copies = 1;       ///< The iterations that unrolling has made one of.
  bool pipelined = false, taken = false;
};
LoopPragmas pragmasOf(const llvm::Loop& loop);

} // namespace tw::tpc::frontend
