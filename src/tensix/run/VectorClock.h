// A vector clock: for every processor of the launch, the latest of its epochs that happens before
// now. A processor begins a new epoch at each release. docs/internals/races.md explains the idea.
//
// Nearly all hand-overs stay within a core, and most of the rest within a chip, so the clock has
// three levels. The core's own part is one small array. The part for the chip's other cores changes
// only when a signal arrives; it is immutable and shared, so that passing it on copies a pointer.
// So is the table for each other chip, and those tables alone are shared between host threads.
#pragma once

#include "tensix/chip/Chip.h"

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include <memory>

namespace tw::tensix {

using Epoch = uint32_t;

/// A node of any chip of the launch: the chip's place in the mesh, and the node's in its grid.
using NodeId = uint16_t;
constexpr NodeId nodeId(uint32_t chip, uint32_t node) { return chip << 8 | node; }
constexpr uint32_t chipOf(NodeId id) { return id >> 8; }
constexpr uint32_t nodeOf(NodeId id) { return id & 0xFF; }

/// The lane that counts the signals of a data-movement processor.
constexpr uint32_t signalLane(uint32_t lane) { return 5 + lane; }

class VectorClock {
public:
  /// One lane for each of a core's processors, and then one for the signals of each data-movement
  /// processor: the number of the latest whose arrival happens before now.
  static constexpr uint32_t kLanes = 8;
  using Lanes = std::array<Epoch, kLanes>;
  using Table = std::vector<Lanes>; ///< By node. Those past its end are zero.
  using Tables = std::shared_ptr<const std::vector<std::shared_ptr<const Table>>>; ///< By chip.

  Epoch ofOther(NodeId id, uint32_t lane) const {
    if (!others)
      return 0;
    return chipOf(id) == others->chip ? others->nodes[nodeOf(id)][lane] : ofOtherChip(id, lane);
  }

  /// With a clock of the same core.
  void join(const VectorClock& other) {
    raise(own, other.own);
    if (other.others && other.others != others)
      joinOthers(other);
  }
  /// With a clock of the node `from`. This one is of the node `to`, whose chip has `nodes`.
  void joinRemote(const VectorClock& other, NodeId from, NodeId to, uint32_t nodes);

  /// All but `own`, in the form that another chip may hold.
  Tables exportOthers() const;
  /// For a clock that has come to a chip with so many `nodes`.
  void importOthers(const Tables& tables, uint32_t chip, uint32_t nodes);

  Lanes own = {};

private:
  struct Others : boost::intrusive_ref_counter<Others, boost::thread_unsafe_counter> {
    uint32_t chip = 0;
    Table nodes;
    Tables otherChips;
    mutable Tables exported; ///< Made when it is first asked for.
  };

  static void raise(Lanes& lanes, const Lanes& to) {
    using Vector = Epoch __attribute__((vector_size(sizeof(Lanes))));
    const Vector higher = __builtin_elementwise_max(__builtin_bit_cast(Vector, lanes),
                                                    __builtin_bit_cast(Vector, to));
    lanes = __builtin_bit_cast(Lanes, higher);
  }
  static void raise(Table& table, const Table& to);
  static Tables joined(const Tables& mine, const Tables& theirs);
  Epoch ofOtherChip(NodeId id, uint32_t lane) const;
  void joinOthers(const VectorClock& other);

  boost::intrusive_ptr<const Others> others;
};

/// What one processor releases, and another acquires, with a page, a bank or a section of DST.
struct Handover {
  Cycles time = 0;
  VectorClock vectorClock;
};

} // namespace tw::tensix
