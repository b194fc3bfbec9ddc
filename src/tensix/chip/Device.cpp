#include "tensix/chip/Device.h"

#include "support/Text.h"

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
      smallL1(chip.l1Bytes, chip.l1Bytes, chip.dramReadAlignment, Allocator::Direction::Down),
      l1Memory(size_t{chip.workers.size()} * chip.l1Bytes) {}

void Device::requireOpen() const {
  if (!open)
    throw closedError();
}

Error Device::closedError() {
  return {ErrorKind::Runtime, "the device has been closed",
          "open one with ttnn.open_device(), and make the tensors on it"};
}

uint32_t Device::banks(MemorySpace space) const {
  return space == MemorySpace::Dram ? description.dramBanks.size() : description.workers.size();
}

uint32_t Device::alignment(MemorySpace space) const {
  return space == MemorySpace::Dram ? description.dramReadAlignment : kL1Alignment;
}

void Device::reserveSmallL1(uint64_t bytes) {
  const std::scoped_lock lock(mutex);
  if (bytes > description.usableL1() || !l1Tensors.buffers.empty())
    throw Error(ErrorKind::Value, concat("'l1_small_size' must be at most the ",
                                         description.usableL1(), " free bytes of L1, not ", bytes));
  const uint32_t alignment = description.dramReadAlignment;
  const uint32_t begin = description.l1Bytes - alignUp(bytes, alignment);
  l1Tensors.allocator = {description.l1Base, begin, alignment, Allocator::Direction::Down};
  smallL1 = {begin, description.l1Bytes, alignment, Allocator::Direction::Down};
}

uint32_t Device::l1TensorsBegin() const {
  const std::scoped_lock lock(mutex);
  return rewoundL1.value_or(l1Tensors.allocator.lowest());
}

Device::Usage Device::usage(MemorySpace space, bool small) const {
  const std::scoped_lock lock(mutex);
  const Allocator& allocator =
      small ? smallL1 : (space == MemorySpace::Dram ? dram : l1Tensors).allocator;
  return {allocator.size(), allocator.allocated(), allocator.largestGap()};
}

Buffer* Device::tensorAt(MemorySpace space, uint32_t address) const {
  const std::map<uint32_t, Buffer*>& all = (space == MemorySpace::Dram ? dram : l1Tensors).buffers;
  const auto after = all.upper_bound(address);
  Buffer* buffer = after == all.begin() ? nullptr : std::prev(after)->second;
  return buffer && address - buffer->address() < buffer->bankBytes() ? buffer : nullptr;
}

} // namespace tw::tensix
