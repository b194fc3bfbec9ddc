// NoC reads, writes, multicasts and signals.
//
// A transfer has two halves. Its bytes are logged for the executor at once, which is sound because
// touching them before the barrier is a race. Its timing waits in the port until the event loop
// reaches the moment of issue.

#include "tensix/run/api/HostCalls.h"
#include "tensix/run/api/Transfers.h"

#include <cstring>

namespace tw::tensix::api {
namespace {

using Transfer = NocPort::Transfer;

void checkNocIsOwn(const Processor& self, uint32_t noc) {
  const Processor& other = self.core->processor(
      self.kind == ProcessorKind::Reader ? ProcessorKind::Writer : ProcessorKind::Reader);
  const std::optional<uint32_t> site = other.ports[noc].firstSite;
  if (site && !(self.kernel->sharesNoc && other.kernel->sharesNoc))
    self.report(Check::SharedNoc,
                concat("both data-movement kernels use NoC ", noc, ", and so share its counters"),
                "give each kernel its own NoC, or both noc_mode=ttnn.NOC_MODE.DM_DYNAMIC_NOC",
                other.notesAt(*site, concat("kernel '", other.kernel->name, "' uses it here")));
}

void issue(Processor& self, const Transfer& transfer) { self.ports[transfer.path.noc].issue(); }

/// Moves the bytes of one transfer between this core's L1 and one remote memory.
class Mover {
public:
  Mover(Processor& self, Transfer& transfer, uint32_t local)
      : self(self), machine(*self.machine), transfer(transfer), local(local),
        writes(transfer.kind == TransferKind::Write) {}

  /// A copy that the executor cannot order is made at once, and so at its place in time. The wait
  /// for that comes before the race checks, so that no other transfer comes between them and it.
  void awaitTurn(const Remote& remote) const {
    if (!machine.inBuffers(local, transfer.bytes) ||
        (remote.space == MemorySpace::L1 && !machine.inBuffers(remote.offset, transfer.bytes) &&
         !machine.tensorAt(remote.space, remote.offset)))
      self.scheduler->sleepUntil(self.clock);
  }

  void accessLocal(uint64_t remoteAddress) const {
    checkL1Range(self, self.core->worker, local, transfer.bytes, !writes);
    const uint64_t shift = remoteAddress - local;
    const uint32_t worker = self.core->worker;
    const uint32_t end = local + transfer.bytes;
    const auto source = static_cast<uint32_t>(shift + (shift >> 32) * kMixer);
    if (writes)
      self.notify(event::AccessesL1<AccessKind::Send>{worker, local, end, transfer.path});
    else
      self.notify(event::AccessesL1<AccessKind::Fill>{worker, local, end, transfer.path, source});
  }

  void move(const Remote& remote) const {
    Buffer* tensor = tensorAt(self, remote);
    transfer.tensor = tensor;
    if (remote.space == MemorySpace::L1)
      accessRemoteL1(remote, tensor);
    if (tensor && !machine.backsBuffer(tensor))
      movePages(*tensor, remote);
    else
      moveWithinL1(remote);
    const MemoryAddress here = machine.inL1(self.core->worker, local);
    const MemoryAddress there = {tensor, remote.bank, remote.offset};
    self.notify(event::MovedBytes{writes ? here : there, writes ? there : here, transfer.bytes});
  }

private:
  static constexpr uint32_t kMixer = 0x9E3779B1; // Spreads coordinates over a word.

  void accessRemoteL1(const Remote& remote, const Buffer* tensor) const {
    checkL1Range(self, remote.bank, remote.offset, transfer.bytes, writes);
    const bool ontoItself = remote.bank == self.core->worker && remote.offset == local;
    if (ontoItself)
      return;
    const uint32_t end = remote.offset + transfer.bytes;
    if (writes)
      self.notify(
          event::AccessesL1<AccessKind::Deliver>{remote.bank, remote.offset, end, transfer.path});
    else if (!tensor || !machine.isConstant(*tensor))
      self.notify(
          event::AccessesL1<AccessKind::Fetch>{remote.bank, remote.offset, end, transfer.path});
  }

  Command copy(uint32_t done, std::byte* remote, uint32_t size) const {
    std::byte* here = self.core->l1 + local + done;
    return {.kind = Command::Kind::Copy,
            .words = {size},
            .a = writes ? here : remote,
            .out = writes ? remote : here};
  }

  /// The executor orders only what lies in circular buffers and in the pages of tensors.
  [[gnu::always_inline]] void submit(const Command& command, bool ordered,
                                     Dependency dependency) const {
    submitCopy(self, command, ordered ? dependency : Dependency{});
  }

  void moveWithinL1(const Remote& remote) const {
    submit(copy(0, machine.l1(remote.bank) + remote.offset, transfer.bytes),
           machine.inBuffers(local, transfer.bytes) &&
               machine.inBuffers(remote.offset, transfer.bytes),
           {.kind = Dependency::Kind::OtherCore, .core = remote.bank});
  }

  void movePages(Buffer& tensor, const Remote& remote) const {
    const bool deferred = machine.inBuffers(local, transfer.bytes);
    forEachPage(self, tensor, remote, transfer.bytes, writes, transfer.path,
                [&](uint32_t done, std::byte* bytes, uint32_t size, Dependency dependency) {
                  submit(copy(done, bytes, size), deferred, dependency);
                });
  }

  Processor& self;
  Machine& machine;
  Transfer& transfer;
  const uint32_t local;
  const bool writes;
};

/// Makes the transfer one that changes a word of each of its workers when it arrives.
void attachSignal(Processor& self, Transfer& transfer, const Remote& remote, Signal signal) {
  announceSignal(self, remote, transfer.workers(), signal);
  signal.address = remote.offset;
  signal.sender = self.core->id;
  signal.vectorClock = self.releaseSignal(transfer.path, transfer.workers(), signal.adds);
  transfer.signal = std::make_unique<Signal>(std::move(signal));

  NocPort& port = self.ports[transfer.path.noc];
  (transfer.kind == TransferKind::Atomic ? port.latestIncrement : port.latestSet) =
      self.signalsSent;
  port.signalsData |= holdsData(*self.machine, remote.offset);
}

/// `remote` is any of the transfer's targets.
void write(Processor& self, Transfer& transfer, uint32_t source, Remote remote, uint32_t flags) {
  const bool signals = (transfer.bytes == kWordBytes && (flags & abi::kSignal) != 0) ||
                       isPolledWord(*self.machine, remote, transfer.bytes);
  checkAlignment(self, remote, source, true);
  const Mover mover(self, transfer, source);
  signals ? self.scheduler->sleepUntil(self.clock) : mover.awaitTurn(remote);
  mover.accessLocal(0);
  if (signals) {
    Signal signal;
    std::memcpy(&signal.value, peek(self, source, kWordBytes), kWordBytes);
    attachSignal(self, transfer, remote, std::move(signal));
  } else {
    self.machine->noteEffect();
    if (transfer.receivers.empty())
      mover.move(remote);
    for (const uint8_t worker : transfer.receivers) {
      remote.bank = worker;
      mover.move(remote);
    }
    if (self.machine->trial) [[unlikely]]
      self.machine->trial->sends(self, source, transfer);
  }
  issue(self, transfer);
}

Remote aim(const Processor& self, Transfer& transfer, uint64_t address) {
  const Remote remote = decodeUnicast(self, address, transfer.path.noc);
  transfer.remote = remote.endpoint;
  if (remote.space == MemorySpace::L1 && transfer.kind != TransferKind::Read)
    transfer.worker = remote.bank;
  return remote;
}

Remote aimAtAll(const Processor& self, Transfer& transfer, uint64_t address, uint32_t count,
                bool loopback) {
  transfer.receivers = receiversOf(self, address, count, loopback, transfer.path.noc);
  const Remote remote = inL1(self, transfer.receivers.back(), address);
  transfer.remote = remote.endpoint;
  return remote;
}

} // namespace

Transfer& openTransfer(Processor& self, TransferKind kind, uint32_t size, uint32_t flags,
                       uint64_t rectangle) {
  if (self.kernel->role == KernelRole::Compute)
    self.fault(Check::Unsupported, "a compute kernel cannot use the NoC");
  const Path path =
      decodePath(self, flags, rectangle ? abi::kMulticastChannel : abi::kUnicastChannel);
  const Timing& timing = *self.timing;
  if ((flags & abi::kOnePacket) != 0 && size > timing.packetBytes)
    self.report(Check::NocCommand,
                concat("a one-packet call moves ", size, " bytes, but a packet holds at most ",
                       timing.packetBytes));

  NocPort& port = self.ports[path.noc];
  if (!port.firstSite) {
    checkNocIsOwn(self, path.noc);
    port.firstSite = self.site;
  }
  rectangle >>= abi::kNocOffsetBits;
  if (port.link && port.link->first != rectangle)
    self.report(Check::NocCommand,
                "a linked multicast is followed by a transfer with other destinations",
                "end the chain with a multicast to the same cores that is not linked",
                self.notesAt(port.link->second, "the linked multicast is here"));
  const bool linked = rectangle != 0 && (flags & abi::kLinked) != 0;
  port.link = linked ? std::optional(std::pair(rectangle, self.site)) : std::nullopt;

  self.clock += (flags & abi::kWithState) != 0 ? timing.nocIssueWithState : timing.nocIssue;
  Transfer& transfer = port.prepare();
  transfer.kind = kind;
  transfer.path = path;
  transfer.bytes = size;
  transfer.linked = linked;
  return transfer;
}

void announceSignal(const Processor& self, const Remote& remote, std::span<const uint8_t> workers,
                    const Signal& signal) {
  if (remote.space != MemorySpace::L1 || remote.offset % kWordBytes != 0)
    self.fault(Check::Address, "a semaphore or an inline write must go to an aligned word of L1",
               remote.space == MemorySpace::L1 ? "" : "these coordinates are a DRAM bank's");
  Machine& machine = *self.machine;
  for (const uint8_t worker : workers) {
    checkL1Range(self, worker, remote.offset, kWordBytes, true);
    Core* core = machine.coreOf(worker);
    self.notify(event::SignalsWord{worker, remote.offset,
                                   core ? &core->wordAt(remote.offset) : nullptr, signal.adds,
                                   signal.mask == ~0U ? signal.value : 0});
  }
}

void nocRead(Processor& self, uint64_t source, uint32_t destination, uint32_t size,
             uint32_t flags) {
  Transfer& transfer = openTransfer(self, TransferKind::Read, size, flags);
  const Remote remote = aim(self, transfer, source);
  checkAlignment(self, remote, destination, false);
  const Mover mover(self, transfer, destination);
  mover.awaitTurn(remote);
  mover.accessLocal(source);
  mover.move(remote);
  issue(self, transfer);
}

void nocWrite(Processor& self, uint32_t source, uint64_t destination, uint32_t size,
              uint32_t flags) {
  Transfer& transfer = openTransfer(self, TransferKind::Write, size, flags);
  const Remote remote = aim(self, transfer, destination);
  write(self, transfer, source, remote, flags);
}

void nocMulticast(Processor& self, uint32_t source, uint64_t destination, uint32_t size,
                  uint32_t count, uint32_t loopback, uint32_t flags) {
  Transfer& transfer = openTransfer(self, TransferKind::Write, size, flags, destination);
  const Remote remote = aimAtAll(self, transfer, destination, count, loopback);
  write(self, transfer, source, remote, flags);
}

void nocWriteWord(Processor& self, uint64_t destination, uint32_t value, uint32_t byteMask,
                  uint32_t flags) {
  Transfer& transfer = openTransfer(self, TransferKind::Write, kWordBytes, flags);
  uint32_t mask = 0;
  for (uint32_t byte = 0; byte < kWordBytes; ++byte)
    mask |= (byteMask >> byte & 1) * 0xFF << 8 * byte;
  attachSignal(self, transfer, aim(self, transfer, destination), {.value = value, .mask = mask});
  issue(self, transfer);
}

void nocIncrement(Processor& self, uint64_t destination, uint32_t amount, uint32_t multicastCount,
                  uint32_t flags) {
  Transfer& transfer = openTransfer(self, TransferKind::Atomic, kWordBytes, flags,
                                    multicastCount != 0 ? destination : 0);
  const Remote remote = multicastCount != 0
                            ? aimAtAll(self, transfer, destination, multicastCount, false)
                            : aim(self, transfer, destination);
  attachSignal(self, transfer, remote, {.value = amount, .adds = true});
  issue(self, transfer);
}

} // namespace tw::tensix::api
