// The API of data-movement kernels: circular buffers, the NoC and semaphores.
#pragma once

#include "api/debug/assert.h"
#include "api/tensor/tensor_accessor.h"

inline constexpr uint8_t noc_index = NOC_INDEX;
inline constexpr uint8_t worker_logical_col_to_virtual_col[] = {TW_TRANSLATED_COLUMNS};
inline constexpr uint8_t worker_logical_row_to_virtual_row[] = {TW_TRANSLATED_ROWS};

FORCE_INLINE void cb_reserve_back(int32_t cb, int32_t pages) { tw::host::cbReserveBack(cb, pages); }
FORCE_INLINE void cb_push_back(int32_t cb, int32_t pages) { tw::host::cbPushBack(cb, pages); }
FORCE_INLINE void cb_wait_front(int32_t cb, int32_t pages) { tw::host::cbWaitFront(cb, pages); }
FORCE_INLINE void cb_pop_front(int32_t cb, int32_t pages) { tw::host::cbPopFront(cb, pages); }
FORCE_INLINE uint32_t get_write_ptr(uint32_t cb) { return tw::host::cbWritePointer(cb); }
FORCE_INLINE uint32_t get_read_ptr(uint32_t cb) { return tw::host::cbReadPointer(cb); }

FORCE_INLINE uint64_t get_noc_addr(uint32_t x, uint32_t y, uint32_t address,
                                   uint8_t noc = noc_index) {
  return tw::abi::nocAddress(x, y, address);
}

FORCE_INLINE void noc_async_read(uint64_t source, uint32_t destination, uint32_t size,
                                 uint8_t noc = noc_index) {
  tw::host::nocRead(source, destination, size, noc);
}

FORCE_INLINE void noc_async_write(uint32_t source, uint64_t destination, uint32_t size,
                                  uint8_t noc = noc_index) {
  tw::host::nocWrite(source, destination, size, noc);
}

template <typename Accessor>
FORCE_INLINE void noc_async_read_page(uint32_t page, const Accessor& tensor, uint32_t destination,
                                      uint32_t offset = 0, uint8_t noc = noc_index) {
  noc_async_read(tensor.get_noc_addr(page, offset, noc), destination, tensor.page_size, noc);
}

template <typename Accessor>
FORCE_INLINE void noc_async_write_page(uint32_t page, const Accessor& tensor, uint32_t source,
                                       uint32_t size = 0, uint32_t offset = 0,
                                       uint8_t noc = noc_index) {
  noc_async_write(source, tensor.get_noc_addr(page, offset, noc), size ? size : tensor.page_size,
                  noc);
}

FORCE_INLINE void noc_async_read_barrier(uint8_t noc = noc_index) { tw::host::nocReadBarrier(noc); }
FORCE_INLINE void noc_async_write_barrier(uint8_t noc = noc_index) {
  tw::host::nocWriteBarrier(noc);
}
FORCE_INLINE void noc_async_writes_flushed(uint8_t noc = noc_index) {
  tw::host::nocWritesFlushed(noc);
}

FORCE_INLINE void noc_async_atomic_barrier(uint8_t noc = noc_index) {
  tw::host::nocAtomicBarrier(noc);
}

/// The rectangle runs from start to end in the direction of flow, so NoC 1 swaps the corners.
FORCE_INLINE uint64_t get_noc_multicast_addr(uint32_t x_start, uint32_t y_start, uint32_t x_end,
                                             uint32_t y_end, uint32_t address,
                                             uint8_t noc = noc_index) {
  return tw::abi::multicastAddress(x_start, y_start, x_end, y_end, address);
}

FORCE_INLINE void noc_async_write_multicast(uint32_t source, uint64_t destination, uint32_t size,
                                            uint32_t num_dests, bool linked = false,
                                            uint8_t noc = noc_index) {
  tw::host::nocMulticast(source, destination, size, num_dests, false, noc);
}

FORCE_INLINE void noc_async_write_multicast_loopback_src(uint32_t source, uint64_t destination,
                                                         uint32_t size, uint32_t num_dests,
                                                         bool linked = false,
                                                         uint8_t noc = noc_index) {
  tw::host::nocMulticast(source, destination, size, num_dests, true, noc);
}

FORCE_INLINE uint32_t get_semaphore(uint32_t id) { return tw::host::semaphoreAddress(id); }

FORCE_INLINE void noc_semaphore_wait(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
  tw::host::semaphoreWait(reinterpret_cast<uintptr_t>(semaphore), value, false);
}

FORCE_INLINE void noc_semaphore_wait_min(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
  tw::host::semaphoreWait(reinterpret_cast<uintptr_t>(semaphore), value, true);
}

FORCE_INLINE void noc_semaphore_set(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
  *semaphore = value;
}

FORCE_INLINE void noc_semaphore_inc(uint64_t destination, uint32_t amount,
                                    uint8_t noc = noc_index) {
  tw::host::nocIncrement(destination, amount, 0, noc);
}

FORCE_INLINE void noc_semaphore_inc_multicast(uint64_t destination, uint32_t amount,
                                              uint32_t num_dests, uint8_t noc = noc_index) {
  tw::host::nocIncrement(destination, amount, num_dests, noc);
}

/// The set calls send the local word at `source`.
FORCE_INLINE void noc_semaphore_set_remote(uint32_t source, uint64_t destination,
                                           uint8_t noc = noc_index) {
  noc_async_write(source, destination, sizeof(uint32_t), noc);
}

FORCE_INLINE void noc_semaphore_set_multicast(uint32_t source, uint64_t destination,
                                              uint32_t num_dests, bool linked = false,
                                              uint8_t noc = noc_index) {
  noc_async_write_multicast(source, destination, sizeof(uint32_t), num_dests, linked, noc);
}

FORCE_INLINE void noc_semaphore_set_multicast_loopback_src(uint32_t source, uint64_t destination,
                                                           uint32_t num_dests, bool linked = false,
                                                           uint8_t noc = noc_index) {
  noc_async_write_multicast_loopback_src(source, destination, sizeof(uint32_t), num_dests, linked,
                                         noc);
}

/// For each turn of a loop that polls L1.
FORCE_INLINE void invalidate_l1_cache() { tw::host::poll(); }
