#include "support/host/Memory.h"

#include "support/Diagnostic.h"
#include "support/Text.h"

#include <sys/mman.h>
#include <unistd.h>

namespace tw::host {

Memory::Memory(size_t size) : size(size) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED)
    throw Error(ErrorKind::Runtime, concat("the host cannot provide ", size, " bytes of memory"));
  bytes = static_cast<std::byte*>(mapped);
}

Memory::~Memory() {
  if (bytes)
    munmap(bytes, size);
}

void Memory::preferHugePages() const { madvise(bytes, size, MADV_HUGEPAGE); }

void Memory::guardFirstPage() const { mprotect(bytes, pageBytes(), PROT_NONE); }

size_t pageBytes() { return sysconf(_SC_PAGESIZE); }

} // namespace tw::host
