// Lowers resets and reconfigurations to the calls of device/ttl/barriers.h.
#pragma once

#include "ttl/lowering/KernelBuilder.h"

namespace tw::ttl {

mlir::LogicalResult lowerBarrier(KernelBuilder& b, BarrierOp barrier);

} // namespace tw::ttl
