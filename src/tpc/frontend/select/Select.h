// Instruction selection: from legalised LLVM IR to the back end's machine IR, block for block.
#pragma once

#include "tpc/frontend/Kernel.h"

namespace tw::tpc::frontend {

/// Throws `Error`, at the user's line, for what the machine cannot do.
mir::Function selectInstructions(const Kernel& kernel, Job& job);

} // namespace tw::tpc::frontend
