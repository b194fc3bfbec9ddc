// Prints a kernel in the EmitC dialect as C++ that a person would write: with the user's names,
// with expressions instead of a temporary for each op, and with the source line of each statement.
// MLIR's own emitter offers none of the three.
#pragma once

#include "ttl/ir/TTL.h"

namespace tw::ttl {

/// `kernel` must be the output of ConvertTTKernelToEmitC. Throws `Error` otherwise.
Kernel printKernel(mlir::func::FuncOp kernel);

} // namespace tw::ttl
