#include "tensix/run/Signals.h"

#include "tensix/run/Machine.h"

#include <cstring>

namespace tw::tensix {

void Signals::deliver(Cycles arrival, uint32_t worker, const Signal& signal) {
  if (spare.empty())
    spare.push_back(&deliveries.emplace_back());
  Delivery& delivery = *spare.back();
  spare.pop_back();
  delivery.owner = this;
  delivery.worker = worker;
  delivery.signal = signal;
  machine.scheduler.schedule(arrival, delivery);
}

void Signals::Delivery::fire(Cycles now) {
  Machine& machine = owner->machine;
  machine.settle(worker, signal.address, sizeof(uint32_t));
  if (Core* core = machine.coreOf(worker)) {
    core->wordAt(signal.address)
        .change(now, signal.sender, std::move(signal.vectorClock), machine.cores().size());
    core->wordChangedAt = std::max(core->wordChangedAt, now);
    core->noteChange();
  }
  std::byte* place = machine.l1(worker) + signal.address;
  uint32_t word = 0;
  std::memcpy(&word, place, sizeof(word));
  word = signal.adds ? word + signal.value : (word & ~signal.mask) | (signal.value & signal.mask);
  machine.executor.overwrites(place, sizeof(word));
  std::memcpy(place, &word, sizeof(word));
  owner->spare.push_back(this);
}

} // namespace tw::tensix
