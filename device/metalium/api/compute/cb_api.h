// Unpack consumes circular buffers, and pack fills them.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

ALWI void cb_wait_front(uint32_t cb, uint32_t tiles) { UNPACK(tw::host::cbWaitFront(cb, tiles)); }
ALWI void cb_pop_front(uint32_t cb, uint32_t tiles) { UNPACK(tw::popFront(cb, tiles)); }
ALWI void cb_reserve_back(uint32_t cb, uint32_t tiles) { PACK(tw::host::cbReserveBack(cb, tiles)); }
ALWI void cb_push_back(uint32_t cb, uint32_t tiles) { PACK(tw::pushBack(cb, tiles)); }

/// Only unpack knows the read pointer; math and pack wait for it to send the result.
ALWI uint32_t get_tile_address(uint32_t cb, uint32_t index) {
  uint32_t address = 0;
  UNPACK(address = tw::host::frontAddress(cb, index));
  return tw::host::shareWord(address);
}

/// The tile's `offset`-th 32-bit word, on all three processors.
ALWI uint32_t read_tile_value(uint32_t cb, uint32_t index, uint32_t offset) {
  uint32_t value = 0;
  UNPACK(value = reinterpret_cast<volatile uint32_t*>(tw::host::frontAddress(cb, index))[offset]);
  return tw::host::shareWord(value);
}

} // namespace ckernel
