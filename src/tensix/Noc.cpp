#include "tensix/Noc.h"

#include <utility>

namespace tw::tensix {
namespace {

/// A signal is a single flit, which slips between those of longer packets instead of queueing.
bool isSignal(uint32_t bytes) { return bytes <= sizeof(uint32_t); }

} // namespace

Noc::Noc(const Chip& chip)
    : timing(chip.timing), size(chip.nocSize), routers(size_t{2} * size.x * size.y),
      banks(chip.dramBanks.size()) {}

Noc::Load Noc::loadOf(Coord user, uint32_t bytes) const {
  const uint32_t packets = std::max(1U, (bytes + timing.packetBytes - 1) / timing.packetBytes);
  return {user, packets, packets + (bytes + timing.flitBytes - 1) / timing.flitBytes};
}

uint32_t Noc::hops(uint32_t noc, Coord from, Coord to) const {
  if (noc != 0)
    std::swap(from, to);
  const auto ahead = [](uint32_t a, uint32_t b, uint32_t ring) {
    return b + (b < a ? ring : 0) - a;
  };
  return ahead(from.x, to.x, size.x) + ahead(from.y, to.y, size.y);
}

/// A response goes on round the rings that its request started on.
Cycles Noc::roundTrip(Coord from, Coord to) const {
  const uint32_t hops = (from.x != to.x ? size.x : 0) + (from.y != to.y ? size.y : 0);
  return 2 * timing.nocEntry + hops * timing.hop;
}

template <typename Visit>
void Noc::forEachLink(uint32_t noc, Coord from, Coord to, Visit visit) {
  const uint32_t width = size.x;
  const uint32_t height = size.y;
  uint32_t x = from.x;
  uint32_t y = from.y;
  Router* network = &routerAt(noc, {});
  const auto here = [&]() -> Router& { return network[y * width + x]; };

  if (noc == 0) { // One way round each ring: NoC 0 goes +x, then +y; NoC 1 goes -y, then -x.
    for (; x != to.x; x = x + 1 == width ? 0 : x + 1)
      visit(here().alongX);
    for (; y != to.y; y = y + 1 == height ? 0 : y + 1)
      visit(here().alongY);
  } else {
    for (; y != to.y; y = (y == 0 ? height : y) - 1)
      visit(here().alongY);
    for (; x != to.x; x = (x == 0 ? width : x) - 1)
      visit(here().alongX);
  }
}

Cycles Noc::cross(Link& link, const Load& load, Cycles now) const {
  const bool contended = link.queue > now && link.lastUser != load.user;
  const Cycles work = load.cycles + (contended ? load.packets * timing.linkSwitch : 0);
  link.lastUser = load.user;
  link.busy += work;
  return join(link.queue, work, now);
}

/// Returns when the slowest of the route's links, and the port at its end, has passed the load.
Cycles Noc::carry(uint32_t noc, Coord from, Coord to, const Load& load, Cycles now) {
  Cycles done = join(routerAt(noc, to).eject, load.cycles, now);
  forEachLink(noc, from, to, [&](Link& link) { done = std::max(done, cross(link, load, now)); });
  return done;
}

void Noc::holdBack(Router& source, Cycles done) const {
  source.acceptsAt = done - std::min<Cycles>(done, timing.nocBacklog);
}

/// A core's writes end in the order in which they began.
Noc::WriteTimes Noc::finishWrite(Router& source, Cycles done, uint32_t distance,
                                 Cycles acknowledgement) {
  done = source.writesDone = std::max(source.writesDone, done);
  holdBack(source, done);
  return {.sent = std::max(source.inject, source.acceptsAt),
          .arrived = done + timing.nocEntry + Cycles{distance} * timing.hop,
          .acknowledged = done + acknowledgement};
}

Cycles Noc::read(uint32_t noc, Coord reader, Endpoint source, uint32_t bytes, Cycles now) {
  const Load load = loadOf(reader, bytes);
  Cycles& inject = routerAt(noc, source.router).inject;
  Cycles done = carry(noc, source.router, reader, load, now);
  if (source.isDram()) {
    done =
        std::max({done, join(inject, load.cycles, now),
                  join(banks[source.dramBank], cyclesFor(bytes, timing.dramBytesPerCycle), now)});
  } else {
    const Cycles answer =
        std::max(cyclesFor(bytes, timing.l1AnswerBytesPerCycle), timing.l1AnswerInterval);
    done = std::max(done, join(inject, answer, now));
  }
  holdBack(routerAt(noc, reader), done);
  return done + roundTrip(reader, source.router) + (source.isDram() ? timing.dramReadLatency : 0);
}

Noc::WriteTimes Noc::write(uint32_t noc, Coord writer, Endpoint target, uint32_t bytes,
                           Cycles now) {
  Load load = loadOf(writer, bytes);
  Cycles done = now;
  if (target.isDram()) {
    done = join(banks[target.dramBank], cyclesFor(bytes, timing.dramBytesPerCycle), now);
    // What does not fit the bank's buffer backs up along the route, and moves at the bank's pace.
    const uint32_t excess = bytes - std::min(bytes, load.packets * timing.dramWriteBuffer);
    load.cycles = std::max<Cycles>(load.cycles, cyclesFor(excess, timing.dramBytesPerCycle));
  }
  Router& source = routerAt(noc, writer);
  const Cycles sending =
      std::max<Cycles>(load.cycles, cyclesFor(bytes, timing.l1SendBytesPerCycle));
  done = std::max(done, join(source.inject, sending, now));
  if (!isSignal(bytes))
    done = std::max(done, carry(noc, writer, target.router, load, now));
  return finishWrite(source, done, hops(noc, writer, target.router),
                     roundTrip(writer, target.router) +
                         (target.isDram() ? timing.dramWriteLatency : 0));
}

Noc::WriteTimes Noc::multicast(uint32_t noc, Coord writer, std::span<const Coord> targets,
                               uint32_t bytes, bool linked, Cycles now) {
  Router& source = routerAt(noc, writer);
  const Load load = loadOf(writer, bytes);
  Cycles start = now;
  Cycles done = now;
  uint32_t depth = 0;
  Cycles acknowledgement = 0;
  tree.clear();
  ++multicasts;
  for (const Coord target : targets) {
    forEachLink(noc, writer, target, [&](Link& link) {
      if (std::exchange(link.lastMulticast, multicasts) != multicasts)
        tree.push_back(&link);
    });
    if (!isSignal(bytes))
      done = std::max(done, join(routerAt(noc, target).eject, load.cycles, now));
    depth = std::max(depth, hops(noc, writer, target));
    acknowledgement = std::max(acknowledgement, roundTrip(writer, target));
  }
  for (Link* link : tree) {
    start = std::max(start, link->reservedUntil);
    if (!isSignal(bytes))
      done = std::max(done, cross(*link, load, now));
  }

  // A reservation keeps out other multicasts, but unicasts have a channel of their own.
  const uint32_t reservations = (linked ? 1 : load.packets) - (source.pathIsOpen ? 1 : 0);
  const Cycles sending =
      std::max<Cycles>(load.cycles, cyclesFor(bytes, timing.l1SendBytesPerCycle));
  done = std::max(done, join(source.inject,
                             sending + Cycles{reservations} * depth * timing.multicastHop, start));
  source.pathIsOpen = linked;
  for (Link* link : tree)
    link->reservedUntil = done;
  return finishWrite(source, done, depth, acknowledgement);
}

std::vector<Noc::LinkLoad> Noc::linkLoads() const {
  std::vector<LinkLoad> loads;
  for (uint32_t noc = 0; noc < 2; ++noc) {
    for (uint8_t y = 0; y < size.y; ++y) {
      for (uint8_t x = 0; x < size.x; ++x) {
        const Router& router = routers[indexOf(noc, {x, y})];
        for (const bool alongY : {false, true})
          if (const Cycles busy = (alongY ? router.alongY : router.alongX).busy)
            loads.push_back({noc, {x, y}, alongY, busy});
      }
    }
  }
  return loads;
}

} // namespace tw::tensix
