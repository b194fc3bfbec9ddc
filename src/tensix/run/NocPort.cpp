#include "tensix/run/Machine.h"
#include "tensix/run/Routers.h"

namespace tw::tensix {
namespace {

/// Visits the tally of a transfer's kind, and that of its transaction id.
template <typename Visit>
void forEachTally(NocPort& port, const NocPort::Transfer& transfer, Visit visit) {
  visit(port.tally(transfer.kind, {.posted = transfer.path.posted}));
  if (transfer.path.transaction != 0)
    visit(port.tally(transfer.kind, transfer.path));
}

Noc::WriteTimes time(Machine& machine, Coord here, const NocPort::Transfer& transfer, Cycles now) {
  const uint32_t noc = transfer.path.noc;
  if (transfer.kind == TransferKind::Read) {
    const Cycles landed = machine.noc.read(noc, here, transfer.remote, transfer.bytes, now);
    return {.sent = landed, .arrived = landed, .acknowledged = landed};
  }
  if (transfer.receivers.empty())
    return machine.noc.write(noc, here, transfer.remote, transfer.bytes, now);
  std::vector<Coord> routers;
  routers.reserve(transfer.receivers.size());
  for (const uint8_t worker : transfer.receivers)
    routers.push_back(machine.chip.physical(machine.chip.logical(worker)));
  return machine.noc.multicast(noc, here, routers, transfer.bytes, transfer.linked, now);
}

} // namespace

NocPort::Tally& NocPort::tally(TransferKind kind, Path path) {
  if (path.transaction == 0)
    return tallies[static_cast<size_t>(kind)][path.posted];
  taggedTallies.resize(2 * abi::kTransactions);
  return taggedTallies[2 * (path.transaction - 1) + (kind != TransferKind::Read)];
}

NocPort::Transfer& NocPort::prepare() {
  if (untimed == 0) {
    queued.clear();
    next = 0;
  }
  return queued.emplace_back();
}

void NocPort::issue() {
  Transfer& transfer = queued.back();
  transfer.issued = owner->clock;
  transfer.site = owner->site;
  forEachTally(*this, transfer, [&](Tally& each) {
    ++each.untimed;
    ++each.open;
    each.site = transfer.site;
  });
  ++issued;
  if (untimed++ == 0)
    owner->scheduler->schedule(
        std::max(transfer.issued, owner->machine->noc.acceptsAt(noc, owner->core->router)), *this);
}

void NocPort::awaitTiming(const Tally& awaitedTally) {
  awaited = &awaitedTally;
  while (awaitedTally.untimed != 0)
    owner->scheduler->block();
  awaited = nullptr;
}

void NocPort::fire(Cycles now) {
  const Transfer& transfer = queued[next++];
  Machine& machine = *owner->machine;
  const Coord here = owner->core->router;
  const Noc::WriteTimes times = time(machine, here, transfer, now);
  forEachTally(*this, transfer, [&](Tally& each) {
    --each.untimed;
    each.sent = std::max(each.sent, times.sent);
    each.done = std::max(each.done, times.acknowledged);
  });
  for (const uint8_t worker : transfer.workers()) {
    if (transfer.signal) {
      machine.signals.deliver(times.arrived, worker, *transfer.signal);
    } else if (Core* core = machine.coreOf(worker)) {
      core->dataArrivedAt = std::max(core->dataArrivedAt, times.arrived);
      core->noteChange();
    }
  }
  if (transfer.toRouter) [[unlikely]] {
    if (Departure* departure = departures.front().get())
      machine.routers->takes(times.arrived, std::move(departure->packet));
    departures.pop_front();
  }
  owner->notify(event::Transferred{.kind = transfer.kind,
                                   .noc = noc,
                                   .site = transfer.site,
                                   .bytes = transfer.bytes,
                                   .issued = transfer.issued,
                                   .arrived = times.arrived,
                                   .remote = transfer.remote,
                                   .workers = transfer.workers(),
                                   .multicast = !transfer.receivers.empty(),
                                   .signal = transfer.signal != nullptr,
                                   .toRouter = transfer.toRouter,
                                   .tensor = transfer.tensor});

  if (--untimed != 0)
    owner->scheduler->schedule(std::max(queued[next].issued, machine.noc.acceptsAt(noc, here)),
                               *this);
  if (awaited && awaited->untimed == 0)
    owner->scheduler->wake(owner->task);
}

} // namespace tw::tensix
