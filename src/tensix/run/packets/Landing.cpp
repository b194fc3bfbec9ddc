#include "tensix/run/packets/Landing.h"

#include "tensix/data/numerics/exact/ExactValues.h"
#include "tensix/run/api/Transfers.h"

#include <cstring>

namespace tw::tensix {
namespace {

/// Bounds the memory that payloads take after they have landed.
constexpr size_t kMostPacketsKept = 256;

/// Only the packets of one connection stay in order, and only they flush one another. So each
/// connection counts as a virtual channel and a transaction of its own.
Path pathOf(const Packet& packet) {
  return {.noc = kRouterNoc,
          .channel = static_cast<uint8_t>(abi::kChannels + packet.connection),
          .transaction = static_cast<uint8_t>(1 + packet.connection)};
}

/// Chips do not begin a program together. Buffers and semaphores are set up when it begins, so a
/// sender must have heard from the chip before it touches them.
void checkHasBegun(const Processor& visitor, const api::Remote& remote) {
  const Machine& machine = *visitor.machine;
  if (remote.space != MemorySpace::L1 || machine.reachesTensors(remote.offset, 1) ||
      !machine.wantsFinding(Check::EarlyPacket, CallSite(visitor)))
    return;
  for (const Core& core : machine.cores())
    for (uint32_t lane = 0; lane < kProcessorsPerCore; ++lane)
      if (visitor.epochSeen(core.id, lane) != 0)
        return;
  visitor.report(Check::EarlyPacket,
                 concat("a packet can reach ",
                        machine.describeL1(remote.bank, remote.offset, *visitor.core),
                        " before that chip has begun the program"),
                 "first wait for a global semaphore that the other chip increments");
}

} // namespace

Processor& Landing::visitorFor(const Packet& packet) {
  const Processor& sender = *packet.sender;
  std::map<NodeId, Visitors>& visitors = machine.routers->visitors;
  const auto [entry, isNew] = visitors.try_emplace(sender.core->id);
  Core& core = entry->second.core;
  if (isNew) {
    core.id = sender.core->id;
    core.chipNumber = sender.core->chipNumber;
    core.logical = sender.core->logical;
    core.node = machine.cores().size() + visitors.size() - 1;
    core.worker = NocPort::kNoWorker;
  }
  Processor& visitor = core.processor(sender.kind);
  visitor.isVisitor = true;
  visitor.core = &core;
  visitor.machine = &machine;
  visitor.observer = machine.observer;
  visitor.kind = sender.kind;
  visitor.kernel = sender.kernel;
  visitor.image = sender.image;
  visitor.site = packet.site;
  visitor.callerSite = packet.callerSite;
  visitor.signalsSent = packet.ownClock[signalLane(sender.lane())];
  visitor.vectorClock.own = packet.ownClock;
  visitor.vectorClock.importOthers(packet.otherClocks, machine.routers->chip,
                                   machine.cores().size());
  visitor.notify(event::PacketLands{});
  return visitor;
}

Cycles Landing::writePayload(Coord router, const std::shared_ptr<const Packet>& packet,
                             Cycles now) {
  Processor& visitor = visitorFor(*packet);
  machine.noteEffect();
  Cycles acknowledged = now;
  for (const auto& [address, piece] : packet->delivery.writes())
    acknowledged = std::max(acknowledged, write(router, visitor, *packet, address, piece, now));
  keep(packet);
  return acknowledged;
}

void Landing::sendSignal(Coord router, const Packet& packet, Cycles now) {
  const Delivery& delivery = packet.delivery;
  Processor& visitor = visitorFor(packet);
  machine.noteEffect();
  if (delivery.signal == Delivery::Signal::FlushedIncrement)
    visitor.notify(
        event::AwaitedTransfers{event::AwaitedTransfers::Until::WritesLand, pathOf(packet)});
  signal(router, visitor, packet, delivery.signalAddress,
         {.value = delivery.value, .adds = delivery.signal != Delivery::Signal::Set}, now);
}

void Landing::keep(std::shared_ptr<const Packet> packet) {
  kept.push_back(std::move(packet));
  if (kept.size() == kMostPacketsKept) {
    machine.executor.join();
    kept.clear();
  }
}

Cycles Landing::write(Coord router, Processor& visitor, const Packet& packet, uint64_t address,
                      ByteRange piece, Cycles now) {
  const api::Remote remote = api::decodeUnicast(visitor, address, kRouterNoc);
  const std::byte* bytes = packet.payload.data() + piece.begin;
  const uint32_t size = piece.end - piece.begin;
  if ((remote.offset ^ piece.begin) % kL1Alignment != 0)
    visitor.report(Check::Alignment,
                   concat("byte ", piece.begin, " of a packet goes to ", hex(remote.offset),
                          ", and the two differ modulo ", kL1Alignment));
  if (api::isPolledWord(machine, remote, size)) {
    Signal change;
    std::memcpy(&change.value, bytes, size);
    signal(router, visitor, packet, address, std::move(change), now);
    return now;
  }

  const Path path = pathOf(packet);
  const bool inL1 = remote.space == MemorySpace::L1;
  Buffer* tensor = api::tensorAt(visitor, remote);
  if (inL1) {
    api::checkL1Range(visitor, remote.bank, remote.offset, size, true);
    checkHasBegun(visitor, remote);
    visitor.notify(event::AccessesL1<AccessKind::Deliver>{remote.bank, remote.offset,
                                                          remote.offset + size, path});
  }
  visitor.core->log = &machine.executor.logOf(remote.bank);
  const auto copy = [&](uint32_t done, std::byte* to, uint32_t part, Dependency dependency) {
    api::submitCopy(visitor,
                    {.kind = Command::Kind::Copy, .words = {part}, .a = bytes + done, .out = to},
                    packet.exact ? Dependency{} : dependency);
    if (packet.exact)
      machine.exactValues()->restore(*packet.exact, piece.begin + done, to, part);
  };
  if (tensor && !machine.backsBuffer(tensor))
    api::forEachPage(visitor, *tensor, remote, size, true, path, copy);
  else
    copy(0, machine.l1(remote.bank) + remote.offset, size,
         machine.inBuffers(remote.offset, size)
             ? Dependency{.kind = Dependency::Kind::OtherCore, .core = remote.bank}
             : Dependency{});
  visitor.notify(event::ReceivedBytes{
      {tensor, remote.bank, remote.offset}, piece.begin, size, packet.unwritten});
  machine.routers->visitors.at(visitor.core->id).latestWrites[visitor.lane()] = {
      visitor.signalsSent, visitor.site};

  const Noc::WriteTimes times = machine.noc.write(kRouterNoc, router, remote.endpoint, size, now);
  if (Core* core = inL1 ? machine.coreOf(remote.bank) : nullptr) {
    core->dataArrivedAt = std::max(core->dataArrivedAt, times.arrived);
    core->noteChange();
  }
  return times.acknowledged;
}

void Landing::signal(Coord router, Processor& visitor, const Packet& packet, uint64_t address,
                     Signal change, Cycles now) {
  const api::Remote remote = api::decodeUnicast(visitor, address, kRouterNoc);
  const std::array workers = {static_cast<uint8_t>(remote.bank)};
  api::announceSignal(visitor, remote, workers, change);
  checkHasBegun(visitor, remote);
  visitor.notify(event::SendsSignal{visitor.signalsSent, pathOf(packet), workers, change.adds});
  if (Core* core = machine.coreOf(remote.bank))
    core->wordAt(remote.offset).latestPacket = CallSite(visitor);
  change.address = remote.offset;
  change.sender = visitor.core->id;
  change.vectorClock = visitor.vectorClock;
  const Cycles arrival =
      machine.noc.write(kRouterNoc, router, remote.endpoint, api::kWordBytes, now).arrived;
  machine.signals.deliver(arrival, remote.bank, change);
}

} // namespace tw::tensix
