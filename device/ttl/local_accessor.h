// What a tensor stands for in a compute kernel's call of the user's C++.
#pragma once

#include "base.h"

#include "api/tensor/local_tensor_accessor.h"

namespace ttlang {

FORCE_INLINE LocalTensorAccessor<uint8_t> local_accessor(uint32_t address) {
  return LocalTensorAccessor<uint8_t>(address);
}

} // namespace ttlang
