// NoC reads, writes and barriers.
//
// A transfer has two halves. Its bytes are queued for the executor at once, which is sound because
// touching them before the barrier is a fault. Its timing waits in the port until the event loop
// reaches the moment of issue, so that links and banks see transfers in time order.

#include "tensix/api/HostCalls.h"

#include <cstring>

namespace tw::tensix {

void NocPort::issue(const Transfer& transfer) {
  if (queued.empty())
    owner->scheduler->schedule(transfer.issued, *this);
  queued.push_back(transfer);
  ++(transfer.writes ? queuedWrites : queuedReads);
}

void NocPort::fire(Cycles now) {
  const Transfer transfer = queued[next++];
  Noc& network = owner->machine->noc;
  const Coord here = owner->core->router;
  if (transfer.writes) {
    const Noc::WriteTimes times = network.write(noc, here, transfer.remote, transfer.bytes, now);
    writesSent = std::max(writesSent, times.sent);
    writesAcknowledged = std::max(writesAcknowledged, times.acknowledged);
    --queuedWrites;
  } else {
    readsLanded =
        std::max(readsLanded, network.read(noc, here, transfer.remote, transfer.bytes, now));
    --queuedReads;
  }
  if (next == queued.size()) {
    queued.clear();
    next = 0;
  } else {
    owner->scheduler->schedule(queued[next].issued, *this);
  }
  if (awaited && *awaited == 0)
    owner->scheduler->wake(owner->task);
}

namespace api {
namespace {

/// The far end of a transfer.
struct Remote {
  Endpoint endpoint;
  MemorySpace space;
  uint32_t bank; ///< For L1, the worker.
  uint32_t offset;
};

NocPort& portOf(Processor& self, uint32_t noc) {
  if (noc >= self.ports.size())
    self.fault(concat("there is no NoC ", noc));
  return self.ports[noc];
}

Remote decode(const Processor& self, uint64_t address, uint32_t noc) {
  const Machine& machine = *self.machine;
  const Machine::Target target = machine.targetAt(address);
  const uint64_t offset = address & ((uint64_t{1} << abi::kNocOffsetBits) - 1);
  if (target.kind == Machine::Target::Kind::Nothing || offset > UINT32_MAX) {
    const uint64_t place = address >> abi::kNocOffsetBits;
    const uint64_t side = uint64_t{1} << abi::kNocCoordinateBits;
    self.fault(concat("no memory answers at offset ", hex(offset), " of NoC coordinates (",
                      place % side, ", ", place / side % side, ")"),
               "a NoC address takes translated coordinates, not logical ones");
  }
  Remote remote = {.bank = target.index, .offset = static_cast<uint32_t>(offset)};
  if (target.kind == Machine::Target::Kind::Dram) {
    remote.space = MemorySpace::Dram;
    remote.endpoint = {machine.chip.dramBanks[target.index].physical[noc], target.index};
  } else {
    remote.space = MemorySpace::L1;
    remote.endpoint = {machine.chip.physical(machine.chip.logical(target.index))};
  }
  return remote;
}

void checkInL1(const Processor& self, uint32_t address, uint32_t size) {
  if (uint64_t{address} + size > self.machine->chip.l1Bytes)
    self.fault(concat("a transfer of ", counted(size, "byte"), " at ", hex(address), " leaves L1"));
}

void checkAlignment(const Processor& self, const Remote& remote, uint32_t local, bool writes) {
  const bool readsDram = !writes && remote.space == MemorySpace::Dram;
  const uint32_t alignment = readsDram ? self.machine->chip.dramReadAlignment : kL1Alignment;
  if (((remote.offset ^ local) & (alignment - 1)) != 0)
    self.fault(concat("the two addresses of a transfer, ", hex(remote.offset), " and ", hex(local),
                      ", differ modulo ", alignment));
}

Command copyCommand(std::byte* local, std::byte* remote, uint32_t size, bool writes) {
  return {.kind = Command::Kind::Copy,
          .words = {size},
          .a = writes ? local : remote,
          .out = writes ? remote : local};
}

/// For memory whose accesses the executor does not order.
void copyNow(Processor& self, const Command& command) {
  self.scheduler->sleepUntil(self.clock);
  self.machine->executor.join();
  std::memmove(command.out, command.a, command.words[0]);
}

void moveTensorBytes(Processor& self, Buffer& tensor, const Remote& remote, uint32_t local,
                     uint32_t size, bool writes) {
  Machine& machine = *self.machine;
  const bool deferred = machine.inBuffers(local, size);
  uint32_t offset = remote.offset - tensor.address();
  while (size != 0) {
    const uint32_t row = offset / tensor.pageStride();
    const uint32_t page = row * tensor.banks() + remote.bank;
    if (page >= tensor.pages())
      self.fault(
          concat("a transfer reaches page ", page, " of a tensor that has ", tensor.pages()));
    const uint32_t part = std::min(size, (row + 1) * tensor.pageStride() - offset);
    const Command command =
        copyCommand(self.core->l1 + local, tensor.bytes(remote.bank, offset), part, writes);
    if (!deferred)
      copyNow(self, command);
    else if (writes)
      machine.executor.pushWriting(self.core->worker, tensor.use(page), command);
    else
      machine.executor.pushReading(self.core->worker, tensor.use(page), command);
    offset += part;
    local += part;
    size -= part;
  }
}

void moveData(Processor& self, const Remote& remote, uint32_t local, uint32_t size, bool writes) {
  Machine& machine = *self.machine;
  if (Buffer* tensor = machine.tensorAt(remote.space, remote.offset)) {
    moveTensorBytes(self, *tensor, remote, local, size, writes);
    return;
  }
  if (remote.space == MemorySpace::Dram)
    self.fault(concat("no tensor lies at ", hex(remote.offset), " of DRAM bank ", remote.bank));
  checkInL1(self, remote.offset, size);
  const Command command =
      copyCommand(self.core->l1 + local, machine.l1(remote.bank) + remote.offset, size, writes);
  if (machine.inBuffers(local, size) && machine.inBuffers(remote.offset, size))
    machine.executor.pushShared(self.core->worker, remote.bank, command);
  else
    copyNow(self, command);
}

void remember(std::vector<InFlight>& ranges, const InFlight& range) {
  if (!ranges.empty() && ranges.back().site == range.site && ranges.back().begin <= range.begin &&
      range.begin <= ranges.back().end)
    ranges.back().end = std::max(ranges.back().end, range.end);
  else
    ranges.push_back(range);
}

void transfer(Processor& self, uint64_t address, uint32_t local, uint32_t size, uint32_t noc,
              bool writes) {
  NocPort& port = portOf(self, noc);
  const Remote remote = decode(self, address, noc);
  checkInL1(self, local, size);
  checkAlignment(self, remote, local, writes);
  if (writes)
    checkNotBeingFilled(self, local, local + size, "sent");
  else
    checkNotBeingSent(self, local, local + size, "overwritten");

  moveData(self, remote, local, size, writes);
  self.clock += self.timing->nocIssue;
  port.issue({.issued = self.clock, .remote = remote.endpoint, .bytes = size, .writes = writes});
  remember(writes ? port.writes : port.reads, {local, local + size, self.site});
  if (writes)
    port.unacknowledgedSite = self.site;
  if (remote.space == MemorySpace::Dram)
    (writes ? self.machine->report.dramBytesWritten : self.machine->report.dramBytesRead) += size;
}

/// Blocks until the port has timed all the transfers that `queued` counts.
void awaitTiming(Processor& self, NocPort& port, const uint32_t& queued) {
  self.clock += self.timing->bufferCall;
  port.awaited = &queued;
  while (queued != 0)
    self.scheduler->block();
  port.awaited = nullptr;
}

const InFlight* overlap(const Processor& self, std::vector<InFlight> NocPort::* ranges,
                        uint32_t begin, uint32_t end) {
  for (const NocPort& port : self.ports)
    for (const InFlight& range : port.*ranges)
      if (range.begin < end && begin < range.end)
        return &range;
  return nullptr;
}

} // namespace

void checkNotBeingFilled(const Processor& self, uint32_t begin, uint32_t end, const char* action) {
  if (const InFlight* read = overlap(self, &NocPort::reads, begin, end))
    self.fault(concat(describeL1(*self.core, begin), " is ", action,
                      " while a copy into it is still in flight"),
               "wait for the copy first (noc_async_read_barrier)",
               {{self.locate(read->site), "the copy starts here"}});
}

void checkNotBeingSent(const Processor& self, uint32_t begin, uint32_t end, const char* action) {
  if (const InFlight* write = overlap(self, &NocPort::writes, begin, end))
    self.fault(concat(describeL1(*self.core, begin), " is ", action,
                      " while a copy from it is still in flight"),
               "wait for the copy first (noc_async_write_barrier)",
               {{self.locate(write->site), "the copy starts here"}});
}

void checkTransfersEnded(Processor& self) {
  for (const NocPort& port : self.ports) {
    if (!port.reads.empty()) {
      self.site = port.reads.front().site;
      self.fault("the kernel ends while this read is in flight", "call noc_async_read_barrier()");
    }
    if (port.unacknowledgedSite) {
      self.site = *port.unacknowledgedSite;
      self.fault("the kernel ends while this write is in flight", "call noc_async_write_barrier()");
    }
  }
}

uint64_t pageAddress(Processor& self, uint32_t dram, uint32_t base, uint32_t pageSize,
                     uint32_t page) {
  constexpr Cycles kArithmetic = 12; // A division by a constant, a table and some shifts.
  self.clock += kArithmetic;
  const std::vector<uint64_t>& banks =
      self.machine->bankAddresses(dram ? MemorySpace::Dram : MemorySpace::L1);
  const uint32_t count = banks.size();
  return banks[page % count] + (base + page / count * pageSize);
}

void nocRead(Processor& self, uint64_t source, uint32_t destination, uint32_t size, uint32_t noc) {
  transfer(self, source, destination, size, noc, false);
}

void nocWrite(Processor& self, uint32_t source, uint64_t destination, uint32_t size, uint32_t noc) {
  transfer(self, destination, source, size, noc, true);
}

void nocReadBarrier(Processor& self, uint32_t noc) {
  NocPort& port = portOf(self, noc);
  awaitTiming(self, port, port.queuedReads);
  self.advanceTo(port.readsLanded);
  port.reads.clear();
}

void nocWritesFlushed(Processor& self, uint32_t noc) {
  NocPort& port = portOf(self, noc);
  awaitTiming(self, port, port.queuedWrites);
  self.advanceTo(port.writesSent);
  port.writes.clear();
}

void nocWriteBarrier(Processor& self, uint32_t noc) {
  nocWritesFlushed(self, noc);
  NocPort& port = self.ports[noc];
  self.advanceTo(port.writesAcknowledged);
  port.unacknowledgedSite.reset();
}

} // namespace api
} // namespace tw::tensix
