// Turns a module that was compiled for riscv32 into one that runs safely on the host.
//
//   %v = load i32, ptr %p      =>    %offset = sub i32 %p, kLocalBase
//                                    %host = in range ? context.local + %offset : tw.access(%p)
//                                    %v = load i32, ptr %host
//
// A pointer stays a 32-bit guest address until the moment it is used, so no arithmetic on it can
// reach the host's memory. Globals go into an image, and locals onto a guest stack. Every function
// takes the processor's context, each basic block adds its instructions to the clock, and loops
// yield when the clock passes a deadline. Whatever would stop a real process becomes a call that
// raises a fault.
#pragma once

#include "tensix/jit/KernelImage.h"

#include <string_view>

namespace llvm {
class Module;
} // namespace llvm

namespace tw::tensix {

/// Fills the image's statics and sites. Sites leave out lines in `apiFolder`. Throws
/// `Error` for what cannot be run.
void lowerGuestModule(llvm::Module& module, std::string_view apiFolder, CompiledKernel& image);

} // namespace tw::tensix
