// Unpack consumes circular buffers, and pack fills them.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

ALWI void cb_wait_front(uint32_t cb, uint32_t tiles) { UNPACK(tw::host::cbWaitFront(cb, tiles)); }
ALWI void cb_pop_front(uint32_t cb, uint32_t tiles) { UNPACK(tw::host::cbPopFront(cb, tiles)); }
ALWI void cb_reserve_back(uint32_t cb, uint32_t tiles) { PACK(tw::host::cbReserveBack(cb, tiles)); }
ALWI void cb_push_back(uint32_t cb, uint32_t tiles) { PACK(tw::host::cbPushBack(cb, tiles)); }

} // namespace ckernel
