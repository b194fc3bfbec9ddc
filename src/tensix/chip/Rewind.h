// A trace replays launches on the addresses that they had when it was captured, whatever has been
// freed or allocated since. A `Rewind` shows one such launch the device's memory as it was then.
#pragma once

#include "tensix/chip/Device.h"

#include <span>

namespace tw::tensix {

class Rewind {
public:
  /// A point in a device's history of allocations.
  struct Moment {
    uint64_t allocations = 0;
    uint32_t l1TensorsBegin = 0;
  };
  static Moment now(const Device& device);

  /// The launch sees `tensors`, and the buffers that were allocated before `moment`. A later one
  /// that shares an address with one of `tensors` loses its contents, as on a card.
  Rewind(Device& device, Moment moment, std::span<Buffer* const> tensors);
  Rewind(const Rewind&) = delete;
  Rewind& operator=(const Rewind&) = delete;
  ~Rewind();

  /// Later buffers lose their contents to the launch's circular buffers too.
  void overwriteL1(uint32_t bufferBytes);

private:
  void overwrite(MemorySpace space, uint32_t begin, uint32_t end);

  Device& device;
  std::unique_lock<DeviceMutex> lock;
  std::vector<std::shared_ptr<Buffer>> hidden;
  std::vector<Buffer*> shown; ///< Those that own no address.
};

} // namespace tw::tensix
