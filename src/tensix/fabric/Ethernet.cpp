#include "tensix/fabric/Ethernet.h"

namespace tw::tensix {
namespace {

/// The connection at the other end of the same link.
uint32_t opposite(uint32_t connection) { return connection ^ abi::kMostLinks; }

} // namespace

Ethernet::Ethernet(const Chip& chip, const Topology& topology, bool keepsSpans)
    : chip(chip), spec(*chip.ethernet), topology(topology), keepsSpans(keepsSpans),
      links(size_t{topology.chips()} * abi::kConnections) {}

void Ethernet::schedule(Cycles time, uint32_t link, Waiting arriving, bool freesSlot) {
  steps.push({time, sequence++, link, std::move(arriving), freesSlot});
}

void Ethernet::enqueue(Cycles time, const std::shared_ptr<const Load>& load, uint16_t number) {
  const Hop& hop = load->route[number];
  const uint32_t plane = load->connection % abi::kMostLinks;
  const uint32_t link = hop.from * abi::kConnections + abi::connectionTo(hop.direction, plane);
  if (!links[link])
    links[link] = std::make_unique<Link>(Link{
        .total = {.direction = std::string(nameOf(hop.direction)), .number = plane, .to = hop.to}});
  schedule(time, link, {load, number});
}

void Ethernet::send(Cycles time, Load load) {
  enqueue(time, std::make_shared<const Load>(std::move(load)), 0);
}

void Ethernet::finished(Cycles time, uint32_t receiver, uint32_t connection) {
  const uint32_t sender = *topology.neighbour(receiver, abi::directionOf(connection));
  schedule(time + spec.latency, sender * abi::kConnections + opposite(connection), {}, true);
}

std::vector<Ethernet::Effect> Ethernet::advance(Cycles horizon) {
  std::vector<Effect> effects;
  while (nextTime() < horizon) {
    const Step step = steps.top();
    steps.pop();
    Link& link = *links[step.link];
    if (step.arriving.load)
      link.queues[step.arriving.hop != 0].push_back(step.arriving);
    link.slotsTaken -= step.freesSlot;
    for (size_t tries = 0; tries < link.queues.size() && link.freeAt <= step.time; ++tries) {
      std::deque<Waiting>& queue = link.queues[link.turn ^= 1];
      if (queue.empty() || (queue.front().load->route[queue.front().hop].delivers &&
                            link.slotsTaken == spec.receiverSlots))
        continue;
      transmit(step.link, queue.front(), step.time, effects);
      queue.pop_front();
    }
  }
  return effects;
}

void Ethernet::transmit(uint32_t number, const Waiting& next, Cycles now,
                        std::vector<Effect>& effects) {
  Link& link = *links[number];
  const Load& load = *next.load;
  const Hop& hop = load.route[next.hop];
  const uint32_t connection = number % abi::kConnections;
  const uint32_t bytes = spec.headerBytes + load.payloadBytes;
  const Cycles onWire = cyclesFor(bytes, spec.bytesPerCycle);
  const Cycles arrival = now + onWire + spec.latency;
  link.freeAt = now + std::max<Cycles>(onWire, spec.interval);
  schedule(link.freeAt, number, {});

  ++link.total.packets;
  link.total.bytes += load.payloadBytes;
  link.total.busy += link.freeAt - now;
  if (keepsSpans)
    link.total.spans.push_back({now, link.freeAt, load.payloadBytes, load.route.front().from});

  if (next.hop == 0) // The far router acknowledges it.
    effects.push_back({arrival + spec.latency, hop.from, connection, nullptr});
  if (hop.delivers) {
    ++link.slotsTaken;
    effects.push_back({arrival, hop.to, opposite(connection), load.packet});
  }
  const Cycles forwarded =
      arrival + spec.forwarding + cyclesFor(bytes, chip.timing.l1SendBytesPerCycle);
  for (size_t child = next.hop + 1; child < load.route.size(); ++child)
    if (load.route[child].parent == next.hop)
      enqueue(forwarded, next.load, child);
}

std::vector<trace::EthernetLink> Ethernet::loadsOf(uint32_t number) const {
  std::vector<trace::EthernetLink> loads;
  for (uint32_t connection = 0; connection < abi::kConnections; ++connection)
    if (const std::unique_ptr<Link>& link = links[number * abi::kConnections + connection])
      loads.push_back(link->total);
  return loads;
}

} // namespace tw::tensix
