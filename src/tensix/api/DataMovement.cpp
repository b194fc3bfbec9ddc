// NoC reads, writes, multicasts, increments and barriers.
//
// A transfer has two halves. Its bytes are queued for the executor at once, which is sound because
// touching them before the barrier is a fault. Its timing waits in the port until the event loop
// reaches the moment of issue, so that links and banks see transfers in time order.

#include "tensix/api/HostCalls.h"

#include <cstring>

namespace tw::tensix::api {
namespace {

/// The far end of a transfer.
struct Remote {
  Endpoint endpoint;
  MemorySpace space;
  uint32_t bank; ///< For L1, the worker.
  uint32_t offset;
};

NocPort& portOf(Processor& self, uint32_t& noc) {
  noc &= 0xFF;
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
    PageUse* use = tensor.use(remote.bank, row);
    if (!use)
      self.fault(concat("a transfer reaches page ", row * tensor.banks() + remote.bank,
                        " of a tensor that has ", tensor.pages()));
    const uint32_t part = std::min(size, (row + 1) * tensor.pageStride() - offset);
    const Command command =
        copyCommand(self.core->l1 + local, tensor.bytes(remote.bank, offset), part, writes);
    if (!deferred)
      copyNow(self, command);
    else if (writes)
      machine.executor.pushWriting(self.core->worker, *use, command);
    else
      machine.executor.pushReading(self.core->worker, *use, command);
    machine.noteQueued(self, command);
    offset += part;
    local += part;
    size -= part;
  }
}

void moveData(Processor& self, const Remote& remote, uint32_t local, uint32_t size, bool writes) {
  Machine& machine = *self.machine;
  if (Buffer* tensor = machine.tensorAt(remote.space, remote.offset);
      tensor && !machine.backsBuffer(tensor)) {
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
  machine.noteQueued(self, command);
}

void remember(std::vector<InFlight>& ranges, const InFlight& range) {
  if (!ranges.empty() && ranges.back().site == range.site && ranges.back().begin <= range.begin &&
      range.begin <= ranges.back().end)
    ranges.back().end = std::max(ranges.back().end, range.end);
  else
    ranges.push_back(range);
}

/// A write of one word outside buffers and tensors, which the receiver can only poll for.
std::optional<Signal> asSignal(Processor& self, const Remote& remote, uint32_t local,
                               uint32_t size) {
  const Machine& machine = *self.machine;
  if (size != sizeof(uint32_t) || remote.space != MemorySpace::L1 ||
      machine.inBuffers(remote.offset, size) || machine.reachesTensors(remote.offset, size))
    return std::nullopt;
  Signal signal = {.address = remote.offset};
  std::memcpy(&signal.value, access(self, local, size, false), size);
  return signal;
}

void checkTransfer(const Processor& self, const Remote& remote, uint32_t local, uint32_t size,
                   bool writes) {
  checkInL1(self, local, size);
  checkAlignment(self, remote, local, writes);
  if (writes)
    checkNotBeingFilled(self, local, local + size, "sent");
  else
    checkNotBeingSent(self, local, local + size, "overwritten");
}

void transfer(Processor& self, uint64_t address, uint32_t local, uint32_t size, uint32_t noc,
              bool writes) {
  NocPort& port = portOf(self, noc);
  const Remote remote = decode(self, address, noc);
  checkTransfer(self, remote, local, size, writes);
  NocPort::Transfer timed = {
      .kind = writes ? NocPort::Write : NocPort::Read, .remote = remote.endpoint, .bytes = size};
  if (writes)
    timed.signal = asSignal(self, remote, local, size);
  if (timed.signal)
    timed.workers = {static_cast<uint8_t>(remote.bank)};
  else
    moveData(self, remote, local, size, writes);
  port.issue(std::move(timed));
  remember(writes ? port.writes : port.reads, {local, local + size, self.site});
}

/// The workers in a multicast's rectangle, checked against the number that the kernel expects.
std::vector<uint8_t> receiversOf(const Processor& self, uint64_t address, uint32_t count,
                                 bool loopback, uint32_t noc) {
  const uint64_t corners = address >> abi::kNocOffsetBits;
  const auto coordinate = [&](uint32_t n) -> uint32_t {
    return corners >> n * abi::kNocCoordinateBits & ((1U << abi::kNocCoordinateBits) - 1);
  };
  const uint32_t low = noc == 0 ? 2 : 0;
  const uint32_t high = 2 - low;
  if (coordinate(low) > coordinate(high) || coordinate(low + 1) > coordinate(high + 1))
    self.fault(concat("the corners of a multicast are in the wrong order for NoC ", noc),
               "start is the lower corner on NoC 0, and the upper one on NoC 1");
  std::vector<uint8_t> workers;
  for (uint32_t y = coordinate(low + 1); y <= coordinate(high + 1); ++y) {
    for (uint32_t x = coordinate(low); x <= coordinate(high); ++x) {
      const Machine::Target target = self.machine->targetAt(abi::nocAddress(x, y, 0));
      if (target.kind == Machine::Target::Kind::Worker &&
          (loopback || target.index != self.core->worker))
        workers.push_back(target.index);
    }
  }
  if (workers.size() != count || count == 0)
    self.fault(concat("a multicast reaches ", counted(workers.size(), "core"),
                      ", but num_dests is ", count),
               "the sender counts only in the loopback form");
  return workers;
}

/// Blocks until the port has timed all its transfers of a kind.
void awaitTiming(Processor& self, NocPort& port, NocPort::Kind kind) {
  self.clock += self.timing->bufferCall;
  port.awaited = &port.untimed[kind];
  while (port.untimed[kind] != 0)
    self.scheduler->block();
  port.awaited = nullptr;
}

NocPort& barrier(Processor& self, uint32_t noc, NocPort::Kind kind) {
  NocPort& port = portOf(self, noc);
  awaitTiming(self, port, kind);
  self.stallUntil(port.completed[kind],
                  kind == NocPort::Read ? Stall::ReadBarrier : Stall::WriteBarrier);
  port.outstanding[kind].reset();
  return port;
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
  constexpr const char* kKinds[] = {"read", "write", "atomic"};
  for (const NocPort& port : self.ports) {
    for (size_t kind = 0; kind < NocPort::KindCount; ++kind) {
      if (const std::optional<uint32_t> site = port.outstanding[kind]) {
        self.site = *site;
        self.fault(concat("the kernel ends while this ", kKinds[kind], " is in flight"),
                   concat("call noc_async_", kKinds[kind], "_barrier()"));
      }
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

void nocMulticast(Processor& self, uint32_t source, uint64_t destination, uint32_t size,
                  uint32_t count, uint32_t loopback, uint32_t noc) {
  NocPort& port = portOf(self, noc);
  Remote remote = decode(self, destination, noc);
  checkTransfer(self, remote, source, size, true);
  NocPort::Transfer timed = {.kind = NocPort::Write,
                             .bytes = size,
                             .workers = receiversOf(self, destination, count, loopback, noc),
                             .multicast = true,
                             .signal = asSignal(self, remote, source, size)};
  if (!timed.signal) {
    for (const uint8_t worker : timed.workers) {
      remote.bank = worker;
      moveData(self, remote, source, size, true);
    }
  }
  port.issue(std::move(timed));
  remember(port.writes, {source, source + size, self.site});
}

void nocWriteWord(Processor& self, uint64_t, uint32_t, uint32_t, uint32_t) {
  self.fault("noc_inline_dw_write() is not supported");
}

void nocIncrement(Processor& self, uint64_t destination, uint32_t amount, uint32_t multicastCount,
                  uint32_t noc) {
  NocPort& port = portOf(self, noc);
  const Remote remote = decode(self, destination, noc);
  if (remote.space != MemorySpace::L1 || remote.offset % sizeof(uint32_t) != 0)
    self.fault("an increment must go to an aligned word of L1");
  checkInL1(self, remote.offset, sizeof(uint32_t));
  const bool multicast = multicastCount != 0;
  port.issue({.kind = NocPort::Atomic,
              .remote = remote.endpoint,
              .bytes = sizeof(uint32_t),
              .workers = multicast ? receiversOf(self, destination, multicastCount, false, noc)
                                   : std::vector{static_cast<uint8_t>(remote.bank)},
              .multicast = multicast,
              .signal = Signal{.address = remote.offset, .value = amount, .adds = true}});
}

void nocReadBarrier(Processor& self, uint32_t noc) {
  barrier(self, noc, NocPort::Read).reads.clear();
}

void nocWriteBarrier(Processor& self, uint32_t noc) {
  barrier(self, noc, NocPort::Write).writes.clear();
}

void nocAtomicBarrier(Processor& self, uint32_t noc) { barrier(self, noc, NocPort::Atomic); }

void nocWritesFlushed(Processor& self, uint32_t noc) {
  NocPort& port = portOf(self, noc);
  awaitTiming(self, port, NocPort::Write);
  self.stallUntil(port.writesSent, Stall::WriteBarrier);
  port.writes.clear();
}

} // namespace tw::tensix::api
