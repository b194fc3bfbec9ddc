// What a `ttl.barrier` does to buffers, and the overlay: the memory that barriers hand from some
// buffers to others.
#pragma once

#include "ttl/ir/Walk.h"

namespace tw::ttl {

inline bool empties(BarrierOp barrier, BufferOp buffer) {
  const auto name = mlir::FlatSymbolRefAttr::get(buffer.getSymNameAttr());
  return !buffer.getHidden() &&
         llvm::is_contained(barrier.getBuffers(), name) != barrier.getSpares();
}

inline llvm::StringRef nounFor(BarrierOp barrier) {
  return barrier.getReconfigures() ? "reconfiguration" : "reset";
}

/// In the order of `Program::laterBuffers`.
inline llvm::SmallVector<BufferOp> overlaidBuffers(mlir::ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<BufferOp>(),
                                [](BufferOp buffer) { return buffer.getOverlay().has_value(); });
}

/// Each ring begins where any chip can read from DRAM to it.
inline uint64_t bytesInOverlay(BufferOp buffer) { return llvm::alignTo(buffer.getBytes(), 64); }

inline uint64_t overlayBytes(mlir::ModuleOp module) {
  uint64_t bytes = 0;
  for (BufferOp buffer : overlaidBuffers(module))
    bytes = std::max(bytes, *buffer.getOverlay() + bytesInOverlay(buffer));
  return bytes;
}

} // namespace tw::ttl
