// The order in which a tile program covers its tiles.
#pragma once

#include "ttl/ir/Walk.h"

namespace tw::ttl {

/// A program's tiles as sub-blocking sees them. Without a matmul they are one long row.
struct TileSpace {
  int64_t batches;
  int64_t rows;
  int64_t columns;
};

inline TileSpace tileSpaceOf(ComputeOp compute) {
  const llvm::ArrayRef<int64_t> shape = compute.getShape();
  if (collectAny<TileMatmulOp>(compute).empty())
    return {1, 1, compute.getTiles()};
  return {llvm::product_of(shape.drop_back(2)), shape.end()[-2], shape.back()};
}

} // namespace tw::ttl
