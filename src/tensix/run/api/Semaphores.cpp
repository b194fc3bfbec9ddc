// Waiting for words of L1. A spin on the chip is a sleep here, until something on the core changes.

#include "tensix/run/api/HostCalls.h"

#include <cstring>

namespace tw::tensix::api {
namespace {

template <typename Condition>
void sleep(Processor& self, uint8_t& sleepers, const Wait& reason, Condition condition) {
  sleepers |= 1U << self.lane();
  self.blockUntil(reason, condition);
  sleepers &= ~(1U << self.lane());
}

} // namespace

uint32_t semaphoreAddress(Processor& self, uint32_t id) {
  if (std::ranges::count(self.machine->program.semaphores, id, &SemaphoreSpec::id) == 0)
    self.fault(Check::Address, concat("the program has no semaphore ", id));
  return self.machine->layout.semaphoreAddress(id);
}

void semaphoreWait(Processor& self, uint32_t address, uint32_t value, uint32_t atLeast) {
  Core& core = *self.core;
  if (address % sizeof(uint32_t) != 0 || address >= self.machine->chip.l1Bytes)
    self.fault(Check::Address,
               concat("a semaphore must be an aligned word of L1, and ", hex(address), " is not"));
  const auto holds = [=](uint32_t word) { return atLeast ? word >= value : word == value; };
  self.scheduler->sleepUntil(self.clock);
  sleep(
      self, core.watchers,
      {.kind = Wait::Kind::Semaphore, .address = address, .value = value, .atLeast = atLeast != 0},
      [&] {
        uint32_t word = 0;
        std::memcpy(&word, peek(self, address, sizeof(word)), sizeof(word));
        return holds(word);
      });

  acquireWrites(self, address, sizeof(uint32_t));
  SyncWord& word = core.wordAt(address);
  word.acquire(self, holds);
  if (!atLeast)
    self.notify(event::AwaitedValue{word, value});
  self.clock += self.timing->l1Load;
}

void acquireWrites(Processor& self, uint32_t address, uint32_t size) {
  Machine& machine = *self.machine;
  std::vector<event::AsksForWriters::Writer> writers;
  self.notify(event::AsksForWriters{address, address + size, writers});
  // The writer's clock at that write is gone, but the one that it has now includes it.
  const std::array here = {static_cast<uint8_t>(self.core->worker)};
  for (const auto& [node, lane, path] : writers) {
    Processor& writer = machine.coreWithId(node).processors[lane];
    Handover handover;
    if (writer.isVisitor) { // Each of its packets has been released as a signal.
      writer.notify(event::SendsSignal{writer.signalsSent, *path, here, false});
      handover.vectorClock = writer.vectorClock;
    } else if (path) {
      handover.vectorClock = writer.releaseSignal(*path, here);
    } else {
      writer.release(handover);
    }
    self.vectorClock.joinRemote(handover.vectorClock, node, self.core->id, machine.cores().size());
  }
  if (!writers.empty())
    self.stallUntil(std::max(self.core->wordChangedAt, self.core->dataArrivedAt), Stall::Semaphore);
}

void poll(Processor&) {}

void spin(Processor& self) {
  Core& core = *self.core;
  if (self.changesSeen == core.changes) {
    sleep(self, core.spinners, {.kind = Wait::Kind::Spin},
          [&] { return self.changesSeen != core.changes; });
    self.stallUntil(core.wordChangedAt, Stall::Semaphore);
  }
  self.changesSeen = core.changes;
}

} // namespace tw::tensix::api
