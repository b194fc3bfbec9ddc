// A piece of L1 that a ProgramSpec gives to one kernel, as an array and as an endpoint of the NoC.
#pragma once

#include "api/core_local_mem.h"
#include "api/debug/assert.h"
#include "experimental/kernel_args.h"

namespace tw {

/// What `scratch::name` is. Its memory is that of a circular buffer which nothing else uses.
struct ScratchpadInBuffer {
  uint32_t buffer;
  uint32_t bytes;
};

} // namespace tw

using ScratchpadBindingToken = tw::ScratchpadInBuffer;

template <typename T>
class Scratchpad {
public:
  ALWI explicit Scratchpad(const ScratchpadBindingToken& token)
      : first(tw::host::cbWritePointer(token.buffer)), bytes(token.bytes) {}

  ALWI T& operator[](uint32_t index) const {
    ASSERT(index < size());
    return first[index];
  }
  uint32_t size() const { return bytes / sizeof(T); }
  uint32_t size_in_bytes() const { return bytes; }
  uint32_t get_base_address() const { return first.get_address(); }
  CoreLocalMem<T> local_mem() const { return first; }
  CoreLocalMem<T> begin() const { return first; }
  CoreLocalMem<T> end() const { return first + size(); }
  tw::ScopedLock scoped_lock(uint32_t offset, uint32_t elements) const { return {}; }

  uint32_t sendsFrom() const { return get_base_address(); }
  uint32_t receivesAt() const { return get_base_address(); }

private:
  CoreLocalMem<T> first;
  uint32_t bytes;
};

#ifndef COMPILE_FOR_TRISC
template <typename T>
struct noc_traits_t<Scratchpad<T>> : tw::LocalTraits {};
#endif
