// The arithmetic of the tile functions, whose names, calls and costs are in
// support/TileFunctions.h. docs/reference/functions.md says how close each is to the chip.
//
// Each is SIMD code without the C library, and gives the same bits on every host. Definition-inl.h
// shows how one is written, and each family has a file.
#pragma once

#include "tensix/data/Command.h"

namespace tw::tensix {

/// Runs an `Sfpu` command. The calling thread must hold a `host::FlushDenormals`.
void executeFunction(const Command& command);

} // namespace tw::tensix
