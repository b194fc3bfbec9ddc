// The calls of api/compute/topk.h.

#include "tensix/run/vector/VectorUnit.h"

namespace tw::tensix::api {

void vectorSort(Processor& self, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                uint32_t, uint32_t) {
  self.fault(Check::Unsupported, "the calls of topk.h are not supported");
}

} // namespace tw::tensix::api
