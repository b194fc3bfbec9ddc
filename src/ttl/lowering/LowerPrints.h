// Lowers the prints of buffers, blocks, tensors and DST to the helpers of emit/Helpers.cpp.
//
// Of the three compute processors, only unpack knows that a waited block has arrived, and only pack
// that a reserved one has been filled. So that processor reads the data, whichever `thread` the
// print names.
#pragma once

#include "ttl/lowering/KernelBuilder.h"

namespace tw::ttl {

/// `addressOf` gives a slot's address in a data-movement kernel.
mlir::LogicalResult lowerPrint(KernelBuilder& builder, mlir::Operation* print,
                               llvm::function_ref<mlir::Value(mlir::Value)> addressOf);

/// The prints that follow a tile op, in a section of `tiles` tiles.
void lowerDstPrints(KernelBuilder& builder, mlir::Operation* op, int64_t tiles);

} // namespace tw::ttl
