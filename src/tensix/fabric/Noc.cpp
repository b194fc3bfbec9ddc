#include "tensix/fabric/Noc.h"

#include <utility>

namespace tw::tensix {
namespace {

/// A signal is a single flit, which slips between those of longer packets instead of queueing.
bool isSignal(uint32_t bytes) { return bytes <= sizeof(uint32_t); }

} // namespace

Noc::Noc(const Chip& chip)
    : timing(chip.timing), size(chip.nocSize), routers(size_t{2} * size.x * size.y), links(size),
      reserved(links.count()), banks(chip.dramBanks.size()) {}

Noc::Demand Noc::demandOf(uint32_t bytes) const {
  const uint32_t packets = std::max(1U, (bytes + timing.packetBytes - 1) / timing.packetBytes);
  const uint32_t link = packets + (bytes + timing.flitBytes - 1) / timing.flitBytes;
  const uint32_t excess = bytes - std::min(bytes, packets * timing.dramWriteBuffer);
  return {.bytes = bytes,
          .packets = packets,
          .link = link,
          .linkToDram = std::max(link, cyclesFor(excess, timing.dramBytesPerCycle)),
          .bank = cyclesFor(bytes, timing.dramBytesPerCycle),
          .answering =
              std::max(cyclesFor(bytes, timing.l1AnswerBytesPerCycle), timing.l1AnswerInterval),
          .sending = std::max(link, cyclesFor(bytes, timing.l1SendBytesPerCycle))};
}

Noc::Load Noc::loadOf(Coord user, uint32_t bytes) {
  if (bytes != demand.bytes)
    demand = demandOf(bytes);
  return {.user = uint32_t{user.y} << 8 | user.x,
          .cycles = demand.link,
          .switching = demand.packets * timing.linkSwitch};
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

/// Returns when the slowest of the route's links, and the port at its end, has passed the load.
Cycles Noc::carry(uint32_t noc, Coord from, Coord to, Load load, Cycles now) {
  return std::max(join(routerAt(noc, to).eject, load.cycles, now),
                  links.carry(noc, from, to, load, now));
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
  if (source.isDram())
    done = std::max(done, join(banks[source.dramBank], demand.bank, now));
  done = std::max(done, join(inject, source.isDram() ? demand.link : demand.answering, now));
  holdBack(routerAt(noc, reader), done);
  return done + roundTrip(reader, source.router) + (source.isDram() ? timing.dramReadLatency : 0);
}

Noc::WriteTimes Noc::write(uint32_t noc, Coord writer, Endpoint target, uint32_t bytes,
                           Cycles now) {
  Load load = loadOf(writer, bytes);
  Cycles done = now;
  if (target.isDram()) {
    done = join(banks[target.dramBank], demand.bank, now);
    load.cycles = demand.linkToDram;
  }
  Router& source = routerAt(noc, writer);
  done = std::max(done, join(source.inject, std::max(load.cycles, demand.sending), now));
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
    links.forEachLink(noc, writer, target, [&](size_t link) {
      if (std::exchange(reserved[link].multicast, multicasts) != multicasts)
        tree.push_back(link);
    });
    if (!isSignal(bytes))
      done = std::max(done, join(routerAt(noc, target).eject, load.cycles, now));
    depth = std::max(depth, hops(noc, writer, target));
    acknowledgement = std::max(acknowledgement, roundTrip(writer, target));
  }
  for (const size_t link : tree) {
    start = std::max(start, reserved[link].until);
    if (!isSignal(bytes))
      done = std::max(done, links.cross(link, load, now));
  }

  // A reservation keeps out other multicasts, but unicasts have a channel of their own.
  const uint32_t reservations = (linked ? 1 : demand.packets) - (source.pathIsOpen ? 1 : 0);
  const Cycles reserving = Cycles{reservations} * depth * timing.multicastHop;
  done = std::max(done, join(source.inject, demand.sending + reserving, start));
  source.pathIsOpen = linked;
  for (const size_t link : tree)
    reserved[link].until = done;
  return finishWrite(source, done, depth, acknowledgement);
}

std::vector<Noc::LinkLoad> Noc::linkLoads() const {
  std::vector<LinkLoad> loads;
  for (uint32_t noc = 0; noc < 2; ++noc) {
    for (uint8_t y = 0; y < size.y; ++y) {
      for (uint8_t x = 0; x < size.x; ++x) {
        for (const bool alongY : {false, true})
          if (const Cycles busy = links.busy(links.numberOf(noc, {x, y}, alongY)))
            loads.push_back({noc, {x, y}, alongY, busy});
      }
    }
  }
  return loads;
}

} // namespace tw::tensix
