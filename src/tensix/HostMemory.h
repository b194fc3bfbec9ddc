// Zeroed host memory that costs nothing until it is touched.
#pragma once

#include "support/Diagnostic.h"
#include "support/Text.h"

#include <cstddef>
#include <sys/mman.h>
#include <utility>

namespace tw::tensix {

class HostMemory {
public:
  HostMemory() = default;

  explicit HostMemory(size_t size) : size(size) {
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
      throw Error(ErrorKind::Runtime, concat("the host cannot provide ", size, " bytes of memory"));
    bytes = static_cast<std::byte*>(mapped);
  }

  HostMemory(HostMemory&& other) noexcept { *this = std::move(other); }

  HostMemory& operator=(HostMemory&& other) noexcept {
    std::swap(bytes, other.bytes);
    std::swap(size, other.size);
    return *this;
  }

  ~HostMemory() {
    if (bytes)
      munmap(bytes, size);
  }

  /// For memory that will be used densely.
  void preferHugePages() const { madvise(bytes, size, MADV_HUGEPAGE); }

  std::byte* data() const { return bytes; }

private:
  std::byte* bytes = nullptr;
  size_t size = 0;
};

} // namespace tw::tensix
