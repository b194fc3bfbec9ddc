// This core's shard of a tensor in L1, as an array and as an endpoint of the NoC.
#pragma once

#include "api/core_local_mem.h"
#include "api/debug/assert.h"
#include "api/tensor/tensor_binding_token.h"

template <typename T>
class LocalTensorAccessor {
public:
  ALWI explicit LocalTensorAccessor(uint32_t address) : first(uintptr_t{address}) {
    ASSERT(address % alignof(T) == 0);
  }
  template <uint32_t First, uint32_t Address>
  ALWI explicit LocalTensorAccessor(tensor_accessor::TensorBindingToken<First, Address> token)
      : LocalTensorAccessor(token.address()) {
    static_assert(!TensorAccessorArgs<First>::is_dram, "no part of a tensor in DRAM is local");
  }

  ALWI T& operator[](uint32_t index) const { return first[index]; }
  uint32_t get_bank_base_address() const { return first.get_address(); }
  CoreLocalMem<T> local_mem() const { return first; }
  tw::ScopedLock scoped_lock(uint32_t offset, uint32_t elements) const { return {}; }

  uint32_t sendsFrom() const { return get_bank_base_address(); }
  uint32_t receivesAt() const { return get_bank_base_address(); }

private:
  CoreLocalMem<T> first;
};

#ifndef COMPILE_FOR_TRISC
template <typename T>
struct noc_traits_t<LocalTensorAccessor<T>> : tw::LocalTraits {};
#endif
