#include "tensix/Device.h"

#include "tensix/Machine.h"
#include "tensix/Snapshot.h"

namespace tw::tensix {
namespace {

/// Address 0 is never a tensor's, so an address that a kernel forgot to set is caught. Metalium
/// keeps a little over 1 MiB for itself, so a card can put each tensor where it lies here.
constexpr uint32_t kDramBase = 4 << 20;

void justWait(const std::function<void()>& wait) { wait(); }

} // namespace

void (*DeviceMutex::aroundWait)(const std::function<void()>&) = justWait;

Device::Device(const Chip& chip)
    : description(chip), dram{.allocator = {kDramBase, chip.dramBankBytes, chip.dramReadAlignment,
                                            Allocator::Direction::Up}},
      l1Tensors{.allocator = {chip.l1Base, chip.l1Bytes, chip.dramReadAlignment,
                              Allocator::Direction::Down}},
      l1Memory(size_t{chip.workers.size()} * chip.l1Bytes),
      localMemory(size_t{chip.workers.size()} * kProcessorsPerCore * guest::kLocalBytes),
      registerMemory(size_t{chip.workers.size()} * sizeof(Registers)),
      stacks(std::make_unique<FiberStacks>()),
      executor(std::make_unique<Executor>(chip.workers.size(),
                                          size_t{chip.workers.size()} * chip.l1Bytes)) {}

Device::~Device() = default;

void Device::requireOpen() const {
  if (!open)
    throw Error(ErrorKind::Runtime, "the device has been closed",
                "open one with ttnn.open_device(), and make the tensors on it");
}

uint32_t Device::banks(MemorySpace space) const {
  return space == MemorySpace::Dram ? description.dramBanks.size() : description.workers.size();
}

uint32_t Device::alignment(MemorySpace space) const {
  return space == MemorySpace::Dram ? description.dramReadAlignment : kL1Alignment;
}

uint32_t Device::l1TensorsBegin() const {
  const std::scoped_lock lock(mutex);
  return l1Tensors.allocator.lowest();
}

trace::Report Device::launch(const Program& program, std::span<Buffer* const> tensors,
                             const LaunchOptions& options) {
  std::unique_lock lock(mutex);
  requireOpen();
  if (!options.takesSnapshot)
    return Machine(*this, program, tensors, options).run();
  Snapshot snapshot;
  trace::Report report = runWithSnapshot(Machine(*this, program, tensors, options), snapshot);
  lock.unlock();
  options.deliver(std::move(snapshot));
  return report;
}

} // namespace tw::tensix
