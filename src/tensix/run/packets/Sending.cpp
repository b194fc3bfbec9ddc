// A kernel's calls to the routers of its chip: connections, their slots, and the packets that go
// into them. A packet's bytes are taken when it is sent, which is sound because touching them
// before the flush is a race.

#include "tensix/data/numerics/exact/ExactValues.h"
#include "tensix/run/Routers.h"
#include "tensix/run/api/HostCalls.h"
#include "tensix/run/api/Transfers.h"
#include "tensix/run/packets/Header.h"

namespace tw::tensix::api {
namespace {

Routers& routersOf(const Processor& self) {
  if (self.kernel->role == KernelRole::Compute)
    self.fault(Check::Unsupported, "a compute kernel cannot use the fabric");
  if (!self.machine->routers)
    self.fault(Check::Fabric, "the kernel uses the fabric, but this launch has none",
               "call ttnn.set_fabric_config() before opening a mesh, and launch on that mesh");
  return *self.machine->routers;
}

const EthernetSpec& specOf(const Processor& self) { return *self.machine->chip.ethernet; }

const FabricLayout& layoutOf(const Processor& self) { return routersOf(self).layout; }

std::string describeLink(uint32_t connection) {
  return concat("link ", connection % abi::kMostLinks, " to the ",
                nameOf(abi::directionOf(connection)));
}

Connection& connectionAt(const Processor& self, uint32_t number) {
  Routers& routers = routersOf(self);
  if (number >= abi::kConnections)
    self.fault(Check::Fabric, "the connection's arguments name no link",
               "take them from the host's set-up of the connection, and check their position");
  if (number % abi::kMostLinks >= layoutOf(self).links ||
      !routers.topology.neighbour(routers.chip, abi::directionOf(number)))
    self.fault(Check::Fabric, concat("the chip has no ", describeLink(number)));
  return routers.connections[number];
}

Connection& ownConnection(const Processor& self, uint32_t number) {
  Connection& connection = connectionAt(self, number);
  if (connection.opened.processor != &self)
    self.fault(Check::Fabric, concat("the kernel has not opened ", describeLink(number)));
  return connection;
}

uint32_t freeSlots(const Processor& self, const Connection& connection) {
  return layoutOf(self).senderSlots - connection.slotsTaken;
}

/// Starts the NoC write of some bytes to a slot of a router, and returns its path.
Path writeToSlot(Processor& self, uint32_t number, uint32_t source, uint32_t size, uint32_t flags) {
  Connection& connection = ownConnection(self, number);
  if (connection.slotsSeenFree == 0) {
    // A kernel that waits for an answer to each packet need not ask: its last is all that is left.
    self.scheduler->sleepUntil(self.clock);
    connection.slotsSeenFree = connection.slotsTaken <= 1;
  }
  if (connection.slotsSeenFree == 0)
    self.fault(Check::Fabric, "a packet goes to a router that may have no free slot for it",
               "call wait_for_empty_write_slot() before each packet");
  if (source % kL1Alignment != 0)
    self.report(Check::Alignment, concat("a packet's bytes begin at ", hex(source),
                                         ", which is no multiple of ", kL1Alignment));
  NocPort::Transfer& transfer = openTransfer(self, TransferKind::Write, size, flags);
  transfer.remote = {layoutOf(self).routerOf(number)};
  transfer.toRouter = true;
  const uint32_t worker = self.core->worker;
  checkL1Range(self, worker, source, size, false);
  if (!self.machine->inBuffers(source, size))
    self.scheduler->sleepUntil(self.clock);
  self.notify(event::AccessesL1<AccessKind::Send>{worker, source, source + size, transfer.path});
  return transfer.path;
}

void takePayload(const Processor& self, Packet& packet, uint32_t source, uint32_t size) {
  if (size > layoutOf(self).packetBytes)
    self.fault(Check::Fabric,
               concat("a packet holds at most ", layoutOf(self).packetBytes, " bytes, not ", size),
               "cut the data at get_fabric_max_packet_size()");
  const Machine& machine = *self.machine;
  const std::byte* bytes = peek(self, source, size);
  packet.payload.assign(bytes, bytes + size);
  packet.unwritten.clear();
  self.notify(event::SendsBytes{machine.inL1(self.core->worker, source), size, packet.unwritten});
  if (const ExactValues* exact = machine.exactValues())
    packet.exact = exact->carry(bytes, size);
}

Packet& packetIn(Connection& connection) {
  if (!connection.filling)
    connection.filling = std::make_shared<Packet>();
  return *connection.filling;
}

void readHeader(const Processor& self, uint32_t source, Packet& packet) {
  const Routers& routers = routersOf(self);
  const uint32_t size = routers.layout.headerBytes;
  const std::span header(peek(self, source, size), size);
  std::optional<Diagnostic> refusal;
  try {
    packet.route = routeOf(routers.topology, routers.chip, abi::directionOf(packet.connection),
                           destinationIn(header, routers.topology));
    packet.delivery = deliveryIn(header);
  } catch (const Error& error) {
    refusal = error.diagnostic();
  }
  if (refusal)
    self.fault(Check::Fabric, refusal->message, refusal->hint);
  if (packet.delivery.payloadBytes() > packet.payload.size())
    self.fault(Check::Fabric,
               concat("the header announces ", counted(packet.delivery.payloadBytes(), "byte"),
                      ", but the packet has ", packet.payload.size()),
               "send the payload before its header");
}

} // namespace

uint32_t fabricProperty(Processor& self, uint32_t property) {
  switch (static_cast<abi::FabricProperty>(property % 256)) {
  case abi::FabricProperty::Chip:
    return routersOf(self).chip;
  case abi::FabricProperty::PacketBytes:
    return layoutOf(self).packetBytes;
  case abi::FabricProperty::HeaderPool:
    break;
  }
  if (property / 256 > specOf(self).poolHeaders)
    self.fault(Check::Fabric,
               concat("the pool has ", specOf(self).poolHeaders,
                      " packet headers for a kernel, not ", property / 256),
               "use a header again after a flush, or call PacketHeaderPool::reset()");
  return self.machine->layout.headerPoolAddress(self.kernel->role);
}

uint32_t fabricDirectionTo(Processor& self, uint32_t chip) {
  const Routers& routers = routersOf(self);
  const std::optional<Direction> direction = chip < routers.topology.chips()
                                                 ? routers.topology.directionTo(routers.chip, chip)
                                                 : std::nullopt;
  if (!direction)
    self.fault(Check::Fabric, concat("there is no route to chip ", chip));
  return static_cast<uint32_t>(*direction);
}

void fabricOpen(Processor& self, uint32_t number) {
  Connection& connection = connectionAt(self, number);
  self.scheduler->sleepUntil(self.clock);
  constexpr const char* kHint = "a link serves one kernel at a time: use another link, or wait for "
                                "a semaphore that is sent after the other kernel has closed it";
  if (const auto [other, site] = connection.opened; other)
    self.fault(Check::Fabric, concat(describeLink(number), " is opened while it is open"), kHint,
               other->notesAt(site, other->describe() + " has opened it here"));
  if (const auto [other, site] = connection.closed;
      other && connection.closedIn > self.epochSeen(other->core->id, other->lane()))
    self.report(Check::Race,
                concat("race: ", describeLink(number),
                       " is opened with nothing to order that against another kernel's use"),
                kHint, other->notesAt(site, other->describe() + " closes it here"));
  connection.opened = CallSite(self);
  connection.slotsSeenFree = freeSlots(self, connection);
  self.stallUntil(self.clock + specOf(self).connecting, Stall::NocBusy);
}

void fabricClose(Processor& self, uint32_t number) {
  Connection& connection = ownConnection(self, number);
  self.stallUntil(self.clock + specOf(self).connecting, Stall::NocBusy);
  self.scheduler->sleepUntil(self.clock);
  connection.opened = {};
  connection.closed = CallSite(self);
  connection.closedIn = self.epoch();
  connection.filling.reset();
}

uint32_t fabricFreeSlots(Processor& self, uint32_t number) {
  Connection& connection = ownConnection(self, number);
  self.scheduler->sleepUntil(self.clock += self.timing->l1Load);
  return connection.slotsSeenFree = freeSlots(self, connection);
}

void fabricAwaitSlots(Processor& self, uint32_t number, uint32_t count) {
  Connection& connection = ownConnection(self, number);
  if (count > layoutOf(self).senderSlots)
    self.fault(Check::Fabric, concat("the kernel waits for ", count, " slots, but a router has ",
                                     layoutOf(self).senderSlots));
  self.clock += self.timing->l1Load;
  if (freeSlots(self, connection) < count) {
    connection.awaited = &self.task;
    while (freeSlots(self, connection) < count)
      self.scheduler->block();
    connection.awaited = nullptr;
    self.stallUntil(connection.freedAt, Stall::NocBusy);
  }
  connection.slotsSeenFree = std::max(connection.slotsSeenFree, count);
}

void fabricPayload(Processor& self, uint32_t number, uint32_t source, uint32_t size,
                   uint32_t flags) {
  NocPort& port = self.ports[writeToSlot(self, number, source, size, flags).noc];
  takePayload(self, packetIn(ownConnection(self, number)), source, size);
  port.departures.emplace_back();
  port.issue();
}

void fabricSend(Processor& self, uint32_t number, uint32_t source, uint32_t size,
                uint32_t headerBytes, uint32_t flags) {
  if (size < std::max(headerBytes, layoutOf(self).headerBytes))
    self.fault(Check::Fabric,
               concat("a packet of ", counted(size, "byte"), " has no whole header"));
  const Path path = writeToSlot(self, number, source, size, flags);
  Connection& connection = ownConnection(self, number);
  Packet& packet = packetIn(connection);
  if (size > headerBytes)
    takePayload(self, packet, source + headerBytes, size - headerBytes);
  packet.connection = number;
  readHeader(self, source, packet);

  packet.sender = &self;
  packet.site = self.site;
  packet.callerSite = self.callerSite;
  const VectorClock released = self.releaseSignal(path, {});
  packet.ownClock = released.own;
  packet.otherClocks = released.exportOthers();

  --connection.slotsSeenFree;
  ++connection.slotsTaken;
  self.machine->noteEffect();
  NocPort& port = self.ports[path.noc];
  port.departures.push_back(std::make_shared<Departure>(std::move(connection.filling)));
  port.issue();
  self.clock += specOf(self).handingOver;
}

} // namespace tw::tensix::api
