// What becomes of each value that a guest's function loads, found before the lowering changes it.
// Moving unwritten bytes about is harmless, and computing with them is not.
#pragma once

#include "tensix/jit/GuestLoops.h"
#include "tilewright/abi.h"

namespace tw::tensix {

/// For every load and store of the function.
llvm::DenseMap<const llvm::Instruction*, abi::AccessMode> accessModesOf(llvm::Function& function,
                                                                        const GuestLoops& loops);

} // namespace tw::tensix
