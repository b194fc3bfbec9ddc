// One launch: the cores that a program occupies, the network between them, and the clock.
#pragma once

#include "tensix/Core.h"
#include "tensix/Device.h"
#include "tensix/Executor.h"
#include "tensix/L1Layout.h"
#include "tensix/Signals.h"
#include "tensix/compute/Inspector.h"
#include "tensix/print/Printer.h"
#include "tensix/validity/Validity.h"

#include <algorithm>
#include <set>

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
    return (address >= layout.buffersBegin && uint64_t{address} + size <= layout.buffersEnd) ||
           (!layout.backingTensors.empty() && backsBuffer(tensorAt(MemorySpace::L1, address)));
  }
  bool backsBuffer(const Buffer* tensor) const {
    return std::ranges::count(layout.backingTensors, tensor) != 0;
  }
  /// By node. Some may have no kernel.
  std::span<const Core> cores() const { return nodes; }
  /// Null for a worker outside the program's grid.
  Core* coreOf(uint32_t worker) const { return coreOfWorker[worker]; }

  bool reachesTensors(uint32_t address, uint32_t size) const {
    return uint64_t{address} + size > layout.tensorsBegin;
  }

  /// Waits for the deferred work that may touch these bytes of a worker's L1.
  void settle(uint32_t worker, uint32_t address, uint32_t size) {
    if (reachesTensors(address, size))
      executor.join();
    else if (uint64_t{address} + size > layout.buffersBegin && address < layout.buffersEnd)
      executor.join(worker);
  }

  void noteQueued(const Processor& processor, const Command& command) const {
    if (values)
      values->queued(processor, Command(command));
  }

  /// A push, a pop, a write of data or the end of a kernel: what an endless spin never does.
  void noteEffect() { cyclesWithoutEffect = 0; }

  /// Memory in the user's names. `here` is the core that the reader of the message has in mind.
  std::string describeL1(uint32_t worker, uint32_t address, const Core& here) const;
  std::string describePage(const Buffer& tensor, uint32_t page) const;
  std::string describeTensor(const Buffer& tensor) const;

  /// Throws it if its check is an error. Warnings are given after the launch, and only the first of
  /// a check at each place.
  void addFinding(Check check, Diagnostic finding);
  /// False if the check is off, or has already reported this processor's site.
  bool wantsFinding(Check check, const Processor& processor) {
    return options.severities[check] != Severity::Off &&
           !reported.contains({check, processor.image, processor.site});
  }
  void noteFinding(Check check, const Processor& processor) {
    reported.insert({check, processor.image, processor.site});
  }

  std::span<const std::shared_ptr<const KernelImage>> kernelImages() const { return images; }

  const Chip& chip;
  const Program& program;
  const std::span<Buffer* const> tensors;
  const LaunchOptions& options;
  const L1Layout layout;
  Executor& executor;
  Scheduler scheduler;
  Noc noc;
  Signals signals{*this};
  Races races{*this};
  Validity validity{*this};
  uint64_t cyclesWithoutEffect = 0;
  trace::Report report;
  Recorder recorder{*this};
  Printer printer{*this};
  std::unique_ptr<Inspector> values; ///< Only for `LaunchOptions::exact` and `checkValues`.

private:
  [[noreturn]] void refuse(std::string message, std::string hint = {}) const;
  std::string describeProgress() const;
  void mapNoc();
  void setUp(Core& core, uint32_t node);
  void startKernels();
  void start(Processor& processor, const Kernel& kernel, const KernelImage& image);

  Device& device;
  std::array<Target, 1U << (2 * abi::kNocCoordinateBits)> targets;
  std::vector<uint64_t> dramAddresses;
  std::vector<uint64_t> l1Addresses;
  std::vector<std::shared_ptr<const KernelImage>> images;
  std::vector<std::vector<uint32_t>> commonArguments; ///< By kernel.
  std::vector<Diagnostic> warnings;
  std::set<std::tuple<Check, const KernelImage*, uint32_t>> reported;
  std::vector<Core*> coreOfWorker;
  size_t stacksInUse = 0;
  std::vector<Core> nodes; ///< Last, so that parked fibers unwind while their code is loaded.
};

} // namespace tw::tensix
