// One launch: the cores that a program occupies, the network between them, and the clock.
#pragma once

#include "tensix/Core.h"
#include "tensix/Device.h"
#include "tensix/Signals.h"

#include <algorithm>

namespace tw::tensix {

class Machine {
public:
  /// Throws `Error` if the program does not compile or does not fit the device.
  Machine(Device& device, const Program& program, std::span<Buffer* const> tensors,
          const LaunchOptions& options);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  trace::Report run();

  /// What answers at a translated coordinate.
  struct Target {
    enum class Kind : uint8_t { Nothing, Worker, Dram };
    Kind kind = Kind::Nothing;
    uint8_t index = 0; ///< Of the worker or the bank.
  };

  Target targetAt(uint64_t nocAddress) const {
    return targets[(nocAddress >> abi::kNocOffsetBits) % targets.size()];
  }
  /// The NoC address of offset 0 in each bank.
  const std::vector<uint64_t>& bankAddresses(MemorySpace space) const {
    return space == MemorySpace::Dram ? dramAddresses : l1Addresses;
  }
  std::byte* l1(uint32_t worker) const { return device.l1(worker); }

  /// The tensor that holds this address in each bank, or null.
  Buffer* tensorAt(MemorySpace space, uint32_t address) const;

  /// Whether the range is in circular buffers, whose accesses go in order through the core's queue.
  bool inBuffers(uint32_t address, uint32_t size) const {
    return (address >= chip.l1Base && uint64_t{address} + size <= buffersEnd) ||
           (!backingTensors.empty() && backsBuffer(tensorAt(MemorySpace::L1, address)));
  }
  bool backsBuffer(const Buffer* tensor) const {
    return std::ranges::count(backingTensors, tensor) != 0;
  }
  uint32_t semaphoreAddress(uint32_t id) const {
    return chip.l1Base - (kSemaphoresPerCore - id) * abi::kSemaphoreStride;
  }
  uint32_t scratchAddress() const { return buffersEnd; }
  /// Null for a worker outside the program's grid.
  Core* coreOf(uint32_t worker) const { return coreOfWorker[worker]; }

  bool reachesTensors(uint32_t address, uint32_t size) const {
    return uint64_t{address} + size > tensorsBegin;
  }

  /// Waits for the deferred work that may touch these bytes of a worker's L1.
  void settle(uint32_t worker, uint32_t address, uint32_t size) {
    if (reachesTensors(address, size))
      executor.join();
    else if (uint64_t{address} + size > chip.l1Base && address < buffersEnd)
      executor.join(worker);
  }

  const Chip& chip;
  const Program& program;
  const std::span<Buffer* const> tensors;
  Executor& executor;
  Scheduler scheduler;
  Noc noc;
  Signals signals{*this};
  trace::Report report;

private:
  void checkGrid() const;
  std::vector<CircularBuffer> placeBuffers();
  uint32_t placeOnTensor(const CircularBufferSpec& spec);
  void clearSemaphores(const Core& core) const;
  void mapNoc();
  void startKernels();
  void start(Processor& processor, const Kernel& kernel, const KernelImage& image);

  Device& device;
  const LaunchOptions& options;
  uint32_t buffersEnd = 0;
  uint32_t tensorsBegin = 0;
  std::array<Target, 1U << (2 * abi::kNocCoordinateBits)> targets;
  std::vector<uint64_t> dramAddresses;
  std::vector<uint64_t> l1Addresses;
  std::vector<std::shared_ptr<const KernelImage>> images;
  std::vector<const Buffer*> backingTensors;
  std::vector<Core*> coreOfWorker;
  size_t stacksInUse = 0;
  std::vector<Core> cores; ///< Last, so that parked fibers unwind while their code is loaded.
};

} // namespace tw::tensix
