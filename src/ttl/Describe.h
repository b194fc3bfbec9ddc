// Reads off a module all of its `Program` but the kernels' text.
#pragma once

#include "ttl/ir/TTL.h"

namespace tw::ttl {

/// Of a module as the front end makes it.
std::vector<TensorUse> describeTensors(mlir::ModuleOp module);

/// Of one that is lowered to the ttkernel dialect.
Program describeProgram(mlir::ModuleOp module);

} // namespace tw::ttl
