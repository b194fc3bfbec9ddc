// TPC-C to LLVM IR with an unpatched Clang. What the vendor's fork builds in, we add from outside:
// a target, a prelude, declarations on demand, pragma handlers and a pass over the tree.
#pragma once

#include "tpc/frontend/Kernel.h"

namespace tw::tpc::frontend {

// Call these within `cc::onLargeStack`. Both log Clang's diagnostics and throw if one is an error.

std::string preprocess(Job& job);
Kernel parse(Job& job, llvm::LLVMContext& context);

} // namespace tw::tpc::frontend
