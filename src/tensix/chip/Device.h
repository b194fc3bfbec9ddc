// A simulated card's memories, and the tensors that lie in them.
#pragma once

#include "tensix/chip/Allocator.h"
#include "tensix/chip/Buffer.h"
#include "tensix/chip/Chip.h"

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

namespace tw::tensix {

/// Recursive, because a launch's `poll` may run code that frees tensors.
class DeviceMutex {
public:
  /// Runs each wait for another thread. A host whose own lock `poll` takes must let go of it here.
  static void (*aroundWait)(const std::function<void()>& wait);

  void lock() {
    if (!mutex.try_lock())
      aroundWait([&] { mutex.lock(); });
  }
  void unlock() { mutex.unlock(); }

private:
  std::recursive_mutex mutex;
};

class Device {
public:
  explicit Device(const Chip& chip);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const Chip& chip() const { return description; }
  void close() { open = false; }
  bool isOpen() const { return open; }
  void requireOpen() const;
  static Error closedError();

  uint32_t banks(MemorySpace space) const;
  uint32_t alignment(MemorySpace space) const;
  /// Sets the top of each L1 aside, for the tensors that ask for it. No tensor may be in L1 yet.
  void reserveSmallL1(uint64_t bytes);
  /// Where the lowest tensor in L1 begins.
  uint32_t l1TensorsBegin() const;

  struct Usage {
    uint32_t total, allocated, largestFree; ///< Bytes in each bank.
  };
  Usage usage(MemorySpace space, bool small) const;

  /// The tensor that holds this address in each bank, or null.
  Buffer* tensorAt(MemorySpace space, uint32_t address) const;

  std::byte* l1(uint32_t worker) const {
    return l1Memory.data() + size_t{worker} * description.l1Bytes;
  }

  /// By which messages, prints and reports name the chip, if it is one of a mesh.
  std::optional<uint32_t> number;

protected:
  mutable DeviceMutex mutex; ///< Held by a launch and by allocation.

private:
  friend class Buffer;
  friend class Rewind;

  struct Memory {
    Allocator allocator;
    std::map<uint32_t, Buffer*> buffers; ///< By address.
  };

  Memory& memoryOf(MemorySpace space) { return space == MemorySpace::Dram ? dram : l1Tensors; }
  Allocator& allocatorOf(MemorySpace space, bool small) {
    return small ? smallL1 : memoryOf(space).allocator;
  }

  const Chip& description;
  std::atomic<bool> open = true;
  Memory dram;
  Memory l1Tensors; ///< They grow down from the top of L1; circular buffers grow up.
  Allocator smallL1;
  host::Memory l1Memory;
  uint64_t allocations = 0;
  std::optional<uint32_t> rewoundL1; ///< Stands for `l1TensorsBegin` during a replay.
};

} // namespace tw::tensix
