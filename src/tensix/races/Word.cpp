#include "tensix/races/Word.h"

#include "tensix/Machine.h"

#include <cstring>

namespace tw::tensix {

void Word::act(const Processor& self, Act act, uint32_t value) {
  const Mark mark = {&self, act, value, self.site, self.epoch()};
  const auto commutes = [&](const Mark& other) {
    const auto states = [](Act each) { return each == Act::Set || each == Act::Await; };
    if (act == other.act && (act == Act::Increment || act == Act::Await))
      return true;
    return states(act) && states(other.act) && value == other.value;
  };
  std::erase_if(marks, [&](const Mark& earlier) {
    const bool ordered = earlier.epoch <= self.knows(earlier.by->core->node, earlier.by->lane());
    if (!ordered && !commutes(earlier))
      report(self, earlier, mark);
    return act == Act::Store || (earlier.by == &self && earlier.act == act);
  });
  marks.push_back(mark);
}

void Word::report(const Processor& self, const Mark& earlier, const Mark& later) const {
  const auto describe = [](const Mark& mark, bool passive) {
    switch (mark.act) {
    case Act::Increment:
      return concat(passive ? "is incremented" : "increments it");
    case Act::Set:
      return concat(passive ? "is set to " : "sets it to ", mark.value);
    case Act::Store:
      return concat(passive ? "is set" : "sets it");
    case Act::Await:
      break;
    }
    return concat(passive ? "is awaited to equal " : "waits for it to equal ", mark.value);
  };
  const bool skips = earlier.act == Act::Await || later.act == Act::Await;
  self.report(Check::Race,
              concat("race: ", self.machine->describeL1(home.worker, address, *self.core), ' ',
                     describe(later, true), ", and ",
                     skips ? "the wait can miss its value" : "one of two changes can be lost"),
              skips ? "wait for at least the value (noc_semaphore_wait_min, wait_ge), or let the "
                      "sender wait for an answer before it sends again"
                    : "reset a semaphore before telling the others that they may signal it",
              earlier.by->notesAt(earlier.site,
                                  concat(earlier.by->describe(), ' ', describe(earlier, false),
                                         " here, and nothing orders the two")));
}

void Word::change(Cycles time, uint32_t node, Knowledge known, uint32_t nodes) {
  if (changes.size() == kChangesKept)
    fold(kChangesKept / 2, nodes);
  uint32_t before = 0;
  std::memcpy(&before, home.l1 + address, sizeof(before));
  changes.push_back({before, node, {time, std::move(known)}});
}

void Word::fold(size_t count, uint32_t nodes) {
  for (const Change& change : std::span(changes).first(count)) {
    folded.time = std::max(folded.time, change.left.time);
    folded.known.joinRemote(change.left.known, change.node, home.node, nodes);
  }
  changes.erase(changes.begin(), changes.begin() + static_cast<ptrdiff_t>(count));
}

void Word::observe(Processor& self, const std::function<bool(uint32_t)>& holds) {
  size_t needed = changes.size();
  while (needed != 0 && holds(changes[needed - 1].before))
    --needed;
  fold(needed, self.machine->cores().size());
  self.takeOver(folded, Stall::Semaphore);
}

} // namespace tw::tensix
