// Expands a tile program into loops over sections of DST.
#pragma once

#include "ttl/lowering/KernelBuilder.h"

namespace tw::ttl {

/// Emits at the builder's place; the caller erases `compute`.
mlir::LogicalResult lowerCompute(KernelBuilder& builder, ComputeOp compute, bool blockMatmul);

} // namespace tw::ttl
