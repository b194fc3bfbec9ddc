// Reserve, push, wait and pop. A page remembers when it last changed hands, and whoever takes it
// next cannot be earlier than that.

#include "tensix/api/HostCalls.h"

namespace tw::tensix::api {
namespace {

using Side = CircularBuffer::Side;

template <typename Available>
void acquire(Processor& self, CircularBuffer& buffer, Side& side, Wait::Kind kind, uint32_t pages,
             Available available) {
  if (pages > buffer.pages)
    self.fault(concat("a request for ", counted(pages, "tile"), " of '", buffer.spec->name,
                      "' can never be met: it holds ", buffer.pages));
  self.clock += self.timing->bufferCall;
  if (pages == 0)
    return;
  if (available() < pages) {
    const uint8_t bit = 1U << static_cast<uint8_t>(self.kind);
    side.blocked |= bit;
    self.blockUntil({kind, &buffer, pages}, [&] { return available() >= pages; });
    side.blocked &= ~bit;
  }
  const uint32_t last = side.index + pages - 1;
  self.stallUntil(buffer.changedAt[last < buffer.pages ? last : last - buffer.pages],
                  kind == Wait::Kind::Front ? Stall::BufferEmpty : Stall::BufferFull, &buffer);
  side.granted = std::max(side.granted, pages);
}

/// The checks that a push and a pop share. `verb` is "pushed" or "popped".
void checkRelease(Processor& self, const CircularBuffer& buffer, Side& side, uint32_t pages,
                  const char* verb, const char* request) {
  const std::string& name = buffer.spec->name;
  if (!side.owner) {
    side.owner = &self;
    side.ownerSite = self.site;
  }
  if (side.owner != &self)
    self.fault(concat("'", name, "' is ", verb, " by two kernels"),
               "a buffer has one producer and one consumer on each node",
               {{side.owner->locate(side.ownerSite),
                 concat("it is also ", verb, " here, by '", side.owner->kernel->name, "'")}});
  if (pages > side.granted)
    self.fault(concat(counted(pages, "tile"), " of '", name, "' ", verb, ", but only ",
                      side.granted, " ", request));
  if (side.index + pages > buffer.pages)
    self.fault(concat(counted(pages, "tile"), " of '", name, "' ", verb, " from position ",
                      side.index, " pass its end at ", buffer.pages),
               "the pointer wraps only when it lands exactly on the end");
}

void release(Processor& self, CircularBuffer& buffer, Side& side, const Side& other,
             uint32_t pages) {
  self.clock += self.timing->bufferCall;
  std::fill_n(buffer.changedAt.begin() + side.index, pages, self.clock);
  side.index = side.index + pages == buffer.pages ? 0 : side.index + pages;
  side.granted -= pages;
  for (uint8_t bits = other.blocked; bits != 0; bits &= bits - 1)
    wake(self, static_cast<ProcessorKind>(std::countr_zero(bits)));
}

} // namespace

void faultNoBuffer(const Processor& self, uint32_t index) {
  self.fault(concat("the program has no circular buffer with index ", index));
}

std::string describeL1(const Core& core, uint32_t address) {
  for (const CircularBuffer& buffer : core.buffers)
    if (buffer.spec && address - buffer.address < buffer.spec->bytes())
      return concat("'", buffer.spec->name, "'");
  return "L1 at " + hex(address);
}

void cbReserveBack(Processor& self, uint32_t cb, uint32_t pages) {
  CircularBuffer& buffer = bufferOf(self, cb);
  acquire(self, buffer, buffer.producer, Wait::Kind::Reserve, pages,
          [&] { return buffer.pages - buffer.filled; });
}

void cbWaitFront(Processor& self, uint32_t cb, uint32_t pages) {
  CircularBuffer& buffer = bufferOf(self, cb);
  acquire(self, buffer, buffer.consumer, Wait::Kind::Front, pages, [&] { return buffer.filled; });
}

void cbPushBack(Processor& self, uint32_t cb, uint32_t pages) {
  CircularBuffer& buffer = bufferOf(self, cb);
  Side& side = buffer.producer;
  checkRelease(self, buffer, side, pages, "pushed", "reserved");
  if (self.kind != ProcessorKind::Pack) {
    const uint32_t begin = buffer.pageAddress(side.index);
    checkNotBeingFilled(self, begin, begin + pages * buffer.pageBytes, "pushed");
  }
  buffer.filled += pages;
  buffer.packCursor = 0;
  release(self, buffer, side, buffer.consumer, pages);
  self.recorder->bufferChanged(self, buffer, pages);
}

void cbPopFront(Processor& self, uint32_t cb, uint32_t pages) {
  CircularBuffer& buffer = bufferOf(self, cb);
  Side& side = buffer.consumer;
  checkRelease(self, buffer, side, pages, "popped", "waited for");
  if (self.kind == ProcessorKind::Unpack) {
    detachOperands(self, buffer);
  } else {
    const uint32_t begin = buffer.pageAddress(side.index);
    checkNotBeingSent(self, begin, begin + pages * buffer.pageBytes, "popped");
    checkNotBeingFilled(self, begin, begin + pages * buffer.pageBytes, "popped");
  }
  buffer.filled -= pages;
  release(self, buffer, side, buffer.producer, pages);
  self.recorder->bufferChanged(self, buffer, -static_cast<int32_t>(pages));
}

uint32_t cbCanReserve(Processor& self, uint32_t cb, uint32_t pages) {
  self.fault("cb_pages_reservable_at_back() is not supported");
}

uint32_t cbHasFront(Processor& self, uint32_t cb, uint32_t pages) {
  self.fault("cb_pages_available_at_front() is not supported");
}

uint32_t cbProperty(Processor& self, uint32_t cb, uint32_t property) {
  const CircularBuffer& buffer = bufferOf(self, cb);
  const std::array values = {buffer.address, buffer.pageBytes, buffer.pages, buffer.packCursor};
  return values[property % values.size()];
}

const std::byte* tilesToRead(Processor& self, const CircularBuffer& buffer, TileRun tiles) {
  const CircularBufferSpec& spec = *buffer.spec;
  const uint64_t last = tiles.first + uint64_t{tiles.count - 1} * tiles.stride;
  if (last >= buffer.consumer.granted)
    self.fault(concat("tile ", last, " of '", spec.name,
                      "' is read, but the kernel has waited for ",
                      counted(buffer.consumer.granted, "tile")));
  if (buffer.consumer.index + last >= buffer.pages)
    self.fault(concat("tile ", last, " lies past the end of '", spec.name, "'"));
  return self.core->l1 + buffer.pageAddress(buffer.consumer.index + tiles.first);
}

std::byte* tilesToWrite(Processor& self, const CircularBuffer& buffer, TileRun tiles) {
  const CircularBufferSpec& spec = *buffer.spec;
  const uint64_t page = tiles.first + uint64_t{tiles.count - 1} * tiles.stride;
  if (page >= buffer.producer.granted)
    self.fault(concat("tile ", page, " of '", spec.name,
                      "' is packed, but the kernel has reserved ",
                      counted(buffer.producer.granted, "tile")));
  if (buffer.producer.index + page >= buffer.pages)
    self.fault(concat("tile ", page, " lies past the end of '", spec.name, "'"));
  return self.core->l1 + buffer.pageAddress(buffer.producer.index + tiles.first);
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
