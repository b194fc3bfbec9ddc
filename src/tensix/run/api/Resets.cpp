// Emptying a circular buffer, and laying a new ring over the memory of others.
//
// On the chip each processor has its own copy of a ring's place and pointers, and rewrites it while
// the others stand at a barrier. Here there is one copy, and one processor makes these calls.

#include "tensix/run/api/HostCalls.h"

namespace tw::tensix::api {
namespace {

/// Leaves the ring as it is before a launch, with `pages` pages.
void restart(Processor& self, CircularBuffer& buffer, uint32_t pages, bool resets) {
  if ((buffer.producer.blocked | buffer.consumer.blocked) != 0)
    self.fault(Check::Buffer,
               concat("'", buffer.spec->name, "' is emptied while another kernel waits for it"));
  self.notify(event::EmptiesBuffer{buffer, resets});
  buffer = {.spec = buffer.spec,
            .number = buffer.number,
            .displacedBy = buffer.displacedBy,
            .address = buffer.address,
            .pageBytes = buffer.pageBytes,
            .pages = pages,
            .limit = pages == 0 ? buffer.address : buffer.limit,
            .handovers = std::vector<Handover>(pages),
            .handoverOf = std::vector<uint32_t>(pages, pages - 1)};
  if (auto& packed = self.core->compute.packed; buffer.spec->index < packed.size())
    packed[buffer.spec->index].clear();
}

} // namespace

void drainEngine(Processor& self) {
  if (self.kind == ProcessorKind::Pack)
    self.clock += self.timing->packDrain;
  if (self.kind == ProcessorKind::Unpack)
    for (const CircularBuffer& buffer : self.core->buffers)
      detachOperands(self, buffer);
}

void cbReset(Processor& self, uint32_t cb) {
  CircularBuffer& buffer = bufferOf(self, cb);
  restart(self, buffer, buffer.pages, true);
  self.clock += self.timing->bufferCall;
}

void cbInstall(Processor& self, uint32_t cb, uint32_t address, uint32_t pages, uint32_t pageBytes,
               uint32_t number) {
  Machine& machine = *self.machine;
  CircularBuffer& buffer = bufferOf(self, cb);
  const uint64_t end = address + uint64_t{pages} * pageBytes;
  if (end == address || address < machine.layout.buffersBegin || end > machine.layout.buffersEnd)
    self.fault(Check::Buffer,
               concat("a ring of ", end - address, " bytes at ", hex(address),
                      " does not lie within the memory of the program's circular buffers"));

  const std::vector<CircularBufferSpec>& named = machine.program.laterBuffers;
  const bool isNamed = number < named.size() && named[number].index == cb &&
                       named[number].pages() == pages && named[number].pageBytes() == pageBytes;
  const CircularBufferSpec* spec = isNamed ? &named[number] : nullptr;
  if (!isNamed) {
    const auto [entry, isNew] =
        machine.unnamedBuffers.try_emplace({cb, pages, pageBytes}, *buffer.spec);
    if (isNew) {
      entry->second.pagesPerBlock = 1;
      entry->second.blocks = pages;
      entry->second.rawPageBytes = pageBytes;
    }
    spec = &entry->second;
  }

  for (CircularBuffer& other : self.core->buffers) {
    if (&other != &buffer && other.pages != 0 && other.address < end && address < other.limit) {
      restart(self, other, 0, false);
      other.displacedBy = spec;
    }
  }
  restart(self, buffer, pages, false);
  buffer.spec = spec;
  buffer.number = isNamed ? machine.program.buffers.size() + number : buffer.number;
  buffer.displacedBy = nullptr;
  buffer.address = address;
  buffer.pageBytes = pageBytes;
  buffer.limit = end;
  self.notify(event::InstalledBuffer{buffer});
  self.clock += self.timing->bufferCall;
}

} // namespace tw::tensix::api
