// The race detector. Two accesses to the same bytes, one of them a write, must be ordered by what
// the kernels do: program order, barriers, buffers, the DST handshake and semaphores. Time plays no
// part, so a race is found on every run, whether or not it changes the data. The idea is explained
// in docs/internals/races.md.
//
// The same rule lets the simulator move bytes when a transfer is issued, and lets processors run
// ahead of one another: without a race, nobody can tell.
#pragma once

#include "tensix/observe/races/InFlight.h"
#include "tensix/observe/races/Overwrites.h"
#include "tensix/observe/races/WordHistory.h"
#include "tensix/run/Machine.h"

namespace tw::tensix {

class RaceDetector {
public:
  explicit RaceDetector(Machine& machine);

  template <AccessKind Kind>
  [[gnu::always_inline]] void on(const Processor& self, const event::AccessesL1<Kind>& event) {
    accessL1(self, event.worker,
             {.begin = event.begin,
              .end = event.end,
              .kind = Kind,
              .path = event.path,
              .source = event.source});
  }
  void on(const Processor& self, const event::AccessesPage& event);
  void on(const Processor& self, const event::LoadsOrStores& event);
  void on(const Processor& self, const event::ReleasesPages& event);
  void on(const Processor& self, const event::AwaitedTransfers& event);
  void on(const Processor& self, const event::SendsSignal& event);
  void on(const Processor& self, const event::SignalsWord& event);
  void on(const Processor& self, const event::AwaitedValue& event);
  void on(const Processor& self, const event::AsksIfWritten& event);
  void on(const Processor& self, const event::AsksForWriters& event);
  void on(const Processor& self, const event::KernelEnded&);

  [[gnu::always_inline]] void on(const Processor& self, const event::Copies& event) {
    if (overwrites.anyUnderWay()) [[unlikely]]
      overwrites.compareBefore(self, Command(event.copy), event.dependency);
  }
  void on(const Processor&, const event::MovedBytes&) {
    if (overwrites.anyUnderWay()) [[unlikely]]
      overwrites.endTransfer();
  }
  void on(const Processor&, const event::ReceivedBytes&) { overwrites.endTransfer(); }
  void on(const Processor& visitor, const event::PacketLands&) {
    inFlight.resize(std::max<size_t>(inFlight.size(), 2 * (visitor.core->node + 1)));
  }
  void on(const event::LaunchSettled&) { overwrites.finish(); }

private:
  static constexpr uint32_t kCellBytes = 2048;

  /// Of one core's L1, as far up as it has been used, or of one tensor, by page.
  struct ShadowMemory {
    Shadow shadow;
    std::vector<Shadow::Cell> cells;
  };

  struct Verdict {
    uint32_t conflictingSite; ///< That the later access then has.
    bool concurrent = false;  ///< The earlier one may outlast it, and so must be remembered.
  };

  PortInFlight& inFlightOf(const Processor& self, uint32_t noc) {
    return inFlight[2 * self.core->node + self.lane()][noc];
  }

  template <typename Visit>
  void forEachCell(uint32_t worker, uint32_t begin, uint32_t end, Visit visit);
  /// These check an access, and remember it.
  void accessL1(const Processor& self, uint32_t worker, Access access);
  void accessCell(const Processor& self, Shadow& shadow, Shadow::Cell& cell, Place place,
                  Access& access);
  [[gnu::noinline]] Verdict checkDoubtful(const Processor& self, Place place, const Access& earlier,
                                          Access access);
  void track(const Processor& self, Shadow& shadow, Place place, const Access& access,
             Ticket ticket);
  /// Reports an access of this `kind` to these bytes of its L1 that the processor has in flight.
  /// `action` completes "'name' is ...".
  void requireEnded(const Processor& self, uint32_t begin, uint32_t end, AccessKind kind,
                    const char* action);

  Machine& machine;
  uint32_t l1Shift;             ///< Makes cells begin where circular buffers do.
  std::vector<ShadowMemory> l1; ///< By worker.
  std::deque<std::pair<const Buffer*, ShadowMemory>> tensors;
  std::vector<std::array<PortInFlight, 2>> inFlight; ///< By data-movement processor and NoC.
  WordHistory words;
  Overwrites overwrites;
};

} // namespace tw::tensix
