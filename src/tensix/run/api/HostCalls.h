// The simulator's side of the calls that compiled kernels make, and what those calls share.
#pragma once

#include "tensix/run/Machine.h"
#include "tensix/run/Trial.h"

namespace tw::tensix::api {

#define TW_DECLARE(result, name, ...) result name(Processor& self __VA_OPT__(, ) __VA_ARGS__);
TW_HOST_CALLS(TW_DECLARE)
TW_LOWERING_CALLS(TW_DECLARE)
#undef TW_DECLARE

/// All that compiled code may link against.
std::span<const HostCall> hostCalls();

void requireArgument(const Processor& self, uint32_t index, bool common);
[[noreturn]] void faultNoBuffer(const Processor& self, uint32_t index);

inline CircularBuffer& bufferOf(const Processor& self, uint32_t index) {
  std::vector<CircularBuffer>& buffers = self.core->buffers;
  if (index >= buffers.size() || !buffers[index].spec)
    faultNoBuffer(self, index);
  return buffers[index];
}

/// `count` pages, `stride` pages apart, counted from a buffer's read or write pointer.
struct TileRun {
  uint32_t first;
  uint32_t count = 1;
  uint32_t stride = 1;
};

/// For unpack and pack: checks that the pages are theirs, tells the observers, and
/// returns the first page. The bytes may be touched only by a logged command.
const std::byte* tilesToRead(Processor& self, const CircularBuffer& buffer, TileRun tiles);
std::byte* tilesToWrite(Processor& self, const CircularBuffer& buffer, TileRun tiles);

/// Before a buffer's pages are freed: sees to it that math will not read them.
void detachOperands(Processor& self, const CircularBuffer& buffer);

/// Whether anything has written this byte of the core's L1 in this launch, or a tensor holds it.
inline bool wasWritten(const Processor& self, uint32_t address) {
  bool written = self.machine->reachesTensors(address, 1);
  if (!written)
    self.notify(event::AsksIfWritten{address, written});
  return written;
}

/// Reports a `what`, such as "load", of bytes of a worker's L1 that nothing of the launch owns.
void checkOwned(const Processor& self, uint32_t worker, uint32_t address, uint32_t size,
                const char* what);

/// For a processor that has polled ordinary bytes of L1: it is later than whoever wrote them.
void acquireWrites(Processor& self, uint32_t address, uint32_t size);

/// For looking without touching: bytes of L1 or of the processor's own memory as they are now, with
/// no cost and no check of races. Faults if the range is in neither.
const std::byte* peek(const Processor& self, uint32_t address, uint32_t size);
/// The string at a guest's address.
std::string peekText(const Processor& self, uint32_t address);

/// Adds a command of unpack, math or pack to the core's log.
[[gnu::always_inline]] inline void submit(const Processor& self, const Command& command) {
  if (self.machine->trial) [[unlikely]] {
    self.machine->trial->submit(self, command);
    return;
  }
  bool taken = false;
  self.notify(event::OffersCommand{command, taken});
  if (!taken) [[likely]]
    self.machine->executor.push(*self.core->log, command);
}

inline void wake(const Processor& self, ProcessorKind kind) {
  self.scheduler->wake(self.core->processor(kind).task);
}

} // namespace tw::tensix::api
