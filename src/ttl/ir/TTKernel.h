// The ttkernel dialect.
#pragma once

#include "ttl/ir/TTL.h"

namespace tw::ttkernel {

struct Call {
  std::string callee;
  std::string header; ///< Under api/compute/; empty if the kernel always has it.
  std::string templateArguments;
  llvm::SmallVector<mlir::Value> arguments;
  llvm::SmallVector<std::string> literals; ///< Further arguments, as C++.

  bool operator==(const Call&) const = default;
};

/// What an op needs of the compute engines. Whatever is empty, it does not care about.
struct Setup {
  std::optional<Call> init;
  mlir::Value srcA; ///< A buffer of the format that each register must be set up for.
  mlir::Value srcB;
  mlir::Value pack;
  std::optional<bool> packAccumulates;
};

} // namespace tw::ttkernel

#include <TTKernelDialect.h.inc>
#include <TTKernelInterfaces.h.inc>

#define GET_TYPEDEF_CLASSES
#include <TTKernelTypes.h.inc>

#define GET_OP_CLASSES
#include <TTKernelOps.h.inc>

namespace tw::ttkernel {

/// The declaration behind a value of type `!ttkernel.cb`.
ttl::BufferOp declarationOf(mlir::Value cb);

} // namespace tw::ttkernel
