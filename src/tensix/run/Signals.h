// Words on their way to a core: semaphore increments, and writes that are small enough to be one.
// Unlike other data they are polled, so each takes effect at the moment that it arrives.
#pragma once

#include "tensix/engine/Scheduler.h"
#include "tensix/run/VectorClock.h"

#include <deque>

namespace tw::tensix {

class Machine;

struct Signal {
  uint32_t address = 0;
  uint32_t value = 0;
  uint32_t mask = ~0U; ///< The bits that it changes.
  bool adds = false;
  NodeId sender = 0;
  VectorClock vectorClock;
};

class Signals {
public:
  explicit Signals(Machine& machine) : machine(machine) {}

  void deliver(Cycles arrival, uint32_t worker, const Signal& signal);

private:
  struct Delivery final : Event {
    void fire(Cycles now) override;

    Signals* owner = nullptr;
    uint32_t worker = 0;
    Signal signal;
  };

  Machine& machine;
  std::deque<Delivery> deliveries;
  std::vector<Delivery*> spare;
};

} // namespace tw::tensix
