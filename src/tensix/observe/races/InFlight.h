// The accesses of a processor's transfers, which end only when a barrier or a signal says so.
#pragma once

#include "tensix/observe/races/Shadow.h"

namespace tw::tensix {

class InFlight {
public:
  struct Entry {
    Shadow* shadow;
    Ticket ticket;
    uint32_t number; ///< Of the transfer, among those of its port.
    uint8_t worker;  ///< That a write goes to.
  };

  void add(const Entry& entry) {
    if (entries.size() == entries.capacity()) [[unlikely]]
      makeRoom();
    entries.push_back(entry);
  }

  /// Forgets those for which `settles(access, entry)` is true.
  template <typename Settles>
  void settle(Settles settles) {
    std::erase_if(entries, [&](const Entry& entry) {
      Access* access = entry.shadow->find(entry.ticket);
      return !access || settles(*access, entry);
    });
  }

  bool empty() const { return entries.empty(); }

private:
  [[gnu::noinline]] void makeRoom() {
    constexpr size_t kLeastRoom = 32;
    std::erase_if(entries, [](const Entry& each) { return !each.shadow->find(each.ticket); });
    entries.reserve(std::max(kLeastRoom, 2 * entries.size()));
  }

  std::vector<Entry> entries;
};

/// What one processor has in flight on one NoC.
struct PortInFlight {
  InFlight reads;       ///< Fetches and fills, until the read barrier.
  InFlight sends;       ///< Until a flush or the write barrier.
  InFlight deliveries;  ///< Until the write barrier.
  InFlight unsignalled; ///< The sends and deliveries to L1 that no signal has followed.
};

} // namespace tw::tensix
