// Runs the programs of SFPI code, in SIMD code chosen for the host at run time.
#pragma once

#include "tensix/data/VectorProgram.h"

namespace tw::tensix {

/// Runs a `Vector` command. The calling thread must hold a `host::FlushDenormals`.
void executeVector(const Command& command);

/// Runs it on other slots than its own, and leaves the core's registers as they are.
void executeVectorAside(Command command, std::byte* slots);

} // namespace tw::tensix
