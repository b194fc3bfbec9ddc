// Builds MLIR from the front end's description of it.
#pragma once

#include "ttl/Compiler.h"

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OwningOpRef.h>

namespace tw::ttl {

/// The result is not verified.
mlir::OwningOpRef<mlir::ModuleOp> importModule(const OpSpec& module, mlir::MLIRContext& context);

} // namespace tw::ttl
