#include "tensix/races/Races.h"

#include "tensix/Machine.h"

namespace tw::tensix {
namespace {

bool isTransfer(Touch touch) {
  return touch == Touch::Send || touch == Touch::Fetch || touch >= Touch::Fill;
}

bool hasEnded(const Processor& observer, const Access& access) {
  return access.ended <= observer.knows(access.node, access.lane) ||
         (access.signal != kNever &&
          access.signal <= observer.knows(access.node, signalLane(access.lane)));
}

/// A read or a write does not overtake a write on its path.
bool follows(const Access& later, const Access& earlier) {
  return earlier.touch == Touch::Deliver &&
         (later.touch == Touch::Deliver || later.touch == Touch::Fetch) &&
         later.sameProcessor(earlier) && later.path.noc == earlier.path.noc &&
         later.path.channel == earlier.path.channel;
}

/// Makes `earlier` stand for `later` too, if both end at the same moment.
bool absorb(Access& earlier, const Access& later) {
  if (!earlier.sameProcessor(later) || earlier.touch != later.touch || earlier.signal != kNever)
    return false;
  if (isTransfer(later.touch)) {
    if (earlier.ended != kNever || earlier.path != later.path || !earlier.covers(later) ||
        !later.covers(earlier))
      return false;
    earlier = later;
  } else if (later.covers(earlier)) {
    earlier = later;
  } else if (earlier.ended == later.ended && earlier.site == later.site &&
             earlier.begin <= later.end && later.begin <= earlier.end) {
    earlier.begin = std::min(earlier.begin, later.begin);
    earlier.end = std::max(earlier.end, later.end);
  } else {
    return false;
  }
  return true;
}

void sign(const Processor& self, Access& access) {
  access.lane = self.lane();
  access.node = self.core->node;
  access.site = self.site;
  access.ended = isTransfer(access.touch) ? kNever : self.epoch();
}

} // namespace

Races::Races(Machine& machine)
    : overwrites(machine), machine(machine), l1Shift(kCellBytes - machine.chip.l1Base % kCellBytes),
      l1(machine.chip.workers.size()) {
  const std::vector<TensorUse>& uses = machine.program.tensorUses;
  for (size_t i = 0; i < machine.tensors.size(); ++i) {
    const bool constant = i < uses.size() && !uses[i].mayBeWritten;
    const auto known = std::ranges::find(tensors, machine.tensors[i], &TensorCells::tensor);
    if (known == tensors.end())
      tensors.push_back({machine.tensors[i], constant});
    else
      known->constant &= constant;
  }
}

bool Races::isConstant(const Buffer& tensor) const {
  const auto known = std::ranges::find(tensors, &tensor, &TensorCells::tensor);
  return known != tensors.end() && known->constant;
}

Processor& Races::processorOf(const Access& access) const {
  return machine.coreOf(machine.cores()[access.node].worker)->processors[access.lane];
}

template <typename Visit>
void Races::forEachCell(uint32_t worker, uint32_t begin, uint32_t end, Visit visit) {
  std::vector<Shadow::Cell>& cells = l1[worker];
  if (const size_t last = (end + l1Shift) / kCellBytes; last >= cells.size()) [[unlikely]]
    cells.resize(2 * last);
  while (begin != end) {
    const uint32_t index = (begin + l1Shift) / kCellBytes;
    const uint32_t stop = std::min(end, (index + 1) * kCellBytes - l1Shift);
    visit(cells[index], begin, stop);
    begin = stop;
  }
}

[[gnu::always_inline]] void Races::touchL1(Processor& self, uint32_t worker, Access access) {
  sign(self, access);
  forEachCell(worker, access.begin, access.end, [&](auto& cell, uint32_t begin, uint32_t end) {
    access.begin = begin;
    access.end = end;
    access.rival = 0;
    touch(self, cell, {nullptr, worker}, access);
  });
}

void Races::touchPage(Processor& self, const Buffer& tensor, uint32_t page, Access access) {
  auto known = std::ranges::find(tensors, &tensor, &TensorCells::tensor);
  if (known == tensors.end())
    known = tensors.insert(known, {&tensor, false});
  known->constant = false;
  if (known->cells.empty())
    known->cells.resize(tensor.pages());
  sign(self, access);
  touch(self, known->cells[page], {&tensor, page}, access);
}

Races::Verdict Races::checkDoubtful(Processor& self, Place place, const Access& earlier,
                                    Access access) {
  if (!earlier.overlaps(access.begin, access.end))
    return {access.rival};
  if (earlier.rival != 0 && !isWrite(access.touch))
    reportRivals(self, place, earlier);
  if (follows(access, earlier))
    return {access.rival};
  if (hasEnded(self, earlier)) {
    if (earlier.signalIsAtomic && earlier.ended > self.knows(earlier.node, earlier.lane))
      reportOrder(self, place, earlier);
    return {access.rival};
  }
  // Two reads into the same bytes matter only if what they leave there is used.
  if (earlier.touch == Touch::Fill && access.touch == Touch::Fill && earlier.sameProcessor(access))
    return {earlier.source == access.source ? earlier.rival : earlier.site + 1};
  if (earlier.touch < Touch::Fill || access.touch < Touch::Fill) {
    report(self, place, earlier, access);
    return {access.rival};
  }
  overwrites.add(place, earlier, access);
  return {access.rival, true};
}

// Most of it folds away once the kind of touch is known.
[[gnu::always_inline]] void Races::touch(Processor& self, Shadow::Cell& cell, Place place,
                                         Access& access) {
  // Returns whether the new access can stand for the earlier one.
  const auto check = [&](const Access& earlier) {
    if (earlier.rival == 0 && !earlier.signalIsAtomic && hasEnded(self, earlier)) [[likely]]
      return true;
    const Verdict verdict = checkDoubtful(self, place, earlier, access);
    access.rival = verdict.rival;
    return !verdict.concurrent;
  };

  Shadow::List& list = isWrite(access.touch) ? cell.writes : cell.reads;
  Access* newest = shadow.newest(list);
  if (isWrite(access.touch)) {
    const auto superseded = [&](const Access& earlier) {
      const bool ordered = check(earlier);
      if (&earlier != newest)
        return ordered && access.covers(earlier);
      newest = ordered ? newest : nullptr;
      return false;
    };
    shadow.eraseIf(cell.reads, superseded);
    shadow.eraseIf(cell.writes, superseded);
  } else {
    shadow.forEach(cell.writes, check);
  }
  if (newest && absorb(*newest, access))
    return;
  const bool replaces =
      newest && access.covers(*newest) && (isWrite(access.touch) || hasEnded(self, *newest));
  const Ticket ticket = replaces ? shadow.replaceNewest(list, access) : shadow.add(list, access);
  if (access.ended == kNever)
    track(self, place, access, ticket);
}

void Races::track(Processor& self, Place place, const Access& access, Ticket ticket) {
  Flights& flights = self.ports[access.path.noc].flights;
  const InFlight::Entry entry = {
      ticket, flights.issued,
      static_cast<uint8_t>(place.tensor ? InFlight::kNoWorker : place.index)};
  if (access.touch == Touch::Fetch || access.touch == Touch::Fill) {
    flights.reads.add(shadow, entry);
    return;
  }
  (access.touch == Touch::Send ? flights.sends : flights.deliveries).add(shadow, entry);
  if (!place.tensor)
    flights.unsignalled.add(shadow, entry);
}

void Races::requireEnded(Processor& self, uint32_t begin, uint32_t end, Touch touch,
                         const char* action) {
  if (std::ranges::all_of(self.ports, [&](const NocPort& port) {
        return (touch == Touch::Send ? port.flights.sends : port.flights.reads).empty();
      }))
    return;
  Access later = {.begin = begin, .end = end};
  sign(self, later);
  forEachCell(self.core->worker, begin, end, [&](auto& cell, uint32_t, uint32_t) {
    shadow.forEach(isWrite(touch) ? cell.writes : cell.reads, [&](const Access& earlier) {
      if (earlier.touch == touch && earlier.sameProcessor(later) && earlier.overlaps(begin, end) &&
          !hasEnded(self, earlier))
        report(self, {nullptr, self.core->worker}, earlier, later, action);
    });
  });
}

bool Races::wasWritten(uint32_t worker, uint32_t address) {
  bool written = false;
  forEachCell(worker, address, address + 1, [&](auto& cell, uint32_t begin, uint32_t end) {
    shadow.forEach(cell.writes, [&](const Access& each) { written |= each.overlaps(begin, end); });
  });
  return written;
}

void Races::end(const Processor& self, InFlight& transfers, Path barrier) {
  transfers.settle(shadow, [&](Access& access, const auto&) {
    if (access.path.posted != barrier.posted ||
        (barrier.transaction != 0 && access.path.transaction != barrier.transaction))
      return false;
    access.ended = std::min(access.ended, self.epoch());
    return true;
  });
}

bool Races::hasUnsignalledWrite(Flights& flights) {
  bool found = false;
  flights.deliveries.settle(shadow, [&](const Access& access, const auto&) {
    found |= !access.path.posted && access.signal == kNever;
    return false;
  });
  return found;
}

Knowledge Races::vouch(Processor& sender, Path path, std::span<const uint8_t> workers,
                       bool atomic) {
  Flights& flights = sender.ports[path.noc].flights;
  const Epoch signal = ++sender.signalsSent;
  const bool needsFlush =
      path.channel == abi::kMulticastChannel && machine.chip.multicastNeedsFlush;
  flights.unsignalled.settle(shadow, [&](Access& access, const InFlight::Entry& entry) {
    if (access.ended != kNever)
      return true;
    if (access.path.channel != path.channel || (needsFlush && entry.number >= flights.flushed))
      return false;
    if (access.touch == Touch::Deliver && std::ranges::count(workers, entry.worker) == 0)
      return false;
    access.signal = signal;
    access.signalIsAtomic = atomic && access.touch == Touch::Deliver;
    return true;
  });
  Handover handover;
  sender.handOver(handover);
  handover.known.own[signalLane(sender.lane())] = signal;
  return std::move(handover.known);
}

bool Races::observe(Processor& self, uint32_t begin, uint32_t end) {
  requireEnded(self, begin, end, Touch::Fill, "read");
  std::vector<Access> news;
  forEachCell(self.core->worker, begin, end, [&](auto& cell, uint32_t, uint32_t) {
    shadow.forEach(cell.writes, [&](const Access& access) {
      if (access.overlaps(begin, end) && access.touch != Touch::Fill && !hasEnded(self, access))
        news.push_back(access);
    });
  });
  // What the writer knew at that write is gone, and what it knows now includes it.
  for (const Access& access : news) {
    Processor& writer = processorOf(access);
    Handover handover;
    if (access.touch == Touch::Deliver)
      handover.known =
          vouch(writer, access.path, std::array{static_cast<uint8_t>(self.core->worker)});
    else
      writer.handOver(handover);
    self.known.joinRemote(handover.known, access.node, self.core->node, machine.cores().size());
  }
  return !news.empty();
}

} // namespace tw::tensix
