// A semaphore as an object. It has the same address on every core.
#pragma once

#include "api/dataflow/noc.h"
#include "api/dataflow/semaphore_binding_token.h"

template <ProgrammableCoreType Type = ProgrammableCoreType::TENSIX>
class Semaphore {
public:
  ALWI explicit Semaphore(uint32_t id) : address(get_semaphore<Type>(id)) {}
  ALWI explicit Semaphore(SemaphoreBindingToken token) : Semaphore(token.id) {}

  // Local changes are a plain load and store, which an increment from the NoC can come between.
  ALWI uint32_t value() const { return *word(); }
  ALWI void set(uint32_t value) const { noc_semaphore_set(word(), value); }
  ALWI void up(uint32_t amount) const { set(value() + amount); }
  ALWI void down(uint32_t amount) const {
    wait_min(amount);
    set(value() - amount);
  }
  ALWI void wait(uint32_t value) const { noc_semaphore_wait(word(), value); }
  ALWI void wait_min(uint32_t value) const { noc_semaphore_wait_min(word(), value); }

  ALWI void up(const Noc& noc, uint32_t x, uint32_t y, uint32_t amount,
               uint8_t vc = NOC_UNICAST_WRITE_VC) const {
    noc_semaphore_inc(get_noc_addr(x, y, address), amount, noc.get_noc_id(), vc);
  }

  ALWI void inc_multicast(const Noc& noc, uint32_t x_start, uint32_t y_start, uint32_t x_end,
                          uint32_t y_end, uint32_t amount, uint32_t num_dests) const {
    noc_semaphore_inc_multicast(get_noc_multicast_addr(x_start, y_start, x_end, y_end, address),
                                amount, num_dests, noc.get_noc_id());
  }

  /// The relays and `set_multicast` send this core's value.
  ALWI void relay_unicast(const Noc& noc, const Semaphore& to, uint32_t x, uint32_t y) const {
    noc_semaphore_set_remote(address, get_noc_addr(x, y, to.address), noc.get_noc_id());
  }

  template <auto... How>
  ALWI void relay_multicast(const Noc& noc, const Semaphore& to, uint32_t x_start, uint32_t y_start,
                            uint32_t x_end, uint32_t y_end, uint32_t num_dests,
                            bool linked = false) const {
    const uint64_t cores = get_noc_multicast_addr(x_start, y_start, x_end, y_end, to.address);
    if constexpr (Noc::Options<How...>::loopback)
      noc_semaphore_set_multicast_loopback_src(address, cores, num_dests, linked, noc.get_noc_id());
    else
      noc_semaphore_set_multicast(address, cores, num_dests, linked, noc.get_noc_id());
  }

  template <auto... How>
  ALWI void set_multicast(const Noc& noc, uint32_t x_start, uint32_t y_start, uint32_t x_end,
                          uint32_t y_end, uint32_t num_dests, bool linked = false) const {
    relay_multicast<How...>(noc, *this, x_start, y_start, x_end, y_end, num_dests, linked);
  }

private:
  volatile uint32_t* word() const { return reinterpret_cast<volatile uint32_t*>(address); }

  uint32_t address;
};

namespace experimental {
using ::Semaphore;
} // namespace experimental
