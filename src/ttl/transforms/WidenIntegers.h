// What the choice of DST's width must know about integers.
#pragma once

#include "ttl/transforms/Passes.h"

namespace tw::ttl {

/// Whether the op computes with integers in a way for which a 16-bit DST has no calls.
bool needsWideIntegers(mlir::Operation* op);

} // namespace tw::ttl
