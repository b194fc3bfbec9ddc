// Gives parts of a `Memory` back to the host.
#pragma once

#include "support/host/Memory.h"

#include <cstdint>
#include <sys/mman.h>

namespace tw::host {

/// The whole pages within the range become zero, and cost nothing until they are touched again.
inline void discardPages(std::byte* begin, std::byte* end) {
  const uintptr_t size = pageBytes();
  const uintptr_t first = (reinterpret_cast<uintptr_t>(begin) + size - 1) / size * size;
  const uintptr_t last = reinterpret_cast<uintptr_t>(end) / size * size;
  if (first < last)
    madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
}

} // namespace tw::host
