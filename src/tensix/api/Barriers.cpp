// Barriers and flushes, and the transfers that a kernel leaves behind when it ends.

#include "tensix/api/HostCalls.h"
#include "tensix/api/NocAddresses.h"

namespace tw::tensix::api {
namespace {

void close(NocPort& port, TransferKind kind, Path path) {
  const uint32_t closed = std::exchange(port.tally(kind, path).open, 0);
  if (path.transaction != 0) {
    uint32_t& open = port.tally(kind, {}).open;
    open -= std::min(open, closed);
  } else if (kind != TransferKind::Atomic && !path.posted) {
    for (size_t i = kind != TransferKind::Read; i < port.taggedTallies.size(); i += 2)
      port.taggedTallies[i].open = 0;
  }
}

void complete(Processor& self, TransferKind kind, Path path) {
  NocPort& port = self.ports[path.noc];
  Races& races = self.machine->races;
  close(port, kind, path);
  if (kind == TransferKind::Read) {
    races.end(self, port.flights.reads, path);
    return;
  }
  if (kind == TransferKind::Write) {
    races.end(self, port.flights.sends, path);
    races.end(self, port.flights.deliveries, path);
    races.end(self, port.flights.unsignalled, path);
    port.flights.flushed = port.flights.issued;
  }
  if (std::exchange(port.signalsData, false))
    self.scheduler->sleepUntil(self.clock); // Until the signals have changed their words.
}

const NocPort::Tally& timed(Processor& self, TransferKind kind, Path path) {
  self.clock += self.timing->nocBarrier;
  NocPort& port = self.ports[path.noc];
  const NocPort::Tally& tally = port.tally(kind, path);
  port.awaitTiming(tally);
  return tally;
}

void barrier(Processor& self, TransferKind kind, uint32_t flags) {
  const Path path = decodePath(self, flags & ~abi::kPosted);
  self.stallUntil(timed(self, kind, path).done,
                  kind == TransferKind::Read ? Stall::ReadBarrier : Stall::WriteBarrier);
  complete(self, kind, path);
}

void checkPortEnded(Processor& self, NocPort& port) {
  const auto refuse = [&](const NocPort::Tally& tally, const char* what, const char* call) {
    self.site = tally.site;
    self.report(Check::InFlight, concat("the kernel ends while this ", what, " is in flight"),
                concat("call noc_async_", call, "() before it returns"));
  };
  const auto tally = [&](TransferKind kind, bool posted = false) {
    return port.tally(kind, {.posted = posted});
  };
  // An answer to a signal shows that the signal, and the data before it, have arrived.
  const Epoch answered = self.known.own[signalLane(self.lane())];

  if (port.link) {
    self.site = port.link->second;
    self.report(Check::InFlight, "the kernel ends while this linked multicast holds its path",
                "the last multicast of a chain must not be linked");
  }
  if (const auto reads = tally(TransferKind::Read); reads.open != 0)
    refuse(reads, "read", "read_barrier");
  if (const auto posted = tally(TransferKind::Write, true); posted.open != 0)
    refuse(posted, "posted write", "posted_writes_flushed");
  if (const auto atomics = tally(TransferKind::Atomic);
      atomics.open != 0 && answered < port.latestIncrement)
    refuse(atomics, "atomic", "atomic_barrier");

  const auto writes = tally(TransferKind::Write);
  if (writes.open == 0)
    return;
  const bool unanswered = answered < std::max(port.latestSet, port.latestIncrement);
  if (self.machine->races.hasUnsignalledWrite(port.flights) || (unanswered && port.latestSet == 0))
    refuse(writes, "write", "write_barrier");
  else if (unanswered) {
    // Published multicast kernels end like this. Their receivers wait for the semaphore, so only
    // the acknowledgements can outlast the program.
    self.site = writes.site;
    self.report(Check::UnacknowledgedWrite,
                "the kernel ends before this write has been acknowledged",
                "call noc_async_write_barrier() before it returns");
  }
}

} // namespace

void nocReadBarrier(Processor& self, uint32_t flags) { barrier(self, TransferKind::Read, flags); }
void nocWriteBarrier(Processor& self, uint32_t flags) { barrier(self, TransferKind::Write, flags); }

void nocAtomicBarrier(Processor& self, uint32_t flags) {
  barrier(self, TransferKind::Atomic, flags);
}

void nocWritesFlushed(Processor& self, uint32_t flags) {
  const Path path = decodePath(self, flags);
  self.stallUntil(timed(self, TransferKind::Write, path).sent, Stall::WriteBarrier);
  NocPort& port = self.ports[path.noc];
  self.machine->races.end(self, port.flights.sends, path);
  port.flights.flushed = port.flights.issued;
  if (path.posted)
    close(port, TransferKind::Write, path);
}

uint32_t nocHasCompleted(Processor& self, uint32_t writes, uint32_t flags) {
  const Path path = decodePath(self, flags & ~abi::kPosted);
  const TransferKind kind = writes ? TransferKind::Write : TransferKind::Read;
  self.scheduler->sleepUntil(self.clock += self.timing->nocBarrier);
  const NocPort::Tally& tally = self.ports[path.noc].tally(kind, path);
  if (tally.untimed != 0 || tally.done > self.clock)
    return false;
  complete(self, kind, path);
  return true;
}

void nocSetState(Processor& self) { self.clock += self.timing->nocIssue; }

void checkTransfersEnded(Processor& self) {
  for (NocPort& port : self.ports)
    if (port.firstSite)
      checkPortEnded(self, port);
}

} // namespace tw::tensix::api
