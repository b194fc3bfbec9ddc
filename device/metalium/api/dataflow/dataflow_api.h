// The API of data-movement kernels: circular buffers, pages and semaphores, over the NoC's calls.
#pragma once

#include "api/debug/dprint.h"
#include "api/debug/kernel_profiler.hpp"
#include "api/tensor/tensor_accessor_tuple.h"
#include "internal/dataflow/transfers.h"

ALWI void cb_reserve_back(int32_t cb, int32_t pages) { tw::host::cbReserveBack(cb, pages); }
ALWI void cb_push_back(int32_t cb, int32_t pages) { tw::pushBack(cb, pages); }
ALWI void cb_wait_front(int32_t cb, int32_t pages) { tw::host::cbWaitFront(cb, pages); }
ALWI void cb_pop_front(int32_t cb, int32_t pages) { tw::popFront(cb, pages); }
ALWI bool cb_pages_reservable_at_back(int32_t cb, int32_t pages) {
  return tw::host::cbCanReserve(cb, pages);
}
ALWI bool cb_pages_available_at_front(int32_t cb, int32_t pages) {
  return tw::host::cbHasFront(cb, pages);
}
ALWI uint32_t get_write_ptr(uint32_t cb) { return tw::host::cbWritePointer(cb); }
ALWI uint32_t get_read_ptr(uint32_t cb) { return tw::host::cbReadPointer(cb); }

template <typename Pages, bool Traced = true>
ALWI void noc_async_read_page(uint32_t page, const Pages& pages, uint32_t destination,
                              uint32_t offset = 0, uint8_t noc = noc_index) {
  noc_async_read(pages.get_noc_addr(page, offset, noc), destination, tw::pageBytes(pages), noc);
}

template <typename Pages, bool Traced = true, bool Posted = false>
ALWI void noc_async_write_page(uint32_t page, const Pages& pages, uint32_t source,
                               uint32_t size = 0, uint32_t offset = 0, uint8_t noc = noc_index) {
  noc_async_write<tw::kAnySize, Traced, Posted>(source, pages.get_noc_addr(page, offset, noc),
                                                size ? size : tw::pageBytes(pages), noc);
}

template <typename Pages>
ALWI void noc_async_read_tile(uint32_t page, const Pages& pages, uint32_t destination,
                              uint32_t offset = 0, uint8_t noc = noc_index) {
  noc_async_read_page(page, pages, destination, offset, noc);
}

template <typename Pages>
ALWI void noc_async_write_tile(uint32_t page, const Pages& pages, uint32_t source,
                               uint8_t noc = noc_index) {
  noc_async_write_page(page, pages, source, 0, 0, noc);
}

template <typename DSpec>
ALWI void noc_async_read_shard(uint32_t shard, const TensorAccessor<DSpec>& tensor,
                               uint32_t destination, uint8_t noc = noc_index) {
  noc_async_read(tensor.get_shard_noc_addr(shard), destination,
                 tensor.dspec().shard_volume() * tensor.page_size, noc);
}

template <typename DSpec, bool Posted = false>
ALWI void noc_async_write_shard(uint32_t shard, const TensorAccessor<DSpec>& tensor,
                                uint32_t source, uint8_t noc = noc_index) {
  noc_async_write<tw::kAnySize, true, Posted>(source, tensor.get_shard_noc_addr(shard),
                                              tensor.dspec().shard_volume() * tensor.page_size,
                                              noc);
}

template <ProgrammableCoreType Type = ProgrammableCoreType::TENSIX>
ALWI uint32_t get_semaphore(uint32_t id) {
  return tw::host::semaphoreAddress(id);
}

ALWI void noc_semaphore_wait(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
  tw::host::semaphoreWait(reinterpret_cast<uintptr_t>(semaphore), value, false);
}

ALWI void noc_semaphore_wait_min(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
  tw::host::semaphoreWait(reinterpret_cast<uintptr_t>(semaphore), value, true);
}

ALWI void noc_semaphore_set(volatile tt_l1_ptr uint32_t* semaphore, uint32_t value) {
  *semaphore = value;
}

template <bool Posted = false>
ALWI void noc_semaphore_inc(uint64_t destination, uint32_t amount, uint8_t noc = noc_index,
                            uint8_t vc = NOC_UNICAST_WRITE_VC) {
  tw::host::nocIncrement(destination, amount, 0, noc | tw::posted(Posted) | tw::abi::onChannel(vc));
}

template <bool Posted = false>
ALWI void noc_semaphore_inc_multicast(uint64_t destination, uint32_t amount, uint32_t num_dests,
                                      uint8_t noc = noc_index,
                                      uint8_t vc = NOC_MULTICAST_WRITE_VC) {
  tw::host::nocIncrement(destination, amount, num_dests,
                         noc | tw::posted(Posted) | tw::abi::onChannel(vc));
}

/// The set calls send the local word at `source`.
ALWI void noc_semaphore_set_remote(uint32_t source, uint64_t destination, uint8_t noc = noc_index) {
  tw::host::nocWrite(source, destination, sizeof(uint32_t), noc | tw::abi::kSignal);
}

ALWI void noc_semaphore_set_multicast(uint32_t source, uint64_t destination, uint32_t num_dests,
                                      bool linked = false, uint8_t noc = noc_index,
                                      uint8_t vc = NOC_MULTICAST_WRITE_VC) {
  tw::host::nocMulticast(source, destination, sizeof(uint32_t), num_dests, false,
                         noc | tw::abi::kSignal | tw::linked(linked) | tw::abi::onChannel(vc));
}

ALWI void noc_semaphore_set_multicast_loopback_src(uint32_t source, uint64_t destination,
                                                   uint32_t num_dests, bool linked = false,
                                                   uint8_t noc = noc_index) {
  tw::host::nocMulticast(source, destination, sizeof(uint32_t), num_dests, true,
                         noc | tw::abi::kSignal | tw::linked(linked));
}
