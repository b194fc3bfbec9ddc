// Waiting for words of L1. A spin on the chip is a sleep here, until a word of the core changes.

#include "tensix/api/HostCalls.h"

#include <cstring>

namespace tw::tensix::api {

uint32_t semaphoreAddress(Processor& self, uint32_t id) {
  if (std::ranges::count(self.machine->program.semaphores, id, &SemaphoreSpec::id) == 0)
    self.fault(concat("the program has no semaphore ", id));
  return self.machine->layout.semaphoreAddress(id);
}

void semaphoreWait(Processor& self, uint32_t address, uint32_t value, uint32_t atLeast) {
  const std::byte* place = access(self, address, sizeof(uint32_t), false);
  self.blockUntil({.kind = Wait::Kind::Semaphore}, [&] {
    uint32_t word = 0;
    std::memcpy(&word, place, sizeof(word));
    self.heldValue = word;
    self.awaitedValue = value;
    return atLeast ? word >= value : word == value;
  });
  self.stallUntil(self.core->wordChangedAt + self.timing->l1Load, Stall::Semaphore);
}

void poll(Processor& self) {
  // A loop that has seen nothing change for this long is taken to be waiting, so that it can be
  // part of a deadlock rather than a hang.
  constexpr uint32_t kIdlePolls = 256;
  const Core& core = *self.core;
  self.idlePolls = self.changesSeen == core.wordChanges ? self.idlePolls + 1 : 0;
  self.changesSeen = core.wordChanges;
  if (self.idlePolls < kIdlePolls)
    return;
  self.blockUntil({.kind = Wait::Kind::Poll}, [&] { return self.changesSeen != core.wordChanges; });
  self.stallUntil(core.wordChangedAt, Stall::Semaphore);
}

} // namespace tw::tensix::api
