// Expands a tile program into loops over sections of DST.
#pragma once

#include "ttl/passes/KernelBuilder.h"

namespace tw::ttl {

/// A program's tiles as sub-blocking sees them. Without a matmul they are one long row.
struct TileSpace {
  int64_t batches;
  int64_t rows;
  int64_t columns;
};

TileSpace tileSpaceOf(ComputeOp compute);

/// Emits at the builder's place; the caller erases `compute`.
mlir::LogicalResult lowerCompute(KernelBuilder& builder, ComputeOp compute, bool blockMatmul);

} // namespace tw::ttl
