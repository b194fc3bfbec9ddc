#include "ops/Device.h"

namespace tw::ops {

std::shared_ptr<tensix::Buffer> Device::allocate(tensix::MemorySpace space, uint32_t pageBytes,
                                                 uint64_t pages,
                                                 std::optional<tensix::Sharding> sharding) {
  auto buffer = std::make_shared<tensix::Buffer>(shared_from_this(), space, pageBytes, pages,
                                                 std::move(sharding));
  if (space == tensix::MemorySpace::L1) {
    const std::scoped_lock lock(listMutex);
    inL1[buffer->address()] = buffer;
  }
  return buffer;
}

uint32_t Device::l1TensorsBegin() const {
  const std::scoped_lock lock(listMutex);
  for (const auto& [address, buffer] : inL1)
    if (!buffer.expired())
      return address;
  return chip().l1Bytes;
}

} // namespace tw::ops
