#include "tensix/run/SyncWord.h"

#include "tensix/run/Machine.h"

#include <cstring>

namespace tw::tensix {

void SyncWord::change(Cycles time, NodeId node, VectorClock vectorClock, uint32_t nodes) {
  if (changes.size() == kChangesKept)
    fold(kChangesKept / 2, nodes);
  uint32_t before = 0;
  std::memcpy(&before, home.l1 + address, sizeof(before));
  changes.push_back({before, node, {time, std::move(vectorClock)}});
}

void SyncWord::fold(size_t count, uint32_t nodes) {
  for (const Change& change : std::span(changes).first(count)) {
    folded.time = std::max(folded.time, change.left.time);
    folded.vectorClock.joinRemote(change.left.vectorClock, change.node, home.id, nodes);
  }
  changes.erase(changes.begin(), changes.begin() + static_cast<ptrdiff_t>(count));
}

void SyncWord::acquire(Processor& self, const std::function<bool(uint32_t)>& holds) {
  size_t needed = changes.size();
  while (needed != 0 && holds(changes[needed - 1].before))
    --needed;
  fold(needed, self.machine->cores().size());
  self.acquire(folded, Stall::Semaphore);
}

} // namespace tw::tensix
