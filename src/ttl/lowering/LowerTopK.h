// Lowers `ttl.select` to the calls of Metalium's topk.h.
#pragma once

#include "ttl/lowering/KernelBuilder.h"

namespace tw::ttl {

void lowerSelect(KernelBuilder& builder, SelectOp select);

} // namespace tw::ttl
