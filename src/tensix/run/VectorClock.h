// A vector clock: for every processor of the launch, the latest of its epochs that happens before
// now. A processor begins a new epoch at each release. docs/internals/races.md explains the idea.
//
// Nearly all hand-overs stay within a core, so the clock has two levels. The core's own part is one
// small array. The part for the other cores changes only when a signal arrives; it is immutable and
// shared, so that passing it on copies a pointer.
#pragma once

#include "tensix/chip/Chip.h"

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

namespace tw::tensix {

using Epoch = uint32_t;

/// The lane that counts the signals of a data-movement processor.
constexpr uint32_t signalLane(uint32_t lane) { return 5 + lane; }

class VectorClock {
public:
  /// One lane for each of a core's processors, and then one for the signals of each data-movement
  /// processor: the number of the latest whose arrival happens before now.
  static constexpr uint32_t kLanes = 8;
  using Lanes = std::array<Epoch, kLanes>;

  Epoch ofOther(uint32_t node, uint32_t lane) const {
    return others ? others->nodes[node][lane] : 0;
  }

  /// With a clock of the same core.
  void join(const VectorClock& other) {
    raise(own, other.own);
    if (other.others && other.others != others)
      joinOthers(other);
  }
  /// With a clock of the node `from`. This one is of the node `to`, among `nodes`.
  void joinRemote(const VectorClock& other, uint32_t from, uint32_t to, uint32_t nodes);

  Lanes own = {};

private:
  struct Others : boost::intrusive_ref_counter<Others, boost::thread_unsafe_counter> {
    std::vector<Lanes> nodes;
  };

  static void raise(Lanes& lanes, const Lanes& to) {
    using Vector = Epoch __attribute__((vector_size(sizeof(Lanes))));
    const Vector higher = __builtin_elementwise_max(__builtin_bit_cast(Vector, lanes),
                                                    __builtin_bit_cast(Vector, to));
    lanes = __builtin_bit_cast(Lanes, higher);
  }
  void joinOthers(const VectorClock& other);

  boost::intrusive_ptr<const Others> others;
};

/// What one processor releases, and another acquires, with a page, a bank or a section of DST.
struct Handover {
  Cycles time = 0;
  VectorClock vectorClock;
};

} // namespace tw::tensix
