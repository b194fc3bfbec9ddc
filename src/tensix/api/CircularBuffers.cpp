// Reserve, push, wait and pop. A page remembers when it last changed hands, and whoever takes it
// next is later than that.
//
// Published kernels skip a reserve or a wait where it cannot block, so its absence is a fault only
// if nothing else says that the pages are there.

#include "tensix/api/HostCalls.h"

namespace tw::tensix::api {
namespace {

/// One side of a buffer.
template <bool Produces>
class View {
public:
  View(Processor& self, uint32_t cb)
      : self(self), buffer(bufferOf(self, cb)), side(Produces ? buffer.producer : buffer.consumer) {
  }

  void acquire(uint32_t pages) {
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
           (!other || handoverOf(pages).known.own[other->lane()] <= self.known.own[other->lane()]);
  }

  void release(uint32_t pages) {
    check(pages);
    if (self.kind == ProcessorKind::Unpack) {
      detachOperands(self, buffer);
    } else if (self.kind != ProcessorKind::Pack) {
      const uint32_t begin = buffer.pageAddress(side.index);
      const uint32_t end = begin + pages * buffer.pageBytes;
      self.machine->races.requireEnded(self, begin, end, Touch::Fill, kVerb);
      if (!Produces)
        self.machine->races.requireEnded(self, begin, end, Touch::Send, kVerb);
    }
    self.clock += self.timing->bufferCall;
    if (pages == 0)
      return;

    if (Produces)
      self.machine->validity.pages.push(self, buffer, side.index, pages);
    const uint32_t last = side.index + pages - 1;
    self.handOver(buffer.handovers[last]);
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
      self.machine->races.touchL1(self, self.core->worker,
                                  {.begin = begin,
                                   .end = begin + tiles.count / runs * buffer.pageBytes,
                                   .touch = Produces ? Touch::Pack : Touch::Unpack});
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
    self.takeOver(handoverOf(pages), Produces ? Stall::BufferFull : Stall::BufferEmpty, &buffer);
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

void checkBuffersEnded(const Core& core) {
  for (const CircularBuffer& buffer : core.buffers) {
    if (buffer.filled <= 0 || buffer.spec->backing) // A tensor keeps what is pushed to it.
      continue;
    const auto& [producer, consumer] = std::tie(buffer.producer, buffer.consumer);
    Machine& machine = *producer.owner->machine;
    const bool isConstant = consumer.granted == buffer.filled;
    const bool isScratch = !consumer.asks && machine.validity.pages.wasRead(core.worker, buffer);
    if (!consumer.owner && (isConstant || isScratch))
      continue;
    std::vector<Note> notes = producer.owner->notesAt(
        producer.ownerSite,
        concat(counted(buffer.pushed, "tile"), " of '", buffer.spec->name, "' ",
               buffer.pushed == 1 ? "is" : "are", " pushed, and ", buffer.filled,
               " never popped, in ", producer.owner->describe()));
    if (consumer.owner)
      std::ranges::move(
          consumer.owner->notesAt(consumer.ownerSite,
                                  concat("kernel '", consumer.owner->kernel->name, "' pops ",
                                         buffer.pushed - buffer.filled, " here")),
          std::back_inserter(notes));
    machine.addFinding(Check::Unpopped,
                       {.location = notes[0].location,
                        .message = notes[0].message,
                        .notes = {notes.begin() + 1, notes.end()},
                        .hint = "compare how often the two kernels go round their loops"});
  }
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
