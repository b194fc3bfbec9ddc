// A processor's loads and stores.

#include "tensix/run/api/HostCalls.h"

#include <cstring>

namespace tw::tensix::api {
namespace {

std::byte* inOwnMemory(const Processor& self, uint32_t address, uint32_t size) {
  const uint64_t offset = address - guest::kLocalBase;
  return offset + size <= guest::kLocalBytes ? self.local + offset : nullptr;
}

void requireInL1(const Processor& self, uint32_t address, uint32_t size, bool writes) {
  if (uint64_t{address} + size > self.machine->chip.l1Bytes)
    self.fault(Check::Address,
               concat(writes ? "a store of " : "a load of ", counted(size, "byte"), " at ",
                      hex(address), " is outside L1 and the processor's own memory"));
}

/// Below the semaphores lie the runtime arguments, and below those the firmware.
void checkReserved(const Processor& self, uint32_t address, uint32_t size, bool writes) {
  const L1Layout& layout = self.machine->layout;
  if (writes && address < layout.firmwareEnd())
    self.fault(Check::Address,
               concat("a store of ", counted(size, "byte"), " at ", hex(address),
                      " overwrites the firmware's part of L1"),
               "look for a null pointer");
  for (const bool common : {false, true})
    if (const uint32_t offset = address - layout.argumentsAddress(self.kernel->role, common);
        !writes && offset < layout.argumentBytes)
      requireArgument(self, (offset + size - 1) / sizeof(uint32_t), common);
}

/// The memory after a buffer is usually another's, so only the pointer's origin shows the mistake.
void checkStaysInBuffer(const Processor& self, uint32_t address, uint32_t size, bool writes,
                        uint32_t base) {
  const CircularBuffer* buffer = self.core->bufferAt(base);
  if (!buffer || self.machine->reachesTensors(base, 1))
    return;
  const bool before = address < buffer->address;
  if (before || address + size > buffer->limit)
    self.report(writes ? Check::Overrun : Check::StrayAccess,
                concat(writes ? "a store of " : "a load of ", counted(size, "byte"), " at offset ",
                       int64_t{address} - buffer->address, " of '", buffer->spec->name,
                       "' lies outside its ", buffer->spec->bytes(), " bytes"),
                before ? "" : "check the buffer's total_size on the host");
}

/// Null unless kernels synchronise by the bytes.
SyncWord* wordOf(const Processor& self, uint32_t address, uint32_t size) {
  const uint32_t start = address & ~3U;
  if (address + size > start + sizeof(uint32_t))
    return nullptr;
  Core& core = *self.core;
  if (self.machine->layout.isForSignals(start))
    return &core.wordAt(start);
  const auto found = core.words.find(start);
  return found == core.words.end() ? nullptr : &found->second;
}

void noteStore(Processor& self, SyncWord* word) {
  Core& core = *self.core;
  if (word) {
    Handover handover;
    self.release(handover);
    word->change(self.clock, core.id, std::move(handover.vectorClock),
                 self.machine->cores().size());
  }
  core.wordChangedAt = std::max(core.wordChangedAt, self.clock);
  core.noteChange();
}

} // namespace

void checkOwned(const Processor& self, uint32_t worker, uint32_t address, uint32_t size,
                const char* what) {
  const Machine& machine = *self.machine;
  const L1Layout& layout = machine.layout;
  if (size == 0 || address + size <= layout.buffersBegin)
    return;
  const Core* core = machine.coreOf(worker);
  const auto owned = [&](uint32_t byte) {
    if (machine.reachesTensors(byte, 1))
      return machine.tensorAt(MemorySpace::L1, byte) != nullptr;
    return core &&
           (byte - layout.scratchAddress() < layout.scratchBytes || core->allocationAt(byte));
  };
  if (!owned(address) || !owned(address + size - 1))
    self.report(Check::StrayAccess,
                concat("a ", what, " of ", counted(size, "byte"), " touches ",
                       machine.describeL1(worker, owned(address) ? address + size - 1 : address,
                                          *self.core),
                       ", which belongs to no buffer or tensor"),
                "on a card a tensor may lie there; give the kernel a circular buffer for this");
}

const std::byte* peek(const Processor& self, uint32_t address, uint32_t size) {
  if (std::byte* own = inOwnMemory(self, address, size))
    return own;
  requireInL1(self, address, size, false);
  self.machine->settle(self.core->worker, address, size);
  return self.core->l1 + address;
}

std::string peekText(const Processor& self, uint32_t address) {
  std::string text;
  while (const char next = static_cast<char>(*peek(self, address++, 1)))
    text += next;
  return text;
}

std::byte* access(Processor& self, uint32_t address, uint32_t size, uint32_t mode, uint32_t base) {
  if (std::byte* own = inOwnMemory(self, address, size))
    return own;
  Machine& machine = *self.machine;
  const bool writes = mode >= abi::Stores;
  if (!writes && self.printDepth != 0)
    return const_cast<std::byte*>(peek(self, address, size));
  requireInL1(self, address, size, writes);
  if (address < machine.layout.buffersBegin)
    checkReserved(self, address, size, writes);
  if (base != 0)
    checkStaysInBuffer(self, address, size, writes, base);
  checkOwned(self, self.core->worker, address, size, writes ? "store" : "load");

  // Other processors can see these bytes, so the access must happen at its place in time.
  self.scheduler->sleepUntil(self.clock);
  machine.settle(self.core->worker, address, size);
  SyncWord* word = wordOf(self, address, size);
  self.notify(event::LoadsOrStores{address, size, static_cast<abi::AccessMode>(mode), word});
  if (writes) {
    machine.executor.overwrites(self.core->l1 + address, size);
    noteStore(self, word);
  } else {
    if (word)
      word->acquire(self, [](uint32_t) { return false; });
    if (word || mode == abi::Polls)
      acquireWrites(self, address, size);
    self.clock += self.timing->l1Load;
  }
  return self.core->l1 + address;
}

void moveBytes(Processor& self, uint32_t to, uint32_t from, uint32_t size, uint32_t base) {
  if (size == 0)
    return;
  const std::byte* source = access(self, from, size, abi::LoadsToMerge, 0);
  std::memmove(access(self, to, size, abi::Stores, base), source, size);
  if (!inOwnMemory(self, from, size) && !inOwnMemory(self, to, size)) {
    const uint32_t worker = self.core->worker;
    self.notify(
        event::MovedBytes{self.machine->inL1(worker, from), self.machine->inL1(worker, to), size});
  }
  self.clock += size / 2; // A load and a store for each word.
}

void setBytes(Processor& self, uint32_t to, uint32_t value, uint32_t size, uint32_t base) {
  if (size == 0)
    return;
  std::memset(access(self, to, size, abi::Stores, base), static_cast<int>(value), size);
  self.clock += size / 4;
}

} // namespace tw::tensix::api
