#include "tensix/chip/Rewind.h"

#include <algorithm>

namespace tw::tensix {

Rewind::Moment Rewind::now(const Device& device) {
  const std::scoped_lock lock(device.mutex);
  return {device.allocations, device.l1TensorsBegin()};
}

Rewind::Rewind(Device& device, Moment moment, std::span<Buffer* const> tensors)
    : device(device), lock(device.mutex) {
  for (Device::Memory* memory : {&device.dram, &device.l1Tensors}) {
    std::erase_if(memory->buffers, [&](const auto& entry) {
      Buffer* buffer = entry.second;
      const bool isLater =
          buffer->serial() > moment.allocations && std::ranges::count(tensors, buffer) == 0;
      if (auto alive = isLater ? buffer->weak_from_this().lock() : nullptr)
        hidden.push_back(std::move(alive));
      return isLater;
    });
  }
  for (Buffer* buffer : tensors) {
    if (buffer->pages() != 0 &&
        device.memoryOf(buffer->space()).buffers.emplace(buffer->address(), buffer).second) {
      shown.push_back(buffer);
      overwrite(buffer->space(), buffer->address(), buffer->address() + buffer->bankBytes());
    }
  }
  device.rewoundL1 = moment.l1TensorsBegin;
}

Rewind::~Rewind() {
  device.rewoundL1.reset();
  for (const Buffer* buffer : shown)
    device.memoryOf(buffer->space()).buffers.erase(buffer->address());
  for (const auto& buffer : hidden)
    device.memoryOf(buffer->space()).buffers.emplace(buffer->address(), buffer.get());
}

void Rewind::overwriteL1(uint32_t bufferBytes) {
  overwrite(MemorySpace::L1, 0, device.chip().l1Base + bufferBytes);
}

void Rewind::overwrite(MemorySpace space, uint32_t begin, uint32_t end) {
  for (const auto& buffer : hidden)
    if (buffer->space() == space && buffer->address() < end &&
        begin < buffer->address() + buffer->bankBytes())
      buffer->unwritten.loseToTrace();
}

} // namespace tw::tensix
