// The memory that a kernel would take on its RISC-V processor.
#pragma once

#include "tensix/jit/KernelImage.h"

namespace llvm {
class Module;
}

namespace tw::tensix {

/// `module` is as Clang has left it for riscv32, and is one that the guest lowering accepts. It is
/// of no use afterwards.
Footprint measureKernel(llvm::Module& module);

} // namespace tw::tensix
