// The timing of the links between chips.
//
// Each link is a router that sends one packet at a time. It takes turns between the packets of its
// own chip's kernel and those that pass through, and sends a packet to a chip that receives it only
// while the router there has a slot for it. A packet keeps its link's number at every hop.
//
// Nothing that happens here is felt on a chip sooner than `lookahead` later. That is what lets
// chips run apart for so long; see launch/System.h.
#pragma once

#include "tensix/chip/EthernetSpec.h"
#include "tensix/fabric/Routes.h"
#include "trace/Totals.h"

#include <deque>
#include <memory>
#include <queue>

namespace tw::tensix {

struct Packet;

class Ethernet {
public:
  /// A packet, as far as links care.
  struct Load {
    uint32_t connection = 0; ///< By which it leaves its first chip.
    uint32_t payloadBytes = 0;
    Route route;
    std::shared_ptr<const Packet> packet;
  };

  /// What a chip comes to feel: a packet arrives at the router of one of its connections, or,
  /// without one, that router has a slot free again.
  struct Effect {
    Cycles time;
    uint32_t chip;
    uint32_t connection;
    std::shared_ptr<const Packet> packet;
  };

  Ethernet(const Chip& chip, const Topology& topology, bool keepsSpans);

  Cycles lookahead() const { return spec.latency; }
  /// `kNoTime` if nothing is under way.
  Cycles nextTime() const { return steps.empty() ? kNoTime : steps.top().time; }

  /// The packet is in its first router at `time`.
  void send(Cycles time, Load load);
  /// The router of a chip's connection has written a packet that had arrived.
  void finished(Cycles time, uint32_t chip, uint32_t connection);
  /// Does all that is due before `horizon`.
  std::vector<Effect> advance(Cycles horizon);

  /// Of the links that leave a chip and have carried anything.
  std::vector<trace::EthernetLink> loadsOf(uint32_t chip) const;

private:
  struct Waiting {
    std::shared_ptr<const Load> load;
    uint16_t hop = 0;
  };

  struct Link {
    std::array<std::deque<Waiting>, 2> queues; ///< From the chip's kernel, and from other chips.
    size_t turn = 0;
    Cycles freeAt = 0;
    uint32_t slotsTaken = 0; ///< In the router at the far end.
    trace::EthernetLink total;
  };

  /// A link gets a packet, or a slot at its far end, or just looks for work.
  struct Step {
    Cycles time;
    uint64_t sequence;
    uint32_t link;
    Waiting arriving;
    bool freesSlot;

    bool operator<(const Step& other) const {
      return std::tie(time, sequence) > std::tie(other.time, other.sequence);
    }
  };

  void schedule(Cycles time, uint32_t link, Waiting arriving, bool freesSlot = false);
  void enqueue(Cycles time, const std::shared_ptr<const Load>& load, uint16_t hop);
  void transmit(uint32_t number, const Waiting& next, Cycles now, std::vector<Effect>& effects);

  const Chip& chip;
  const EthernetSpec& spec;
  const Topology& topology;
  const bool keepsSpans;
  std::vector<std::unique_ptr<Link>> links; ///< By chip and connection; null until used.
  std::priority_queue<Step> steps;
  uint64_t sequence = 0;
};

} // namespace tw::tensix
