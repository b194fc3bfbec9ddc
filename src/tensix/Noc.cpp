#include "tensix/Noc.h"

#include <algorithm>

namespace tw::tensix {

Noc::Noc(const Chip& chip) : timing(chip.timing), size(chip.nocSize), banks(chip.dramBanks.size()) {
  for (std::vector<Router>& network : routers)
    network.resize(size_t{size.x} * size.y);
}

uint32_t Noc::flitsFor(uint32_t bytes) const {
  return (bytes + timing.flitBytes - 1) / timing.flitBytes +
         (bytes + timing.packetBytes - 1) / timing.packetBytes;
}

uint32_t Noc::hops(uint32_t noc, Coord from, Coord to) const {
  if (noc != 0)
    std::swap(from, to);
  return (to.x + size.x - from.x) % size.x + (to.y + size.y - from.y) % size.y;
}

template <typename Visit>
void Noc::forEachQueue(uint32_t noc, Coord from, Coord to, Visit join) {
  uint32_t x = from.x;
  uint32_t y = from.y;
  Router* network = routers[noc].data();
  const auto here = [&]() -> Router& { return network[y * size.x + x]; };

  join(here().inject);
  if (noc == 0) { // One way round each ring: NoC 0 goes +x, then +y; NoC 1 goes -y, then -x.
    for (; x != to.x; x = x + 1 == size.x ? 0 : x + 1)
      join(here().alongX);
    for (; y != to.y; y = y + 1 == size.y ? 0 : y + 1)
      join(here().alongY);
  } else {
    for (; y != to.y; y = (y == 0 ? size.y : y) - 1)
      join(here().alongY);
    for (; x != to.x; x = (x == 0 ? size.x : x) - 1)
      join(here().alongX);
  }
  join(here().eject);
}

/// Queues the flits on the route, and returns when the slowest queue has passed them.
Cycles Noc::carry(uint32_t noc, Coord from, Coord to, uint32_t bytes, Cycles now) {
  const uint32_t flits = flitsFor(bytes);
  Cycles done = now;
  forEachQueue(noc, from, to, [&](Cycles& queue) {
    queue = std::max(queue, now) + flits;
    done = std::max(done, queue);
  });
  return done;
}

Cycles Noc::serve(Endpoint memory, uint32_t bytes, Cycles now) {
  if (memory.dramBank == Endpoint::kNotDram)
    return now;
  Cycles& queue = banks[memory.dramBank];
  queue = std::max(queue, now) + 1 + static_cast<Cycles>(bytes / timing.dramBytesPerCycle);
  return queue;
}

/// A response goes on round the rings that its request started on.
Cycles Noc::roundTrip(Coord from, Endpoint to) const {
  const uint32_t hops = (from.x != to.router.x ? size.x : 0) + (from.y != to.router.y ? size.y : 0);
  return 2 * timing.nocEntry + hops * timing.hop +
         (to.dramBank == Endpoint::kNotDram ? 0 : timing.dramLatency);
}

Cycles Noc::read(uint32_t noc, Coord reader, Endpoint source, uint32_t bytes, Cycles now) {
  return std::max(carry(noc, source.router, reader, bytes, now), serve(source, bytes, now)) +
         roundTrip(reader, source);
}

Noc::WriteTimes Noc::write(uint32_t noc, Coord writer, Endpoint target, uint32_t bytes,
                           Cycles now) {
  const Cycles sent =
      std::max(carry(noc, writer, target.router, bytes, now), serve(target, bytes, now));
  return {.sent = sent,
          .arrived = sent + timing.nocEntry + hops(noc, writer, target.router) * timing.hop,
          .acknowledged = sent + roundTrip(writer, target)};
}

Noc::WriteTimes Noc::multicast(uint32_t noc, Coord writer, std::span<const Coord> targets,
                               uint32_t bytes, Cycles now) {
  std::vector<Cycles*> tree;
  uint32_t depth = 0;
  Cycles acknowledgement = 0;
  for (const Coord target : targets) {
    forEachQueue(noc, writer, target, [&](Cycles& queue) { tree.push_back(&queue); });
    depth = std::max(depth, hops(noc, writer, target));
    acknowledgement = std::max(acknowledgement, roundTrip(writer, {target}));
  }
  std::ranges::sort(tree);
  tree.erase(std::unique(tree.begin(), tree.end()), tree.end());

  const uint32_t packets = (bytes + timing.packetBytes - 1) / timing.packetBytes;
  Cycles sent = now;
  for (Cycles* queue : tree) {
    *queue = std::max(*queue, now) + flitsFor(bytes) + packets * depth * timing.hop;
    sent = std::max(sent, *queue);
  }
  return {.sent = sent,
          .arrived = sent + timing.nocEntry + depth * timing.hop,
          .acknowledged = sent + acknowledgement};
}

} // namespace tw::tensix
