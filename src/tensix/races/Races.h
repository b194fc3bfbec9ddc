// The race detector. Two accesses to the same bytes, one of them a write, must be ordered by what
// the kernels do: program order, barriers, buffers, the DST handshake and semaphores. Time plays no
// part, so a race is found on every run, whether or not it changes the data.
//
// The same rule lets the simulator move bytes when a transfer is issued, and lets processors run
// ahead of one another: without a race, nobody can tell.
#pragma once

#include "tensix/races/Overwrites.h"
#include "tensix/races/Shadow.h"

#include <span>

namespace tw::tensix {

class Buffer;
class Machine;
struct Processor;

/// Accesses of transfers, to be completed when a barrier or a signal ends them.
class InFlight {
public:
  static constexpr uint8_t kNoWorker = 0xFF;

  struct Entry {
    Ticket ticket;
    uint32_t number; ///< Of the transfer, among those of its port.
    uint8_t worker;  ///< That a write goes to.
  };

  void add(Shadow& shadow, const Entry& entry) {
    if (entries.size() == entries.capacity()) [[unlikely]]
      makeRoom(shadow);
    entries.push_back(entry);
  }

  /// Forgets those for which `settles(access, entry)` is true.
  template <typename Settles>
  void settle(Shadow& shadow, Settles settles) {
    std::erase_if(entries, [&](const Entry& entry) {
      Access* access = shadow.find(entry.ticket);
      return !access || settles(*access, entry);
    });
  }

  bool empty() const { return entries.empty(); }

private:
  [[gnu::noinline]] void makeRoom(Shadow& shadow) {
    constexpr size_t kLeastRoom = 32;
    std::erase_if(entries, [&](const Entry& each) { return !shadow.find(each.ticket); });
    entries.reserve(std::max(kLeastRoom, 2 * entries.size()));
  }

  std::vector<Entry> entries;
};

/// What one processor has in flight on one NoC.
struct Flights {
  InFlight reads;       ///< Fetches and fills, until the read barrier.
  InFlight sends;       ///< Until a flush or the write barrier.
  InFlight deliveries;  ///< Until the write barrier.
  InFlight unsignalled; ///< The sends and deliveries to L1 that no signal has followed.
  uint32_t issued = 0;
  uint32_t flushed = 0; ///< The value of `issued` at the latest flush.
};

class Races {
public:
  explicit Races(Machine& machine);

  /// These check an access, and remember it. `access` gives its bytes and its touch, and for a
  /// transfer its path. Those of a tensor in DRAM count from the start of `page`.
  void touchL1(Processor& self, uint32_t worker, Access access);
  void touchPage(Processor& self, const Buffer& tensor, uint32_t page, Access access);
  /// Whether reads of it need no check, since no kernel writes it.
  bool isConstant(const Buffer& tensor) const;

  /// Faults if the processor has a `touch` of these bytes of its L1 in flight. `action` completes
  /// "'name' is ...".
  void requireEnded(Processor& self, uint32_t begin, uint32_t end, Touch touch, const char* action);
  bool wasWritten(uint32_t worker, uint32_t address);

  /// A barrier or a flush ends the `transfers` whose path it matches: all that are posted or all
  /// that are not, and of those the ones with its transaction, if it has one.
  void end(const Processor& self, InFlight& transfers, Path barrier);
  /// Whether a write that is not posted has had neither a barrier nor a signal after it.
  bool hasUnsignalledWrite(Flights& flights);

  /// What the `workers` know once a signal that the processor sends now on `path` has reached them.
  Knowledge vouch(Processor& sender, Path path, std::span<const uint8_t> workers,
                  bool atomic = false);
  /// For a load that polls ordinary memory: orders the processor after whoever wrote the bytes.
  /// Returns whether that was news.
  bool observe(Processor& self, uint32_t begin, uint32_t end);

  Processor& processorOf(const Access& access) const;
  /// In the user's names, as `self` sees it. `address` matters only in L1.
  std::string describe(const Processor& self, Place place, uint32_t address) const;
  /// Reports a race at the site of `later`, which is an access of `self`.
  void report(Processor& self, Place place, const Access& earlier, const Access& later,
              const char* action = nullptr) const;

  Overwrites overwrites;

private:
  static constexpr uint32_t kCellBytes = 2048;

  struct TensorCells {
    const Buffer* tensor;
    bool constant;
    std::vector<Shadow::Cell> cells; ///< By page; made at the first access.
  };

  template <typename Visit>
  void forEachCell(uint32_t worker, uint32_t begin, uint32_t end, Visit visit);
  struct Verdict {
    uint32_t rival;          ///< That the later access then has.
    bool concurrent = false; ///< The earlier one may outlast it, and so must be remembered.
  };
  [[gnu::noinline]] Verdict checkDoubtful(Processor& self, Place place, const Access& earlier,
                                          Access access);
  void touch(Processor& self, Shadow::Cell& cell, Place place, Access& access);
  void track(Processor& self, Place place, const Access& access, Ticket ticket);
  void explain(const Processor& self, Place place, const Access& earlier, const Access& later,
               const char* action) const;
  void reportRivals(const Processor& self, Place place, const Access& fill) const;
  void reportOrder(const Processor& self, Place place, const Access& write) const;

  Machine& machine;
  Shadow shadow;
  uint32_t l1Shift;                          ///< Makes cells begin where circular buffers do.
  std::vector<std::vector<Shadow::Cell>> l1; ///< By worker; as far up as it has been used.
  std::vector<TensorCells> tensors;
};

} // namespace tw::tensix
