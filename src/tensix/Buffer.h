// A tensor's storage on a device: pages dealt in turn to the banks of DRAM or of L1.
#pragma once

#include "tensix/Executor.h"
#include "tensix/HostMemory.h"

#include <memory>
#include <vector>

namespace tw::tensix {

class Device;

enum class MemorySpace : uint8_t { Dram, L1 };

constexpr std::string_view nameOf(MemorySpace space) {
  return space == MemorySpace::Dram ? "DRAM" : "L1";
}

class Buffer {
public:
  /// Throws `Error` if the memory has no room.
  Buffer(std::shared_ptr<Device> device, MemorySpace space, uint32_t pageBytes, uint64_t pages);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  const std::shared_ptr<Device>& device() const { return owner; }
  MemorySpace space() const { return memory; }
  uint32_t address() const { return base; } ///< The same in every bank.
  uint32_t pageStride() const { return stride; }
  uint32_t pages() const { return static_cast<uint32_t>(uses.size()); }
  uint32_t banks() const { return bankCount; }
  uint32_t bankBytes() const { return bankSize; }

  /// `offset` counts from `address()`.
  std::byte* bytes(uint32_t bank, uint32_t offset) const {
    return first + bank * bankStride + offset;
  }
  std::byte* page(uint32_t index) const {
    return bytes(index % bankCount, index / bankCount * stride);
  }
  PageUse& use(uint32_t page) { return uses[page]; }

private:
  std::shared_ptr<Device> owner;
  MemorySpace memory;
  uint32_t stride;
  uint32_t bankCount;
  uint32_t bankSize = 0;
  uint32_t base = 0;
  HostMemory dram; ///< Empty for L1, which belongs to the device.
  std::byte* first = nullptr;
  size_t bankStride = 0;
  std::vector<PageUse> uses;
};

} // namespace tw::tensix
