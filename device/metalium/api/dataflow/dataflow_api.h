// The API of data-movement kernels: circular buffers and the NoC.
#pragma once

#include "api/debug/assert.h"
#include "api/tensor/tensor_accessor.h"

inline constexpr uint8_t noc_index = NOC_INDEX;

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
