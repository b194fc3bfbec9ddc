// A simulated card: its memories, and the place where programs are launched.
#pragma once

#include "support/Checks.h"
#include "support/Poll.h"
#include "support/Program.h"
#include "tensix/Allocator.h"
#include "tensix/Buffer.h"
#include "tensix/Chip.h"
#include "trace/Report.h"

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <span>

namespace tw::tensix {

class Executor;
class FiberStacks;
struct Snapshot;

struct LaunchOptions {
  /// Host threads for tile arithmetic, the caller's included. 0 chooses for the machine.
  uint32_t threads = 0;
  bool exact = false;       ///< Compute without the chip's rounding.
  bool checkValues = false; ///< Trace NaNs, infinities and unwritten pages in the outputs.
  bool keepEvents = false;  ///< The report holds every event, and not only totals.
  uint64_t spinLimit = 4'000'000'000; ///< Cycles that a kernel may run without any effect.
  std::string printCores; ///< The nodes that print, as TT_METAL_DPRINT_CORES names them.

  Severities severities;
  bool takesSnapshot = false;
  Poll poll;
  /// Takes whole lines of what kernels print. Not to be called on a kernel's stack.
  std::function<void(std::string_view)> print;
  /// Called after the launch, also one that has failed.
  std::function<void(const Diagnostic&)> warn;
  /// Called after a launch that has ended well and `takesSnapshot`, with the device unlocked.
  std::function<void(Snapshot)> deliver;
};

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
  ~Device();

  const Chip& chip() const { return description; }
  void close() { open = false; }
  bool isOpen() const { return open; }
  void requireOpen() const;

  /// Runs a program to its end. A fault throws `Error` and leaves the device usable.
  trace::Report launch(const Program& program, std::span<Buffer* const> tensors,
                       const LaunchOptions& options);

  uint32_t banks(MemorySpace space) const;
  uint32_t alignment(MemorySpace space) const;
  /// Where the lowest tensor in L1 begins.
  uint32_t l1TensorsBegin() const;

private:
  friend class Buffer;
  friend class Machine;

  struct Memory {
    Allocator allocator;
    std::map<uint32_t, Buffer*> buffers; ///< By address.
  };

  Memory& memoryOf(MemorySpace space) { return space == MemorySpace::Dram ? dram : l1Tensors; }
  std::byte* l1(uint32_t worker) const {
    return l1Memory.data() + size_t{worker} * description.l1Bytes;
  }

  const Chip& description;
  std::atomic<bool> open = true;
  mutable DeviceMutex mutex; ///< Held by a launch and by allocation.
  Memory dram;
  Memory l1Tensors; ///< They grow down from the top of L1; circular buffers grow up.
  HostMemory l1Memory;
  // Kept between launches so that each need not fault them in again.
  HostMemory localMemory;
  HostMemory registerMemory;
  std::unique_ptr<FiberStacks> stacks;
  std::unique_ptr<Executor> executor;
};

} // namespace tw::tensix
