// The sizes of tile that the engines are set up for.

#include "tensix/run/compute/Engines.h"

namespace tw::tensix::api {

void setTileShapes(Processor& self, uint32_t, uint32_t, uint32_t) {
  self.fault(Check::Unsupported, "only 32 x 32 tiles are supported");
}

} // namespace tw::tensix::api
