#include "tensix/observe/races/Unfinished.h"

#include "tensix/run/Core.h"

namespace tw::tensix {

void checkPortEnded(const Processor& self, const NocPort& port, bool hasUnsignalledWrite) {
  const auto refuse = [&](const NocPort::Tally& tally, const char* what, const char* call) {
    CallSite(self, tally.site)
        .report(Check::InFlight, concat("the kernel ends while this ", what, " is in flight"),
                concat("call noc_async_", call, "() before it returns"));
  };
  const auto tally = [&](TransferKind kind, bool posted = false) {
    return port.tallies[static_cast<size_t>(kind)][posted];
  };
  // An answer to a signal shows that the signal, and the data before it, have arrived.
  const Epoch answered = self.vectorClock.own[signalLane(self.lane())];

  if (port.link) {
    CallSite(self, port.link->second)
        .report(Check::InFlight, "the kernel ends while this linked multicast holds its path",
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
  if (hasUnsignalledWrite || (unanswered && port.latestSet == 0))
    refuse(writes, "write", "write_barrier");
  else if (unanswered) {
    // Published multicast kernels end like this. Their receivers wait for the semaphore, so only
    // the acknowledgements can outlast the program.
    CallSite(self, writes.site)
        .report(Check::UnacknowledgedWrite,
                "the kernel ends before this write has been acknowledged",
                "call noc_async_write_barrier() before it returns");
  }
}

} // namespace tw::tensix
