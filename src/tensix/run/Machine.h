// The chip during one launch: the cores that a program occupies, the network between them, and the
// clock. Whatever only watches it is an observer; see Observer.h.
#pragma once

#include "tensix/chip/Device.h"
#include "tensix/chip/L1Layout.h"
#include "tensix/run/LaunchOptions.h"
#include "tensix/run/Workspace.h"

#include <algorithm>
#include <set>

namespace tw::tensix {

class CompiledCalls;
class Trial;
struct Routers;

/// How far a loop may run ahead before the other processors, and Ctrl-C, get their turn.
inline constexpr Cycles kQuantum = 1'000'000;

class Machine {
public:
  /// Throws `Error` if the program does not compile or does not fit the device. The kernels' code
  /// is that of `builtAs`, which may differ from `program` in the fidelity and in buffers' formats.
  Machine(Device& device, Workspace& workspace, const Program& program, const Program& builtAs,
          std::span<Buffer* const> tensors, const LaunchOptions& options,
          std::span<const HostCall> calls, Routers* routers);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// Before `start`: makes the launch keep values in float32. `Numerics::Exact` has done so.
  ExactValues& keepExactValues();
  /// Null unless it does.
  ExactValues* exactValues() const { return exact.get(); }

  /// Once, before the scheduler runs. The executor may use so many host `threads`.
  void start(Observer& observer, uint32_t threads);
  /// For an observer, on the stack of a processor: pauses the scheduler, which goes on here.
  void stop(Stop where) {
    stoppedAt = std::move(where);
    scheduler.pause();
  }
  /// Where it has stopped since the last call, if it has. All data work is then done.
  std::optional<Stop> takeStop();
  std::string describeProgress() const;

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

  MemoryAddress inL1(uint32_t worker, uint32_t address) const {
    return {reachesTensors(address, 1) ? tensorAt(MemorySpace::L1, address) : nullptr, worker,
            address};
  }

  /// Whether the program has promised that no kernel writes it, and none has so far.
  bool isConstant(const Buffer& tensor) const {
    return std::ranges::count(constants, &tensor) != 0;
  }
  void noteWritten(const Buffer& tensor) { std::erase(constants, &tensor); }

  /// Whether the range is in circular buffers, whose accesses go in order through the core's log.
  bool inBuffers(uint32_t address, uint32_t size) const {
    return (address >= layout.buffersBegin && uint64_t{address} + size <= layout.buffersEnd) ||
           (!layout.backingTensors.empty() && backsBuffer(tensorAt(MemorySpace::L1, address)));
  }
  bool backsBuffer(const Buffer* tensor) const {
    return std::ranges::count(layout.backingTensors, tensor) != 0;
  }
  /// By node. Some may have no kernel.
  std::span<const Core> cores() const { return nodes; }
  uint32_t processorCount() const { return nodes.size() * kProcessorsPerCore; }
  /// By `Processor::number`.
  Processor& processorAt(uint32_t number) {
    return nodes[number / kProcessorsPerCore].processors[number % kProcessorsPerCore];
  }
  /// One of this chip's, or one that has visited it.
  Core& coreWithId(NodeId id);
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

  /// A push, a pop, a write of data or the end of a kernel: what an endless spin never does.
  void noteEffect() { cyclesWithoutEffect = 0; }

  /// Memory in the user's names. `here` is the core that the reader of the message has in mind.
  std::string describeL1(uint32_t worker, uint32_t address, const Core& here) const;
  std::string describePage(const Buffer& tensor, uint32_t page) const;
  std::string describeTensor(const Buffer& tensor) const;

  /// Throws it if its check is an error. Warnings are given after the launch, and only the first of
  /// a check at each place.
  void addFinding(Check check, Diagnostic finding);
  /// False if the check is off, or has already reported this site of this kernel.
  bool wantsFinding(Check check, CallSite call) const {
    return options.severities[check] != Severity::Off &&
           !reported.contains({check, call.processor->image, call.site});
  }
  void noteFinding(Check check, CallSite call) {
    reported.insert({check, call.processor->image, call.site});
  }
  std::span<const Diagnostic> warnings() const { return warningsSoFar; }

  std::span<const std::shared_ptr<const KernelImage>> kernelImages() const { return images; }

  const Chip& chip;
  const Program& program;
  const std::span<Buffer* const> tensors;
  const LaunchOptions& options;
  const L1Layout layout;
  Executor& executor;
  Routers* const routers;                   ///< Null unless packets can reach other chips.
  const std::optional<uint32_t> chipNumber; ///< `Device::number`.
  Observer* observer = nullptr;
  Trial* trial = nullptr; ///< Set before `start`, if the launch is one.
  Scheduler scheduler;
  Noc noc;
  Signals signals{*this};
  std::shared_ptr<CompiledCalls> compiledCalls; ///< Of SFPI code; null until some runs.
  /// Of rings that kernels install and the program does not name: by index, pages and page size.
  std::map<std::array<uint32_t, 3>, CircularBufferSpec> unnamedBuffers;

  uint64_t cyclesWithoutEffect = 0;
  /// If set, it hears of each tensor that the launch does not list, before a kernel touches it.
  std::function<void(Buffer&)> reachesUnlisted;

private:
  [[noreturn]] void refuse(std::string message, std::string hint = {}) const;
  void mapNoc();
  void setUp(Core& core, uint32_t node);
  void startKernels(const Program& builtAs, std::span<const HostCall> calls);
  void spawn(Processor& processor, const Kernel& kernel, const KernelImage& image);

  Device& device;
  Workspace& workspace;
  std::vector<const Buffer*> constants;
  std::unique_ptr<ExactValues> exact;
  std::optional<Stop> stoppedAt;
  std::array<Target, 1U << (2 * abi::kNocCoordinateBits)> targets;
  std::vector<uint64_t> dramAddresses;
  std::vector<uint64_t> l1Addresses;
  std::vector<std::shared_ptr<const KernelImage>> images;
  std::vector<std::vector<uint32_t>> commonArguments; ///< By kernel.
  std::vector<Diagnostic> warningsSoFar;
  std::set<std::tuple<Check, const KernelImage*, uint32_t>> reported;
  std::vector<Core*> coreOfWorker;
  size_t stacksInUse = 0;
  std::vector<Core> nodes; ///< Last, so that parked fibers unwind while their code is loaded.
};

} // namespace tw::tensix
