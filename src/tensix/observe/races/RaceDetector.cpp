#include "tensix/observe/races/RaceDetector.h"

#include "tensix/observe/races/ComputeWords.h"
#include "tensix/observe/races/Unfinished.h"

namespace tw::tensix {
namespace {

bool isTransfer(AccessKind kind) {
  return kind == AccessKind::Send || kind == AccessKind::Fetch || kind >= AccessKind::Fill;
}

bool movesData(const Processor& self) { return self.kind <= ProcessorKind::Writer; }

bool hasEnded(const Processor& observer, const Access& access) {
  return access.ended <= observer.epochSeen(access.node, access.lane) ||
         (access.signal != kNever &&
          access.signal <= observer.epochSeen(access.node, signalLane(access.lane)));
}

/// A read or a write does not overtake a write on its path.
bool follows(const Access& later, const Access& earlier) {
  return earlier.kind == AccessKind::Deliver &&
         (later.kind == AccessKind::Deliver || later.kind == AccessKind::Fetch) &&
         later.sameProcessor(earlier) && later.path.noc == earlier.path.noc &&
         later.path.channel == earlier.path.channel;
}

/// Makes `earlier` stand for `later` too, if both end at the same moment.
bool absorb(Access& earlier, const Access& later) {
  if (!earlier.sameProcessor(later) || earlier.kind != later.kind || earlier.signal != kNever)
    return false;
  if (isTransfer(later.kind)) {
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

void attribute(const Processor& self, Access& access) {
  access.lane = self.lane();
  access.node = self.core->id;
  access.site = self.site;
  access.ended = isTransfer(access.kind) ? kNever : self.epoch();
}

} // namespace

RaceDetector::RaceDetector(Machine& machine)
    : machine(machine), l1Shift(kCellBytes - machine.chip.l1Base % kCellBytes),
      l1(machine.chip.workers.size()), inFlight(2 * machine.cores().size()),
      words(machine.cores().size()), overwrites(machine) {}

template <typename Visit>
[[gnu::always_inline]] inline void RaceDetector::forEachCell(uint32_t worker, uint32_t begin,
                                                             uint32_t end, Visit visit) {
  std::vector<Shadow::Cell>& cells = l1[worker].cells;
  if (const size_t last = (end + l1Shift) / kCellBytes; last >= cells.size()) [[unlikely]]
    cells.resize(2 * last);
  while (begin != end) {
    const uint32_t index = (begin + l1Shift) / kCellBytes;
    const uint32_t stop = std::min(end, (index + 1) * kCellBytes - l1Shift);
    [[clang::always_inline]] visit(cells[index], begin, stop);
    begin = stop;
  }
}

[[gnu::always_inline]] void RaceDetector::accessL1(const Processor& self, uint32_t worker,
                                                   Access access) {
  attribute(self, access);
  forEachCell(worker, access.begin, access.end, [&](auto& cell, uint32_t begin, uint32_t end) {
    access.begin = begin;
    access.end = end;
    access.conflictingSite = 0;
    accessCell(self, l1[worker].shadow, cell, {nullptr, worker}, access);
  });
}

void RaceDetector::on(const Processor& self, const event::AccessesPage& event) {
  auto found =
      std::ranges::find_if(tensors, [&](const auto& each) { return each.first == &event.tensor; });
  if (found == tensors.end())
    found = tensors.insert(
        found, {&event.tensor, {.cells = std::vector<Shadow::Cell>(event.tensor.pages())}});
  Access access = {.begin = event.begin, .end = event.end, .kind = event.kind, .path = event.path};
  attribute(self, access);
  auto& [shadow, cells] = found->second;
  accessCell(self, shadow, cells[event.page], {&event.tensor, event.page}, access);
}

void RaceDetector::on(const Processor& self, const event::LoadsOrStores& event) {
  const auto [address, size, mode, word] = event;
  const bool stores = mode >= abi::Stores;
  if (word && stores) {
    requireEnded(self, address, address + size, AccessKind::Send, "written");
    words.act(self, *word, WordHistory::Act::Store);
  } else if (stores) {
    accessL1(self, self.core->worker, {address, address + size, AccessKind::Store});
  } else if (!word && mode != abi::Polls && address >= machine.layout.buffersBegin) {
    accessL1(self, self.core->worker, {address, address + size, AccessKind::Load});
  }
}

void RaceDetector::on(const Processor& self, const event::ReleasesPages& event) {
  const auto& [buffer, pushes, count] = event;
  const uint32_t begin = buffer.pageAddress((pushes ? buffer.producer : buffer.consumer).index);
  const uint32_t end = begin + count * buffer.pageBytes;
  requireEnded(self, begin, end, AccessKind::Fill, pushes ? "pushed" : "popped");
  if (!pushes)
    requireEnded(self, begin, end, AccessKind::Send, "popped");
}

void RaceDetector::on(const Processor& self, const event::SignalsWord& event) {
  using enum WordHistory::Act;
  if (event.word)
    words.act(self, *event.word, event.adds ? Increment : Set, event.value);
}

void RaceDetector::on(const Processor& self, const event::AwaitedValue& event) {
  words.act(self, event.word, WordHistory::Act::Await, event.value);
}

RaceDetector::Verdict RaceDetector::checkDoubtful(const Processor& self, Place place,
                                                  const Access& earlier, Access access) {
  if (!earlier.overlaps(access.begin, access.end))
    return {access.conflictingSite};
  if (earlier.conflictingSite != 0 && !isWrite(access.kind))
    reportConflictingFills(self, place, earlier);
  if (follows(access, earlier))
    return {access.conflictingSite};
  if (hasEnded(self, earlier)) {
    if (earlier.signalIsAtomic && earlier.ended > self.epochSeen(earlier.node, earlier.lane))
      reportOrder(self, place, earlier);
    return {access.conflictingSite};
  }
  if (ComputeWords::covers(earlier, access))
    return {access.conflictingSite, true};
  // Two reads into the same bytes matter only if what they leave there is used.
  if (earlier.kind == AccessKind::Fill && access.kind == AccessKind::Fill &&
      earlier.sameProcessor(access))
    return {earlier.source == access.source ? earlier.conflictingSite : earlier.site + 1};
  if (earlier.kind < AccessKind::Fill || access.kind < AccessKind::Fill) {
    reportRace(self, place, earlier, access);
    return {access.conflictingSite};
  }
  overwrites.add(place, earlier, access);
  return {access.conflictingSite, true};
}

// Most of it folds away once the kind of access is known.
[[gnu::always_inline]] void RaceDetector::accessCell(const Processor& self, Shadow& shadow,
                                                     Shadow::Cell& cell, Place place,
                                                     Access& access) {
  // Returns whether the new access can stand for the earlier one.
  const auto check = [&](const Access& earlier) {
    if (earlier.conflictingSite == 0 && !earlier.signalIsAtomic && hasEnded(self, earlier))
        [[likely]]
      return true;
    const Verdict verdict = checkDoubtful(self, place, earlier, access);
    access.conflictingSite = verdict.conflictingSite;
    return !verdict.concurrent;
  };

  Shadow::List& list = isWrite(access.kind) ? cell.writes : cell.reads;
  Access* newest = shadow.newest(list);
  if (isWrite(access.kind)) {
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
      newest && access.covers(*newest) && (isWrite(access.kind) || hasEnded(self, *newest));
  const Ticket ticket = replaces ? shadow.replaceNewest(list, access) : shadow.add(list, access);
  if (access.ended == kNever)
    track(self, shadow, place, access, ticket);
}

void RaceDetector::track(const Processor& self, Shadow& shadow, Place place, const Access& access,
                         Ticket ticket) {
  PortInFlight& port = inFlightOf(self, access.path.noc);
  const InFlight::Entry entry = {
      &shadow, ticket, self.ports[access.path.noc].issued,
      static_cast<uint8_t>(place.tensor ? NocPort::kNoWorker : place.index)};
  if (access.kind == AccessKind::Fetch || access.kind == AccessKind::Fill) {
    port.reads.add(entry);
    return;
  }
  (access.kind == AccessKind::Send ? port.sends : port.deliveries).add(entry);
  if (!place.tensor)
    port.unsignalled.add(entry);
}

void RaceDetector::requireEnded(const Processor& self, uint32_t begin, uint32_t end,
                                AccessKind kind, const char* action) {
  const auto isIdle = [&](uint32_t noc) {
    const PortInFlight& port = inFlightOf(self, noc);
    return (kind == AccessKind::Send ? port.sends : port.reads).empty();
  };
  if (!movesData(self) || (isIdle(0) && isIdle(1)))
    return;
  Access later = {.begin = begin, .end = end};
  attribute(self, later);
  const uint32_t worker = self.core->worker;
  forEachCell(worker, begin, end, [&](auto& cell, uint32_t, uint32_t) {
    l1[worker].shadow.forEach(isWrite(kind) ? cell.writes : cell.reads, [&](const Access& earlier) {
      if (earlier.kind == kind && earlier.sameProcessor(later) && earlier.overlaps(begin, end) &&
          !hasEnded(self, earlier))
        reportRace(self, {nullptr, worker}, earlier, later, action);
    });
  });
}

void RaceDetector::on(const Processor& self, const event::AwaitedTransfers& event) {
  using enum event::AwaitedTransfers::Until;
  if (!movesData(self))
    return;
  const Path barrier = event.path;
  const auto ends = [&](Access& access, const InFlight::Entry&) {
    if (access.path.posted != barrier.posted ||
        (barrier.transaction != 0 && access.path.transaction != barrier.transaction))
      return false;
    access.ended = std::min(access.ended, self.epoch());
    return true;
  };
  PortInFlight& port = inFlightOf(self, barrier.noc);
  (event.until == ReadsLand ? port.reads : port.sends).settle(ends);
  if (event.until == WritesLand) {
    port.deliveries.settle(ends);
    port.unsignalled.settle(ends);
  }
}

// A signal does not overtake the writes before it on its path, so it ends them for its receivers.
void RaceDetector::on(const Processor& self, const event::SendsSignal& event) {
  const Path path = event.path;
  const bool needsFlush =
      path.channel == abi::kMulticastChannel && machine.chip.multicastNeedsFlush;
  const uint32_t flushed = self.ports[path.noc].flushed;
  inFlightOf(self, path.noc).unsignalled.settle([&](Access& access, const InFlight::Entry& entry) {
    if (access.ended != kNever)
      return true;
    if (access.path.channel != path.channel || (needsFlush && entry.number >= flushed))
      return false;
    const bool delivers = access.kind == AccessKind::Deliver;
    if (delivers && std::ranges::count(event.workers, entry.worker) == 0)
      return false;
    access.signal = event.number;
    access.signalIsAtomic = event.atomic && delivers;
    return true;
  });
}

void RaceDetector::on(const Processor& self, const event::AsksIfWritten& event) {
  const uint32_t worker = self.core->worker;
  forEachCell(worker, event.address, event.address + 1,
              [&](auto& cell, uint32_t begin, uint32_t end) {
                l1[worker].shadow.forEach(cell.writes, [&](const Access& each) {
                  event.answer |= each.overlaps(begin, end);
                });
              });
}

void RaceDetector::on(const Processor& self, const event::AsksForWriters& event) {
  requireEnded(self, event.begin, event.end, AccessKind::Fill, "read");
  const uint32_t worker = self.core->worker;
  forEachCell(worker, event.begin, event.end, [&](auto& cell, uint32_t, uint32_t) {
    l1[worker].shadow.forEach(cell.writes, [&](const Access& access) {
      if (access.overlaps(event.begin, event.end) && access.kind != AccessKind::Fill &&
          !hasEnded(self, access))
        event.answer.push_back(
            {access.node, access.lane,
             access.kind == AccessKind::Deliver ? std::optional(access.path) : std::nullopt});
    });
  });
}

void RaceDetector::on(const Processor& self, const event::KernelEnded&) {
  for (const NocPort& port : self.ports) {
    if (!port.firstSite)
      continue;
    bool unsignalled = false;
    inFlightOf(self, port.noc).deliveries.settle([&](const Access& access, const InFlight::Entry&) {
      unsignalled |= !access.path.posted && access.signal == kNever;
      return false;
    });
    checkPortEnded(self, port, unsignalled);
  }
}

} // namespace tw::tensix
