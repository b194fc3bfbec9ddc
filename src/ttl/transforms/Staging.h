// Hidden buffers: making one, and moving a block value through it.
#pragma once

#include "ttl/transforms/Passes.h"

namespace tw::ttl {

/// The format that holds a tile of this kernel's DST without loss.
DataFormat dstFormat(mlir::Operation* within);

/// What the regions of a loop or a branch yield for one of its results; nothing for other values.
llvm::SmallVector<mlir::Value> yieldedFor(mlir::Value result);

/// The format in which a value is staged: its own, unless DST has already rounded it further. The
/// running value of a sum has that of DST, if there is room.
DataFormat stagingFormat(mlir::Value value);

/// A hidden buffer in which to stage a value.
BufferOp createBufferFor(mlir::Operation* within, mlir::Value value, int64_t blocks,
                         llvm::StringRef fallbackName);

/// Declares a buffer for the kernel around `within`, named after the value at `location`.
BufferOp createHiddenBuffer(mlir::Operation* within, mlir::Location location, SlotType type,
                            int64_t blocks, llvm::StringRef fallbackName);

mlir::Value reserve(mlir::OpBuilder& builder, mlir::Location location, BufferOp buffer);

/// Reserves, stores and pushes.
StoreOp produce(mlir::OpBuilder& builder, mlir::Location location, mlir::Value value,
                BufferOp buffer);

/// Waits and loads, as a value of `type`. The pop is left to InsertCbSync.
mlir::Value consume(mlir::OpBuilder& builder, mlir::Location location, BufferOp buffer,
                    mlir::Type type);

/// Rebuilds a loop or a branch without its blocks, none of which is used any more.
void dropBlocks(mlir::Operation* op);

} // namespace tw::ttl
