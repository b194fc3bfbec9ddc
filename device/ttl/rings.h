// Rewriting the state of a circular buffer, for which Metalium has no call.
//
// Each processor that pushes or pops keeps a ring's place and its own pointers in its own memory.
// The counts of pushed and of popped pages are two registers that they all see. Tilewright's
// simulator keeps one copy of all that, so this file alone has two versions.
#pragma once

#include "base.h"

namespace ttlang {

#ifdef TW_HOST_CALLS

/// Waits until unpack or pack has done all that it was told.
FORCE_INLINE void drain_engine() { tw::host::drainEngine(); }

FORCE_INLINE void await_word(volatile tt_l1_ptr uint32_t* word, uint32_t value) {
  tw::host::semaphoreWait(reinterpret_cast<uintptr_t>(word), value, true);
}

/// Every processor calls these two, and one of them `leads`.
FORCE_INLINE void empty_ring(uint32_t cb, bool leads) {
  if (leads) {
    tw::host::cbReset(cb);
  }
}

/// `number` names the ring in the simulator's reports.
FORCE_INLINE void lay_ring(uint32_t cb, uint32_t address, uint32_t pages, uint32_t page_bytes,
                           uint32_t number, bool leads) {
  if (leads) {
    tw::host::cbInstall(cb, address, pages, page_bytes, number);
  }
}

FORCE_INLINE uint32_t ring_address(uint32_t cb) {
  return tw::bufferProperty(cb, tw::abi::BufferProperty::Address);
}

#else

FORCE_INLINE void drain_engine() {
#ifdef COMPILE_FOR_TRISC
  ckernel::tensix_sync();
#endif
}

FORCE_INLINE void await_word(volatile tt_l1_ptr uint32_t* word, uint32_t value) {
  do {
    invalidate_l1_cache();
  } while (*word < value);
}

#ifdef TRISC_MATH // It has no buffers.
FORCE_INLINE void empty_ring(uint32_t, bool) {}
FORCE_INLINE void lay_ring(uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, bool) {}
FORCE_INLINE uint32_t ring_address(uint32_t) { return 0; }
#else

FORCE_INLINE void empty_ring(uint32_t cb, [[maybe_unused]] bool leads) {
  LocalCBInterface& ring = get_local_cb_interface(cb);
  ring.fifo_rd_ptr = ring.fifo_wr_ptr = ring.fifo_limit - ring.fifo_size;
  ring.fifo_wr_tile_ptr = 0;
  ring.tiles_acked_received_init = 0;
#ifndef COMPILE_FOR_TRISC
  if (leads) {
    volatile uint32_t* const counts[] = {get_cb_tiles_received_ptr(cb), get_cb_tiles_acked_ptr(cb)};
    for (volatile uint32_t* count : counts) {
      *count = 0;
      while (*count != 0) { // The store must have landed before the others go on.
      }
    }
  }
#endif
}

FORCE_INLINE void lay_ring(uint32_t cb, uint32_t address, uint32_t pages, uint32_t page_bytes,
                           uint32_t, bool leads) {
  LocalCBInterface& ring = get_local_cb_interface(cb);
  ring.fifo_num_pages = pages;
  ring.fifo_page_size = page_bytes >> cb_addr_shift;
  ring.fifo_size = pages * ring.fifo_page_size;
  ring.fifo_limit = (address >> cb_addr_shift) + ring.fifo_size;
  empty_ring(cb, leads);
}

FORCE_INLINE uint32_t ring_address(uint32_t cb) {
  const LocalCBInterface& ring = get_local_cb_interface(cb);
  return (ring.fifo_limit - ring.fifo_size) << cb_addr_shift;
}

#endif
#endif

} // namespace ttlang
