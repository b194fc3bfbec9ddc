#include "tensix/run/packets/Ethernet.h"

#include <deque>

namespace tw::tensix {

/// As an event, it does whatever has become possible. Whatever it may wait for schedules it.
class Ethernet::Router final : public Event {
public:
  Router(Ethernet& owner, uint32_t connection)
      : owner(owner), machine(owner.machine), layout(machine.routers->layout), spec(layout.spec),
        connection(connection), direction(abi::directionOf(connection)),
        place(layout.routerOf(connection)), inRing(layout.topology.wraps(direction)),
        latency(spec.latency + layout.topology.isTwoDimensional() * spec.meshLatency +
                inRing * spec.ringLatency),
        receiving(spec.receiving + layout.topology.isTwoDimensional() * spec.meshReceiving +
                  inRing * spec.ringReceiving) {
    total = {.direction = std::string(nameOf(direction)),
             .number = connection % abi::kMostLinks,
             .to = *layout.topology.neighbour(machine.routers->chip, direction)};
  }

  /// A channel has the direction of the router that fills it. The kernel's has this router's own.
  void accept(Direction channel, Crossing packet) {
    wakeAt(packet.arrival);
    ++channelFrom(channel).slotsTaken;
    channelFrom(channel).queue.push_back(std::move(packet));
  }

  void hear(Crossing crossing) {
    wakeAt(crossing.arrival);
    if (crossing.packet)
      return received.push_back(std::move(crossing));
    completions.push_back(crossing.arrival);
    if (!inRing)
      acknowledgements.push_back(crossing.arrival);
  }

  void fire(Cycles now) override {
    for (; !completions.empty() && completions.front() <= now; completions.pop_front())
      --farSlotsTaken;
    for (; !acknowledgements.empty() && acknowledgements.front() <= now;
         acknowledgements.pop_front())
      freeOldestSlot(now);
    if (signalsAt <= now)
      finishReceiving(now);
    for (uint32_t number = 0; number < spec.processors; ++number) {
      Erisc& processor = processors[number];
      for (uint32_t tried = 1; tried <= kJobs && processor.freeAt <= now; ++tried) {
        const uint32_t job = (processor.latestJob + tried) % kJobs;
        const bool receives = job == abi::kDirections;
        if (&processor == (receives ? &receiver() : &processors.front()) &&
            (receives ? receive(now) : send(Direction(job), now)))
          processor.latestJob = job;
      }
    }
  }

  trace::EthernetLink total;

private:
  /// To send from each channel, and to receive.
  static constexpr uint32_t kJobs = abi::kDirections + 1;

  struct Channel {
    std::deque<Crossing> queue;
    uint32_t slotsTaken = 0;
  };

  /// One of its processors.
  struct Erisc {
    Cycles freeAt = 0;
    uint32_t latestJob = 0;
  };

  Channel& channelFrom(Direction from) { return channels[static_cast<size_t>(from)]; }
  Erisc& receiver() { return processors[spec.processors - 1]; }
  Router& sibling(Direction other) {
    return owner.routerOf(abi::connectionTo(other, total.number));
  }
  Direction back() const { return Direction(static_cast<uint32_t>(direction) ^ 1); }
  uint32_t bytesOf(const Packet& packet) const {
    return layout.headerBytes + packet.delivery.payloadBytes();
  }
  void wakeAt(Cycles time) { machine.scheduler.schedule(time, *this); }

  void transmit(Cycles time, std::shared_ptr<const Packet> packet = {}, uint16_t hop = 0) {
    owner.sent.push_back({time + latency, total.to, abi::connectionTo(back(), total.number),
                          std::move(packet), hop});
  }

  bool send(Direction from, Cycles now) {
    std::deque<Crossing>& queue = channelFrom(from).queue;
    const uint32_t slotsNeeded = inRing && from != back() ? 2 : 1;
    if (queue.empty() || queue.front().arrival > now || wireTakesAt > now ||
        farSlotsTaken + slotsNeeded > layout.receiverSlots)
      return false;
    Crossing next = std::move(queue.front());
    queue.pop_front();
    unacknowledged.push_back(from);
    ++farSlotsTaken;

    // The wire holds one packet beside the one that it is sending.
    wireTakesAt = std::max(now, wireFreeAt);
    wireFreeAt = wireTakesAt + cyclesFor(bytesOf(*next.packet), spec.bytesPerCycle);
    const uint32_t payloadBytes = next.packet->delivery.payloadBytes();
    ++total.packets;
    total.bytes += payloadBytes;
    total.busy += wireFreeAt - wireTakesAt;
    if (machine.options.keepEvents)
      total.spans.push_back({wireTakesAt, wireFreeAt, payloadBytes, next.packet->route[0].from});
    transmit(wireFreeAt, std::move(next.packet), next.hop);
    if (inRing)
      wakeAt(acknowledgements.emplace_back(wireFreeAt + 2 * latency));

    wakeAt(processors.front().freeAt = now + spec.sending);
    if (wireTakesAt > processors.front().freeAt)
      wakeAt(wireTakesAt);
    return true;
  }

  void freeOldestSlot(Cycles now) {
    const Direction from = unacknowledged.front();
    unacknowledged.pop_front();
    --channelFrom(from).slotsTaken;
    if (from == direction)
      machine.routers->connections[connection].fire(now);
    else if (channelFrom(from).slotsTaken + 1 == layout.senderSlots)
      sibling(from).wakeAt(now);
  }

  bool receive(Cycles now) {
    if (received.empty() || received.front().arrival > now || nocTakesAt > now)
      return false;
    const Crossing& next = received.front();
    const Route& route = next.packet->route;
    const auto forEachOnward = [&](auto visit) {
      for (size_t hop = next.hop + 1; hop < route.size(); ++hop)
        if (route[hop].parent == next.hop)
          visit(sibling(route[hop].direction), hop);
    };
    bool hasRoom = true;
    forEachOnward([&](Router& onward, uint16_t) {
      hasRoom &= onward.channelFrom(direction).slotsTaken < layout.senderSlots;
    });
    if (!hasRoom)
      return false;

    Cycles issued = now;
    forEachOnward([&](Router& onward, uint16_t hop) {
      const Noc::WriteTimes times =
          machine.noc.write(kRouterNoc, place, {onward.place}, bytesOf(*next.packet), now);
      acknowledged = std::max(acknowledged, times.acknowledged);
      onward.accept(direction, {.arrival = times.arrived, .packet = next.packet, .hop = hop});
      issued += spec.forwarding;
    });
    const Delivery& delivery = route[next.hop].delivers ? next.packet->delivery : kNothing;
    if (delivery.writeCount != 0)
      acknowledged = std::max(acknowledged, owner.landing.writePayload(place, next.packet, now));
    issued += delivery.writeCount * spec.writing;

    const bool flushes = delivery.signal == Delivery::Signal::FlushedIncrement;
    signalsAt = flushes ? std::max(issued, acknowledged) : issued;
    receiver().freeAt = kNoTime;
    if (delivery.signal == Delivery::Signal::None)
      release(issued, now);
    else
      wakeAt(signalsAt);
    return true;
  }

  void finishReceiving(Cycles now) {
    owner.landing.sendSignal(place, *received.front().packet, now);
    release(now + spec.writing, now);
  }

  /// Ends the work on the oldest packet that has come, whose last command is issued at `issued`.
  void release(Cycles issued, Cycles now) {
    received.pop_front();
    signalsAt = kNoTime;
    acknowledged = std::max(acknowledged, now);
    transmit(acknowledged);
    wakeAt(receiver().freeAt = issued + receiving);
    nocTakesAt = machine.noc.acceptsAt(kRouterNoc, place);
    if (nocTakesAt > receiver().freeAt)
      wakeAt(nocTakesAt);
  }

  static constexpr Delivery kNothing = {};

  Ethernet& owner;
  Machine& machine;
  const FabricLayout& layout;
  const EthernetSpec& spec;
  const uint32_t connection;
  const Direction direction;
  const Coord place;
  const bool inRing;
  const Cycles latency;
  const Cycles receiving;
  std::array<Erisc, 2> processors;

  std::array<Channel, abi::kDirections> channels;
  std::deque<Direction> unacknowledged; ///< The channel of each packet that is sent but still held.
  std::deque<Cycles> acknowledgements;  ///< When those may go, as far as that is known.
  uint32_t farSlotsTaken = 0;
  std::deque<Cycles> completions; ///< When word comes that one of those is free.
  Cycles wireTakesAt = 0;
  Cycles wireFreeAt = 0;

  std::deque<Crossing> received;
  Cycles nocTakesAt = 0;
  Cycles acknowledged = 0;    ///< Of the last of its writes.
  Cycles signalsAt = kNoTime; ///< If only the signal of the oldest packet is left.
};

Ethernet::Ethernet(Machine& machine) : machine(machine), landing(machine) {
  machine.routers->takes = [this](Cycles time, std::shared_ptr<const Packet> packet) {
    const uint32_t connection = packet->connection;
    routerOf(connection)
        .accept(abi::directionOf(connection), {.arrival = time, .packet = std::move(packet)});
  };
}

Ethernet::~Ethernet() = default;

Ethernet::Router& Ethernet::routerOf(uint32_t connection) {
  if (!routers[connection])
    routers[connection] = std::make_unique<Router>(*this, connection);
  return *routers[connection];
}

void Ethernet::receive(Crossing crossing) {
  Router& router = routerOf(crossing.connection);
  router.hear(std::move(crossing));
}

std::vector<trace::EthernetLink> Ethernet::loads() const {
  std::vector<trace::EthernetLink> loads;
  for (const std::unique_ptr<Router>& router : routers)
    if (router && router->total.packets != 0)
      loads.push_back(router->total);
  return loads;
}

} // namespace tw::tensix
