#include "tensix/run/VectorClock.h"

namespace tw::tensix {

void VectorClock::joinOthers(const VectorClock& other) {
  if (!others) {
    others = other.others;
    return;
  }
  const std::vector<Lanes>& mine = others->nodes;
  const std::vector<Lanes>& theirs = other.others->nodes;
  Epoch ahead = 0;
  Epoch behind = 0;
  for (size_t node = 0; node < mine.size(); ++node) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      ahead |= mine[node][lane] > theirs[node][lane];
      behind |= mine[node][lane] < theirs[node][lane];
    }
  }
  if (!ahead) {
    others = other.others;
  } else if (behind) {
    const boost::intrusive_ptr<Others> both(new Others(*others));
    for (size_t node = 0; node < mine.size(); ++node)
      raise(both->nodes[node], theirs[node]);
    others = both;
  }
}

void VectorClock::joinRemote(const VectorClock& other, uint32_t from, uint32_t to, uint32_t nodes) {
  if (from == to) {
    join(other);
    return;
  }
  // Nobody else can see a part that only this clock holds, so it may change in place.
  const auto next = others && others->use_count() == 1
                        ? boost::const_pointer_cast<Others>(others)
                        : boost::intrusive_ptr<Others>(others ? new Others(*others) : new Others);
  next->nodes.resize(nodes);
  if (other.others)
    for (uint32_t node = 0; node < nodes; ++node)
      raise(next->nodes[node], other.others->nodes[node]);
  raise(next->nodes[from], other.own);
  raise(own, next->nodes[to]);
  others = next;
}

} // namespace tw::tensix
