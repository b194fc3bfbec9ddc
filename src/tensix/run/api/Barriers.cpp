// Barriers and flushes.

#include "tensix/run/api/HostCalls.h"
#include "tensix/run/api/NocAddresses.h"

namespace tw::tensix::api {
namespace {

using Until = event::AwaitedTransfers::Until;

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

  close(port, kind, path);
  if (kind == TransferKind::Read) {
    self.notify(event::AwaitedTransfers{Until::ReadsLand, path});
    return;
  }
  if (kind == TransferKind::Write) {
    self.notify(event::AwaitedTransfers{Until::WritesLand, path});
    port.flushed = port.issued;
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
  self.notify(event::AwaitedTransfers{Until::WritesLeave, path});
  port.flushed = port.issued;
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

} // namespace tw::tensix::api
