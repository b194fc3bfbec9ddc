#include "tensix/Machine.h"

namespace tw::tensix {

void NocPort::issue(Transfer&& transfer) {
  transfer.issued = owner->clock += owner->timing->nocIssue;
  outstanding[transfer.kind] = transfer.site = owner->site;
  ++untimed[transfer.kind];
  if (queued.empty())
    owner->scheduler->schedule(transfer.issued, *this);
  queued.push_back(std::move(transfer));
}

void NocPort::fire(Cycles now) {
  const Transfer& transfer = queued[next++];
  Machine& machine = *owner->machine;
  const Coord here = owner->core->router;
  Cycles& latest = completed[transfer.kind];
  Cycles arrived = 0;
  if (transfer.kind == Read) {
    arrived = machine.noc.read(noc, here, transfer.remote, transfer.bytes, now);
    latest = std::max(latest, arrived);
  } else {
    std::vector<Coord> routers;
    if (transfer.multicast)
      for (const uint8_t worker : transfer.workers)
        routers.push_back(machine.chip.physical(machine.chip.logical(worker)));
    const Noc::WriteTimes times =
        transfer.multicast ? machine.noc.multicast(noc, here, routers, transfer.bytes, now)
                           : machine.noc.write(noc, here, transfer.remote, transfer.bytes, now);
    arrived = times.arrived;
    latest = std::max(latest, times.acknowledged);
    if (transfer.kind == Write)
      writesSent = std::max(writesSent, times.sent);
    if (transfer.signal)
      for (const uint8_t worker : transfer.workers)
        machine.signals.deliver(times.arrived, worker, *transfer.signal);
  }

  owner->recorder->transferred(*owner,
                               {static_cast<TransferKind>(transfer.kind), noc, transfer.site,
                                transfer.bytes, now, arrived, transfer.remote, transfer.workers,
                                transfer.multicast, transfer.signal.has_value(), nullptr});
  --untimed[transfer.kind];
  if (next == queued.size()) {
    queued.clear();
    next = 0;
  } else {
    owner->scheduler->schedule(queued[next].issued, *this);
  }
  if (awaited && *awaited == 0)
    owner->scheduler->wake(owner->task);
}

} // namespace tw::tensix
