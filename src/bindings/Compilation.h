// What the TT-Lang compiler makes of an operation. `_runtime` keeps it on disk, so that a process
// that finds it there does not load MLIR.
#pragma once

#include "support/Program.h"

#include <nanobind/nanobind.h>

namespace tw::bindings {

struct Compilation {
  Program program;
  std::vector<Diagnostic> findings; ///< Of named checks, whose severities may change.
};

void bindCompilation(nanobind::module_& module);

} // namespace tw::bindings
