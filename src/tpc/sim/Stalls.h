// The cycles in which a core issues no bundle. The scalar pipe decodes each bundle and sends its
// global loads; the vector pipe takes the same bundle from a queue, some time later. Neither is
// stepped: each has a *lag*, its cycle less the count of bundles, which only an event can change.
//
// A box ends when the vector pipe does. So a stall of the scalar pipe costs nothing while the
// queue has work, and shows later, when a load has been sent too late. It is charged at once to its
// own instruction, and that much `credit` then pays for the vector pipe's next stalls.
#pragma once

#include "tpc/isa/Clock.h"
#include "tpc/sim/Step.h"
#include "trace/Bundles.h"

namespace tw::tpc::sim {

using trace::Wait;
using trace::Waits;

/// Addresses are the device's, on which every array begins at a whole vector.
class StallModel {
public:
  StallModel(Arch arch, size_t bundles);

  void begin();
  /// `bundles` have run before this block, which begins at bundle `first`.
  void enter(uint64_t bundles, uint32_t first) { origin = bundles - first; }
  /// The box has halted in this bundle. Returns all its waits.
  Waits end(uint32_t bundle);

  void loadVector(uint32_t bundle, uint64_t address, uint32_t bytes) {
    const uint64_t sent = origin + bundle + scalarLag;
    const uint64_t served = std::max(sent, loadPort);
    loadPort = served + clock.loadCycles * move(address, bytes);
    const uint64_t arrival = loadPort + clock.memoryLatency;
    if (const uint64_t due = origin + bundle + vectorLag; arrival > due) {
      const uint64_t queued = std::min(arrival - due, served == sent ? 0 : loadPort - sent);
      stallVector(bundle, Wait::LoadData, arrival - due - queued);
      stallVector(bundle, Wait::LoadPort, queued);
    }
  }

  void storeVector(uint32_t bundle, uint64_t address, uint32_t bytes) {
    const uint64_t due = origin + bundle + vectorLag;
    storePort = std::max(due, storePort) + clock.storeCycles * move(address, bytes);
    lastStore = bundle;
    if (const uint64_t room = due + clock.queuedStores * clock.storeCycles; storePort > room)
      stallVector(bundle, Wait::StorePort, storePort - room);
  }

  /// Through the scalar cache, for either pipe.
  void loadElement(uint32_t bundle, uint64_t address, bool isForVectorPipe) {
    const uint64_t arrival = fetch(bundle, address);
    const uint64_t due = origin + bundle + (isForVectorPipe ? vectorLag : scalarLag);
    if (arrival > due && isForVectorPipe)
      stallVector(bundle, Wait::LoadData, arrival - due);
    else if (arrival > due)
      stallScalar(bundle, Wait::ScalarLoad, arrival - due);
  }

  /// Brings a line into the scalar cache, and returns when it is there. Nothing waits for it.
  uint64_t fetch(uint32_t bundle, uint64_t address) {
    uint8_t& way = latestWays[bundle % latestWays.size()];
    if (lines[way].number != address / Clock::kLineBytes)
      way = find(bundle, address / Clock::kLineBytes);
    return lines[way].arrival;
  }

  void lookUp(uint32_t bundle, uint32_t table, uint32_t entries, uint32_t capacity);
  void jump(uint32_t bundle) { stallScalar(bundle, Wait::Jump, clock.jumpCycles); }
  /// The scalar pipe waits until every earlier store has landed.
  void fence(uint32_t bundle);
  void emptyScalarCache() { lines = {}; }
  void emptyLookupCache() { tables.clear(); }

  /// Of the present box, so far.
  uint64_t waited() const { return vectorLag + credit; }
  uint64_t bytesMoved = 0;

  std::vector<Waits> byBundle; ///< Over all boxes.

private:
  struct Line {
    uint64_t number = 0;
    uint64_t arrival = 0;
  };
  struct Table {
    uint32_t number, entries;
  };
  struct Charge {
    uint32_t bundle;
    Wait wait;
    uint64_t cycles;
  };

  /// Returns how many whole vectors an access moves.
  uint64_t move(uint64_t address, uint32_t bytes) {
    const uint64_t vectors = (address % kVectorBytes + bytes + kVectorBytes - 1) / kVectorBytes;
    bytesMoved += vectors * kVectorBytes;
    return vectors;
  }

  void stallVector(uint32_t bundle, Wait wait, uint64_t cycles) {
    vectorLag += cycles;
    if (vectorLag > scalarLag + clock.queuedBundles)
      scalarLag = vectorLag - clock.queuedBundles;
    const uint64_t paid = std::min(cycles, credit);
    credit -= paid;
    if (cycles == paid)
      return;
    charge(bundle, wait, cycles - paid);
    if (refundable < clock.queuedBundles) {
      firstCharges.push_back({bundle, wait, cycles - paid});
      refundable += cycles - paid;
    }
  }

  void stallScalar(uint32_t bundle, Wait wait, uint64_t cycles) {
    charge(bundle, wait, cycles);
    scalarLag += cycles;
    const uint64_t passedOn = std::max(scalarLag, vectorLag) - vectorLag;
    vectorLag += passedOn;
    credit += cycles - passedOn;
  }

  void charge(uint32_t bundle, Wait wait, uint64_t cycles) {
    byBundle[bundle][wait] += cycles;
    waits[wait] += cycles;
  }

  uint8_t find(uint32_t bundle, uint64_t line);

  const Clock clock;
  uint64_t origin = 0; ///< The bundles before one of the present block, less its number.
  uint64_t scalarLag = 0, vectorLag = 0, credit = 0;
  uint64_t loadPort = 0, storePort = 0; ///< When each is next free.
  uint32_t lastStore = 0;
  Waits waits;
  /// The vector pipe's first stalls, which make the queue's work. Unspent credit comes off them.
  std::vector<Charge> firstCharges;
  uint64_t refundable = 0;

  std::array<Line, Clock::kScalarLines> lines{}; ///< Replaced in turn.
  uint8_t oldestLine = 0;
  std::array<uint8_t, 64> latestWays{}; ///< By bundle: where to look first.
  std::vector<Table> tables;            ///< The most recently used is last.
};

} // namespace tw::tpc::sim
