// The room that a chip has for buffers.
#pragma once

#include "ttl/ir/PipeGraph.h"

namespace tw::ttl {

/// A module that states no limit has none.
inline uint64_t limitOf(mlir::ModuleOp module, llvm::StringRef name) {
  const auto value = module->getAttrOfType<mlir::IntegerAttr>(name);
  return value ? value.getInt() : UINT64_MAX;
}

/// What is left for buffers beside the scratch memory of pipes.
inline uint64_t bytesFor(mlir::ModuleOp module, uint64_t budget) {
  const uint64_t bytes = budget != 0 ? budget : limitOf(module, attr::kL1Bytes);
  return bytes - std::min<uint64_t>(bytes, PipeGraph::of(module).scratchWords * sizeof(uint32_t));
}

} // namespace tw::ttl
