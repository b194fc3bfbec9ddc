// The actions of `ttl.semaphore`. For data-movement kernels.
#pragma once

#include "l1.h"
#include "noc.h"
#include "scratch.h"

namespace ttlang {

FORCE_INLINE void semaphore_wait_eq(uint32_t id, uint32_t value) {
  noc_semaphore_wait(l1(get_semaphore(id)), value);
}
FORCE_INLINE void semaphore_wait_ge(uint32_t id, uint32_t value) {
  noc_semaphore_wait_min(l1(get_semaphore(id)), value);
}
FORCE_INLINE void semaphore_set(uint32_t id, uint32_t value) {
  noc_semaphore_set(l1(get_semaphore(id)), value);
}

FORCE_INLINE void semaphore_inc_remote(uint32_t id, uint32_t value, uint32_t x, uint32_t y) {
  noc_semaphore_inc(node_address(x, y, get_semaphore(id)), value);
}

/// On every node from (x0, y0) through (x1, y1).
FORCE_INLINE void semaphore_set_remote(uint32_t id, uint32_t value, uint32_t x0, uint32_t y0,
                                       uint32_t x1, uint32_t y1) {
  const uint32_t word = scratch_word(kSignalWords * noc_index);
  const uint32_t count = (x1 - x0 + 1) * (y1 - y0 + 1);
  const uint32_t x = get_absolute_logical_x();
  const uint32_t y = get_absolute_logical_y();
  *l1(word) = value;
  if (count == 1) {
    noc_semaphore_set_remote(word, node_address(x0, y0, get_semaphore(id)));
  } else if (x0 <= x && x <= x1 && y0 <= y && y <= y1) {
    noc_semaphore_set_multicast_loopback_src(word, range_address(x0, y0, x1, y1, get_semaphore(id)),
                                             count);
  } else {
    noc_semaphore_set_multicast(word, range_address(x0, y0, x1, y1, get_semaphore(id)), count);
  }
  noc_async_writes_flushed();
}

} // namespace ttlang
