// A processor's interface to one NoC. As an event, it hands its oldest transfer to the network, so
// that links and banks see transfers in time order however far their processors have run ahead.
#pragma once

#include "tensix/chip/Buffer.h"
#include "tensix/fabric/Noc.h"
#include "tensix/fabric/Path.h"
#include "tensix/run/Signals.h"

#include <list>
#include <optional>

namespace tw::tensix {

struct Departure;
struct Processor;

struct NocPort final : Event {
  static constexpr uint8_t kNoWorker = 0xFF;

  struct Transfer {
    TransferKind kind = TransferKind::Read;
    Path path;
    Endpoint remote;
    uint32_t bytes = 0;
    const Buffer* tensor = nullptr;
    uint8_t worker = kNoWorker; ///< That a unicast writes.
    bool linked = false;
    bool toRouter = false;
    std::vector<uint8_t> receivers; ///< Of a multicast.
    std::unique_ptr<Signal> signal;
    uint32_t site = 0;
    Cycles issued = 0;

    std::span<const uint8_t> workers() const {
      return receivers.empty() ? std::span(&worker, worker != kNoWorker) : receivers;
    }
  };

  /// The transfers that one kind of barrier waits for.
  struct Tally {
    uint32_t untimed = 0;
    uint32_t open = 0; ///< No barrier has followed them.
    uint32_t site = 0; ///< Of the latest.
    Cycles sent = 0;
    Cycles done = 0;
  };

  /// Of all transfers of a kind, or of those with one transaction id.
  Tally& tally(TransferKind kind, Path path);
  /// The next transfer, to be filled in and then issued.
  Transfer& prepare();
  void issue();
  /// Blocks until the network has timed all transfers of the tally.
  void awaitTiming(const Tally& awaitedTally);
  void fire(Cycles now) override;

  Processor* owner = nullptr;
  uint32_t noc = 0;
  std::vector<Transfer> queued; ///< The `untimed` from `next` on have been issued.
  /// For the transfers to routers among them, in order. One that is only a payload has null.
  std::list<std::shared_ptr<Departure>> departures;
  uint32_t next = 0;
  uint32_t untimed = 0;
  std::array<std::array<Tally, 2>, 3> tallies; ///< By kind, and by whether they are posted.
  std::vector<Tally> taggedTallies;            ///< By id, reads and writes in turn.
  const Tally* awaited = nullptr;
  uint32_t issued = 0;  ///< All transfers so far.
  uint32_t flushed = 0; ///< The value of `issued` at the latest flush.

  std::optional<uint32_t> firstSite; ///< Of any transfer.
  /// The rectangle whose path a linked multicast holds, and its site.
  std::optional<std::pair<uint64_t, uint32_t>> link;
  Epoch latestSet = 0; ///< The numbers of the latest signals of each kind.
  Epoch latestIncrement = 0;
  bool signalsData = false; ///< A signal in flight goes to bytes that logged commands may read.
};

} // namespace tw::tensix
