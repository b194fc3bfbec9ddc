#include "ops/tensor/GlobalSemaphore.h"

namespace tw::ops {

GlobalSemaphore GlobalSemaphore::onEveryCore(const DevicePtr& device, uint32_t initialValue) {
  const uint32_t cores = device->chip().workers.size();
  GlobalSemaphore made = {Tensor({{cores, 1}, DataFormat::UInt32, Layout::RowMajor}, device,
                                 {tensix::MemorySpace::L1})};
  made.reset(initialValue);
  return made;
}

void GlobalSemaphore::reset(uint32_t value) {
  const std::vector<uint32_t> values(words.spec().elements(), value);
  words.write(std::as_bytes(std::span(values)));
}

std::string GlobalSemaphore::describe() const {
  return concat("GlobalSemaphore(", words.isAllocated() ? address() : 0, ')');
}

} // namespace tw::ops
