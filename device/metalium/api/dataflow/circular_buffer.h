// A circular buffer as an object, on any processor.
#pragma once

#include "api/lock.h"

#ifdef COMPILE_FOR_TRISC
#include "api/compute/cb_api.h"
#else
#include "api/dataflow/endpoints.h"
#include "api/tensor/noc_traits.h"
#endif

class CircularBuffer {
public:
  enum class AddrSelector : uint8_t { WRITE_PTR, READ_PTR };

  constexpr explicit CircularBuffer(uint32_t id) : id(id) {}

  constexpr uint32_t get_cb_id() const { return id; }
  constexpr uint32_t get_tile_size() const { return ::get_tile_size(id); }
  constexpr uint32_t get_tile_hw() const { return ::get_tile_hw(id); }
  constexpr DataFormat get_dataformat() const { return ::get_dataformat(id); }

  ALWI void reserve_back(int32_t pages) const { cb_reserve_back(id, pages); }
  ALWI void push_back(int32_t pages) const { cb_push_back(id, pages); }
  ALWI void wait_front(int32_t pages) const { cb_wait_front(id, pages); }
  ALWI void pop_front(int32_t pages) const { cb_pop_front(id, pages); }

  ALWI uint32_t get_write_ptr() const { return receivesAt() >> cb_addr_shift; }
  ALWI uint32_t get_read_ptr() const { return sendsFrom() >> cb_addr_shift; }
  tw::ScopedLock scoped_lock() const { return {}; }

#ifdef COMPILE_FOR_TRISC
  ALWI uint32_t get_tile_address(uint32_t tile) const { return ::get_tile_address(id, tile); }
  ALWI uint32_t read_tile_value(uint32_t tile, uint32_t word) const {
    return ::read_tile_value(id, tile, word);
  }
#else
  ALWI bool pages_reservable_at_back(int32_t pages) const {
    return cb_pages_reservable_at_back(id, pages);
  }
  ALWI bool pages_available_at_front(int32_t pages) const {
    return cb_pages_available_at_front(id, pages);
  }
#endif

  ALWI uint32_t sendsFrom() const { return tw::host::cbReadPointer(id); }
  ALWI uint32_t receivesAt() const { return tw::host::cbWritePointer(id); }

private:
  uint32_t id;
};

/// A buffer as an endpoint at one of its pointers, whichever way the data goes.
template <CircularBuffer::AddrSelector Pointer>
struct CircularBufferView {
  CircularBuffer cb;

  ALWI uint32_t sendsFrom() const {
    return Pointer == CircularBuffer::AddrSelector::READ_PTR ? cb.sendsFrom() : cb.receivesAt();
  }
  ALWI uint32_t receivesAt() const { return sendsFrom(); }
};

template <CircularBuffer::AddrSelector Pointer>
constexpr CircularBufferView<Pointer> use(const CircularBuffer& cb) {
  return {cb};
}

#ifndef COMPILE_FOR_TRISC
template <>
struct noc_traits_t<CircularBuffer> : tw::LocalTraits {};
template <CircularBuffer::AddrSelector Pointer>
struct noc_traits_t<CircularBufferView<Pointer>> : tw::LocalTraits {};
#endif

namespace experimental {
using ::CircularBuffer, ::CircularBufferView, ::use;
} // namespace experimental
