// Reserve, push, wait and pop. A page remembers when it last changed hands, and whoever takes it
// next is later than that.
//
// Published kernels skip a reserve or a wait where it cannot block, so its absence is a fault only
// if nothing else says that the pages are there.

#include "tensix/run/api/HostCalls.h"

namespace tw::tensix::api {
namespace {

/// Copies `count` tiles, `stride` bytes apart, to `room`, and says where they now lie.
void copyOut(const Processor& self, const std::byte*& tiles, uint32_t& stride, uint32_t count,
             uint32_t tileBytes, std::byte* room) {
  for (size_t i = 0; i < count; ++i)
    submit(self, {.kind = Command::Kind::Copy,
                  .words = {tileBytes},
                  .a = tiles + i * stride,
                  .out = room + i * tileBytes});
  tiles = room;
  stride = tileBytes;
}

} // namespace

void detachOperands(Processor& self, const CircularBuffer& buffer) {
  Core& core = *self.core;
  ComputeUnit& unit = core.compute;
  // Math can usually take the operands now, which saves copying them. No simulated time passes.
  while (unit.banksEmptied != unit.banksFilled &&
         (core.processor(ProcessorKind::Math).task.ready() ||
          core.processor(ProcessorKind::Pack).task.ready()))
    self.scheduler->pass();

  for (uint64_t turn = unit.banksEmptied; turn != unit.banksFilled; ++turn) {
    ComputeUnit::SourceBank& bank = unit.banks[turn % unit.banks.size()];
    Command& command = bank.command;
    std::byte* room = unit.registers->source[turn % unit.banks.size()];
    if (bank.bufferA == &buffer) {
      copyOut(self, command.a, command.words[0], command.rows, command.bytesA(), room);
      bank.bufferA = nullptr;
    }
    if (bank.bufferB == &buffer) {
      copyOut(self, command.b, command.words[1], command.columns, command.bytesB(),
              room + command.rows * kSlotBytes);
      bank.bufferB = nullptr;
    }
  }
}

namespace {

/// One side of a buffer.
template <bool Produces>
class View {
public:
  View(Processor& self, uint32_t cb)
      : self(self), buffer(bufferOf(self, cb)), side(Produces ? buffer.producer : buffer.consumer) {
  }

  void acquire(uint32_t pages) {
    if (pages > buffer.pages && buffer.displacedBy)
      self.fault(Check::Buffer,
                 concat("'", buffer.spec->name, "' is used while its memory belongs to '",
                        buffer.displacedBy->name, "'"),
                 "name it among the dependencies of each external function that uses it");
    if (pages > buffer.pages)
      self.fault(Check::Buffer,
                 concat("a request for ", counted(pages, "tile"), " of '", buffer.spec->name,
                        "' can never be met: it holds ", buffer.pages));
    self.clock += self.timing->bufferCall;
    if (pages == 0)
      return;
    if (available() < pages) {
      const uint8_t bit = 1U << self.lane();
      side.blocked |= bit;
      self.blockUntil({Produces ? Wait::Kind::Reserve : Wait::Kind::Front, &buffer, pages},
                      [&] { return available() >= pages; });
      side.blocked &= ~bit;
    }
    grant(pages);
  }

  bool tryAcquire(uint32_t pages) {
    self.scheduler->sleepUntil(self.clock += self.timing->bufferCall);
    if (pages == 0 || pages > buffer.pages || available() < pages)
      return pages == 0;
    if (handoverOf(pages).time > self.clock) {
      self.changesSeen = ~uint64_t{0}; // They are on their way, so a loop must not go to sleep.
      return false;
    }
    grant(pages);
    return true;
  }

  /// Whether the first `pages` are certain to be this side's, though it has not asked for them.
  bool owns(uint32_t pages) const {
    if (!Produces && buffer.spec->backing && buffer.pushed == 0)
      return true;
    const Processor* other = (Produces ? buffer.consumer : buffer.producer).owner;
    return pages <= buffer.pages && available() >= pages &&
           (!other || handoverOf(pages).vectorClock.own[other->lane()] <=
                          self.vectorClock.own[other->lane()]);
  }

  void release(uint32_t pages) {
    check(pages);
    if (self.kind == ProcessorKind::Unpack)
      detachOperands(self, buffer);
    self.notify(event::ReleasesPages{buffer, Produces, pages});
    self.clock += self.timing->bufferCall;
    if (pages == 0)
      return;

    const uint32_t last = side.index + pages - 1;
    self.release(buffer.handovers[last]);
    if (self.kind == ProcessorKind::Pack)
      buffer.handovers[last].time += self.timing->packDrain;
    std::fill_n(buffer.handoverOf.begin() + side.index, pages, last);
    side.index = last + 1 == buffer.pages ? 0 : last + 1;
    side.granted -= std::min(pages, side.granted);
    buffer.filled += Produces ? int64_t{pages} : -int64_t{pages};
    if (Produces) {
      buffer.pushed += pages;
      buffer.packCursor = 0;
    }
    ++self.core->changes;
    self.core->wake((Produces ? buffer.consumer : buffer.producer).blocked | self.core->spinners);
    self.machine->noteEffect();
  }

  std::byte* touch(TileRun tiles) {
    const CircularBufferSpec& spec = *buffer.spec;
    const uint64_t last = tiles.first + uint64_t{tiles.count - 1} * tiles.stride;
    if (last >= side.granted && (side.asks || !(spec.backing || (Produces && owns(last + 1)))))
      self.fault(Check::Buffer,
                 concat("tile ", last, " of '", spec.name, "' is ", Produces ? "packed" : "read",
                        ", but the kernel has ", kRequest, ' ', counted(side.granted, "tile")));
    if (side.index + last >= buffer.pages)
      self.fault(Check::Buffer, concat("tile ", last, " lies past the end of '", spec.name, "'"));

    const uint32_t first = buffer.pageAddress(side.index + tiles.first);
    const uint32_t runs = tiles.stride == 1 ? 1 : tiles.count;
    for (uint32_t run = 0; run < runs; ++run) {
      const uint32_t begin = first + run * tiles.stride * buffer.pageBytes;
      constexpr AccessKind kKind = Produces ? AccessKind::Pack : AccessKind::Unpack;
      self.notify(event::AccessesL1<kKind>{self.core->worker, begin,
                                           begin + tiles.count / runs * buffer.pageBytes});
    }
    return self.core->l1 + first;
  }

private:
  static constexpr const char* kVerb = Produces ? "pushed" : "popped";
  static constexpr const char* kRequest = Produces ? "reserved" : "waited for";

  int64_t available() const { return Produces ? buffer.pages - buffer.filled : buffer.filled; }

  const Handover& handoverOf(uint32_t pages) const {
    const uint32_t last = side.index + pages - 1;
    return buffer.handovers[buffer.handoverOf[last < buffer.pages ? last : last - buffer.pages]];
  }

  void grant(uint32_t pages) {
    self.acquire(handoverOf(pages), Produces ? Stall::BufferFull : Stall::BufferEmpty, &buffer);
    side.granted = std::max(side.granted, pages);
    side.asks = true;
  }

  void check(uint32_t pages) {
    const std::string& name = buffer.spec->name;
    if (!side.owner) {
      side.owner = &self;
      side.ownerSite = self.site;
    }
    if (side.owner != &self)
      self.fault(Check::Buffer, concat("'", name, "' is ", kVerb, " by two kernels"),
                 "a buffer has one producer and one consumer on each node",
                 side.owner->notesAt(side.ownerSite, concat("it is also ", kVerb, " here, by '",
                                                            side.owner->kernel->name, "'")));
    if (pages > side.granted && !owns(pages))
      self.fault(Check::Buffer,
                 concat(counted(pages, "tile"), " of '", name, "' ", kVerb, ", but only ",
                        side.granted, " ", kRequest, ", and the others may ",
                        Produces ? "still be in use" : "not have been pushed"));
    if (uint64_t{side.index} + pages > buffer.pages)
      self.fault(Check::Buffer,
                 concat(counted(pages, "tile"), " of '", name, "' ", kVerb, " from position ",
                        side.index, " pass its end at ", buffer.pages),
                 "the pointer wraps only when it lands exactly on the end");
  }

  Processor& self;
  CircularBuffer& buffer;
  CircularBuffer::Side& side;
};

using Back = View<true>;
using Front = View<false>;

} // namespace

void faultNoBuffer(const Processor& self, uint32_t index) {
  const bool elsewhere =
      std::ranges::count(self.machine->program.buffers, index, &CircularBufferSpec::index) != 0;
  self.fault(
      Check::Buffer,
      concat(elsewhere ? "this node" : "the program", " has no circular buffer with index ", index),
      elsewhere ? "add the node to the buffer's core_ranges" : "");
}

void cbReserveBack(Processor& self, uint32_t cb, uint32_t pages) { Back(self, cb).acquire(pages); }
void cbWaitFront(Processor& self, uint32_t cb, uint32_t pages) { Front(self, cb).acquire(pages); }
void cbPushBack(Processor& self, uint32_t cb, uint32_t pages) { Back(self, cb).release(pages); }
void cbPopFront(Processor& self, uint32_t cb, uint32_t pages) { Front(self, cb).release(pages); }

uint32_t cbCanReserve(Processor& self, uint32_t cb, uint32_t pages) {
  return Back(self, cb).tryAcquire(pages);
}

uint32_t cbHasFront(Processor& self, uint32_t cb, uint32_t pages) {
  return Front(self, cb).tryAcquire(pages);
}

const std::byte* tilesToRead(Processor& self, const CircularBuffer& buffer, TileRun tiles) {
  return Front(self, buffer.spec->index).touch(tiles);
}

std::byte* tilesToWrite(Processor& self, const CircularBuffer& buffer, TileRun tiles) {
  return Back(self, buffer.spec->index).touch(tiles);
}

uint32_t cbProperty(Processor& self, uint32_t cb, uint32_t property) {
  const CircularBuffer& buffer = bufferOf(self, cb);
  const std::array values = {buffer.address, buffer.pageBytes, buffer.pages, buffer.packCursor};
  return values[property % values.size()];
}

uint32_t cbWritePointer(Processor& self, uint32_t cb) {
  const CircularBuffer& buffer = bufferOf(self, cb);
  return buffer.pageAddress(buffer.producer.index);
}

uint32_t cbReadPointer(Processor& self, uint32_t cb) {
  const CircularBuffer& buffer = bufferOf(self, cb);
  return buffer.pageAddress(buffer.consumer.index);
}

} // namespace tw::tensix::api
