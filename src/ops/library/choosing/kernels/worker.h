// What the kernels of this family share: a worker's tensors, its memory and its jobs.
//
// The compile-time arguments are the worker's number, `kSettings` of the kernel's own, and then the
// accessors. The common runtime arguments begin with the tensors' addresses.
#pragma once

#include "api/dataflow/dataflow_api.h"
#include "api/debug/assert.h"
#include "arguments.h"
#include "gather/records.h"

#include <algorithm>
#include <type_traits>

namespace choosing {

constexpr uint32_t kWorker = get_compile_time_arg_val(0);
constexpr uint32_t kAlignment = 64; ///< Of a read from DRAM, on the stricter chip.

template <uint32_t Bytes>
using Bits =
    std::conditional_t<Bytes == 1, uint8_t, std::conditional_t<Bytes == 2, uint16_t, uint32_t>>;

template <uint32_t Index>
constexpr auto accessorArguments() {
  if constexpr (Index == 0)
    return TensorAccessorArgs<Index + 1 + kSettings>();
  else
    return TensorAccessorArgs<accessorArguments<Index - 1>().next_compile_time_args_offset()>();
}

template <uint32_t Index>
auto accessorOf() {
  return TensorAccessor(accessorArguments<Index>(), get_common_arg_val<uint32_t>(Index));
}

/// Where an element of type T lies in the kernel's tensor `Index`.
template <uint32_t Index, typename T>
uint64_t addressOf(uint32_t row, uint32_t column) {
  return accessorOf<Index>().get_noc_addr(row, column * sizeof(T));
}

inline uint32_t inL1(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

/// Starts to read `count` elements from any column, and returns where they will be. That is less
/// than `kAlignment` bytes beyond `room`.
template <uint32_t Index, typename T>
T* startRead(uint32_t row, uint32_t column, uint32_t count, T* room) {
  const uint32_t before = column % (kAlignment / sizeof(T));
  if (count != 0)
    noc_async_read(addressOf<Index, T>(row, column - before), inL1(room),
                   (before + count) * sizeof(T));
  return room + before;
}

template <uint32_t Index, typename T>
void startWrite(uint32_t row, uint32_t column, uint32_t count, const T* from) {
  noc_async_write(inL1(from), addressOf<Index, T>(row, column), count * sizeof(T));
}

/// The strips of a pair of rows in the kernel's tensor `Index`.
template <uint32_t Index, typename T>
class Strips {
public:
  /// The pair begins at the even `row` of a matrix.
  Strips(const Tiled& shape, uint32_t matrix, uint32_t row)
      : firstTile((matrix * shape.tileRows() + row / 32) * shape.tileColumns()),
        firstElement(row % 32 / 16 * 2 * kFaceElements + row % 16 * kStripColumns) {}

  /// `column` is the first of a strip.
  uint64_t at(uint32_t column, uint32_t side = 0) const {
    const uint32_t element =
        firstElement + (column & kStripColumns) * (kFaceElements / kStripColumns);
    return tensor.get_noc_addr(firstTile + column / 32,
                               (element + side * kStripColumns) * sizeof(T));
  }

private:
  static constexpr uint32_t kFaceElements = 256;

  const decltype(accessorOf<Index>()) tensor = accessorOf<Index>();
  const uint32_t firstTile;
  const uint32_t firstElement;
};

/// A card's compiler must not keep a value of L1 in a register across a transfer, nor move a store.
inline void fence() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

inline void awaitReads() {
  noc_async_read_barrier();
  fence();
}

/// Hands out the worker's buffer. The host counts the same bytes with `roomFor`.
class Memory {
public:
  template <typename T>
  T* take(uint32_t count) {
    T* const first = reinterpret_cast<T*>(next);
    next += (count * sizeof(T) + 2 * kAlignment - 1) / kAlignment * kAlignment;
    return first;
  }

private:
  uint32_t next = (get_write_ptr(kOwn + kWorker) + kAlignment - 1) / kAlignment * kAlignment;
};

template <typename Job>
void forJobs(Job job) {
  const auto jobs = recordAt<Jobs, false>(0);
  for (uint32_t next = jobs.first; next < jobs.end; next += jobs.step) {
    job(next);
    noc_async_writes_flushed();
    fence();
  }
  noc_async_write_barrier();
}

/// The bfloat16 that comes last in a sort.
constexpr uint16_t worstOf(bool descending) { return descending ? 0xFF80 : 0x7FFF; }

} // namespace choosing
