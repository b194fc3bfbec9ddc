// Keeps a kernel's integer variables for a debugger.
//
// The optimiser leaves records of which value each variable has from where on. Each record becomes
// a store to `guest::Context::variables`. The stores are added after cycles have been charged, so a
// debug build takes the same simulated time.
#pragma once

#include "tensix/jit/KernelImage.h"

namespace llvm {
class Module;
}

namespace tw::tensix {

/// For a lowered module. Code that was compiled with line tables alone has no such records.
void keepVariables(llvm::Module& module, std::string_view apiFolder,
                   std::vector<Variable>& variables);

} // namespace tw::tensix
