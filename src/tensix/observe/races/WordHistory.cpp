#include "tensix/observe/races/WordHistory.h"

#include "tensix/run/Machine.h"

namespace tw::tensix {

void WordHistory::act(const Processor& self, const SyncWord& word, Act act, uint32_t value) {
  std::vector<std::vector<Mark>>& words = byNode[word.home.node];
  words.resize(std::max<size_t>(words.size(), word.number + 1));
  std::vector<Mark>& marks = words[word.number];
  const Mark mark = {&self, act, value, self.site, self.epoch()};
  const auto commutes = [&](const Mark& other) {
    const auto states = [](Act each) { return each == Act::Set || each == Act::Await; };
    if (act == other.act && (act == Act::Increment || act == Act::Await))
      return true;
    return states(act) && states(other.act) && value == other.value;
  };
  std::erase_if(marks, [&](const Mark& earlier) {
    const bool ordered = earlier.epoch <= self.epochSeen(earlier.by->core->id, earlier.by->lane());
    if (!ordered && !commutes(earlier))
      report(self, word, earlier, mark);
    return act == Act::Store || (earlier.by == &self && earlier.act == act);
  });
  marks.push_back(mark);
}

void WordHistory::report(const Processor& self, const SyncWord& word, const Mark& earlier,
                         const Mark& later) {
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
              concat("race: ", self.machine->describeL1(word.home.worker, word.address, *self.core),
                     ' ', describe(later, true), ", and ",
                     skips ? "the wait can miss its value" : "one of two changes can be lost"),
              skips ? "wait for at least the value (noc_semaphore_wait_min, wait_ge), or let the "
                      "sender wait for an answer before it sends again"
                    : "reset a semaphore before telling the others that they may signal it",
              earlier.by->notesAt(earlier.site,
                                  concat(earlier.by->describe(), ' ', describe(earlier, false),
                                         " here, and nothing orders the two")));
}

} // namespace tw::tensix
