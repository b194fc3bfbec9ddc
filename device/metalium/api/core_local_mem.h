// A pointer into this core's L1 that is also an endpoint of the NoC.
#pragma once

#include "api/lock.h"
#include "tilewright/base.h"

#ifndef COMPILE_FOR_TRISC
#include "api/dataflow/endpoints.h"
#include "api/tensor/noc_traits.h"
#endif

template <typename T, typename Address = uintptr_t>
class CoreLocalMem {
public:
  CoreLocalMem(Address address) : pointer(reinterpret_cast<T*>(address)) {}
  CoreLocalMem(T* pointer) : pointer(pointer) {}

  T* get_unsafe_ptr() const { return pointer; }
  Address get_address() const { return reinterpret_cast<uintptr_t>(pointer); }
  tw::ScopedLock scoped_lock(size_t elements) const { return {}; }

  T& operator[](uint32_t index) const { return pointer[index]; }
  T& operator*() const { return *pointer; }
  T* operator->() const { return pointer; }
  explicit operator bool() const { return pointer != nullptr; }

  CoreLocalMem operator+(ptrdiff_t count) const { return pointer + count; }
  CoreLocalMem operator-(ptrdiff_t count) const { return pointer - count; }
  ptrdiff_t operator-(const CoreLocalMem& other) const { return pointer - other.pointer; }
  CoreLocalMem& operator+=(ptrdiff_t count) { return *this = *this + count; }
  CoreLocalMem& operator-=(ptrdiff_t count) { return *this += -count; }
  CoreLocalMem& operator++() { return *this += 1; }
  CoreLocalMem& operator--() { return *this -= 1; }
  CoreLocalMem operator++(int) { return pointer++; }
  CoreLocalMem operator--(int) { return pointer--; }

  bool operator==(const CoreLocalMem&) const = default;
  ptrdiff_t operator<=>(const CoreLocalMem& other) const { return *this - other; }

  uint32_t sendsFrom() const { return get_address(); }
  uint32_t receivesAt() const { return get_address(); }

private:
  T* pointer;
};

#ifndef COMPILE_FOR_TRISC
template <typename T, typename Address>
struct noc_traits_t<CoreLocalMem<T, Address>> : tw::LocalTraits {};
#endif

namespace experimental {
using ::CoreLocalMem;
} // namespace experimental
