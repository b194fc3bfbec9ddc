#include "tensix/observe/races/ComputeWords.h"

namespace tw::tensix {

void ComputeWords::requireOrder(const Processor& self, const Uses& uses, Mark Use::* mark,
                                const Access& later) {
  for (uint32_t i = 0; i < uses.size(); ++i) {
    const auto [epoch, site] = uses[i].*mark;
    if (epoch <= self.vectorClock.own[kFirstLane + i])
      continue;
    Access earlier = later;
    earlier.kind = mark == &Use::load ? AccessKind::Load : AccessKind::Store;
    earlier.lane = kFirstLane + i;
    earlier.site = site;
    earlier.ended = epoch;
    reportRace(self, {nullptr, self.core->worker}, earlier, later);
  }
}

void ComputeWords::note(const Processor& self, const event::LoadsOrStores& event) {
  if (event.address < self.machine->layout.buffersBegin && event.mode < abi::Stores)
    return;
  const Access access = {.begin = event.address,
                         .end = event.address + event.size,
                         .kind = event.mode >= abi::Stores ? AccessKind::Store : AccessKind::Load,
                         .lane = static_cast<uint8_t>(self.lane()),
                         .node = self.core->id,
                         .site = self.site,
                         .ended = self.epoch()};
  if (access.kind == AccessKind::Store) {
    storer = &self;
    store = access;
    overwritten.assign(self.core->l1 + access.begin, self.core->l1 + access.end);
    return;
  }
  for (uint32_t address = access.begin; address != access.end; ++address) {
    Uses& uses = usesOf(self, address);
    Use& own = uses[self.lane() - kFirstLane];
    requireOrder(self, uses, own.isCurrent ? &Use::earlierChange : &Use::change, access);
    own.load = {access.ended, access.site};
  }
}

void ComputeWords::judgeStore() {
  const Processor& self = *std::exchange(storer, nullptr);
  for (uint32_t address = store.begin; address != store.end; ++address) {
    Uses& uses = usesOf(self, address);
    Use& own = uses[self.lane() - kFirstLane];
    const Mark mark = {store.ended, store.site};
    if (self.core->l1[address] == overwritten[address - store.begin]) {
      requireOrder(self, uses, &Use::earlierChange, store);
    } else {
      requireOrder(self, uses, &Use::store, store);
      requireOrder(self, uses, &Use::load, store);
      for (Use& use : uses)
        use.isCurrent = false;
      own.earlierChange = std::exchange(own.change, mark);
    }
    own.store = mark;
    own.isCurrent = true;
  }
}

} // namespace tw::tensix
