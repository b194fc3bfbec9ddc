#include "tensix/Buffer.h"

#include "tensix/Device.h"

namespace tw::tensix {

Buffer::Buffer(std::shared_ptr<Device> device, MemorySpace space, uint32_t pageBytes,
               uint64_t pages)
    : owner(std::move(device)), memory(space), stride(alignUp(pageBytes, owner->alignment(space))),
      bankCount(owner->banks(space)) {
  const uint64_t wanted = (pages + bankCount - 1) / bankCount * stride;
  const std::scoped_lock lock(owner->mutex);
  owner->requireOpen();
  Device::Memory& pool = owner->memoryOf(space);
  const std::optional<uint32_t> found = pool.allocator.allocate(wanted);
  if (!found)
    throw Error(ErrorKind::Runtime,
                concat("out of ", nameOf(space), ": a tensor needs ", wanted, " bytes in each of ",
                       bankCount, " banks, and the largest free range has ",
                       pool.allocator.largestGap()),
                space == MemorySpace::L1 ? "place it in DRAM, or free other L1 tensors"
                                         : "free the tensors that are no longer needed");
  base = *found;
  bankSize = wanted;
  try {
    uses.resize(pages);
    if (space == MemorySpace::Dram) {
      dram = HostMemory(wanted * bankCount);
      dram.preferHugePages();
    }
  } catch (...) {
    pool.allocator.release(base);
    throw;
  }
  first = space == MemorySpace::Dram ? dram.data() : owner->l1(0) + base;
  bankStride = space == MemorySpace::Dram ? wanted : owner->chip().l1Bytes;
  pool.buffers.emplace(base, this);
}

Buffer::~Buffer() {
  const std::scoped_lock lock(owner->mutex);
  Device::Memory& pool = owner->memoryOf(memory);
  pool.buffers.erase(base);
  pool.allocator.release(base);
}

} // namespace tw::tensix
