// The one order in which the passes run.
#pragma once

#include "ttl/Options.h"

#include <mlir/Pass/PassManager.h>

namespace tw::ttl {

/// From the front end's IR to the ttkernel dialect.
void buildPipeline(mlir::OpPassManager& passes, const Options& options);

/// Makes the passes and the pipeline known by name, for `ttlang-opt`.
void registerPasses();

} // namespace tw::ttl
