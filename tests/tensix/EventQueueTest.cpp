#include "tensix/engine/EventQueue.h"

#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>

namespace tw::tensix {
namespace {

struct Nothing final : Event {
  void fire(Cycles) override {}
};

// A multimap keeps equal keys in the order of their insertion.
TEST(EventQueue, AgreesWithAMultimap) {
  for (const Cycles reach : {3, 100, 4096, 4097, 10'000, 1'000'000}) {
    std::mt19937 random(reach);
    std::deque<Nothing> events;
    std::multimap<Cycles, Event*> expected;
    EventQueue queue;
    Cycles now = 0;
    for (int step = 0; step < 30'000; ++step) {
      if (expected.empty() || random() % (step % 5000 < 2500 ? 256 : 6) >= expected.size()) {
        Cycles time = now + random() % reach;
        if (random() % 8 == 0 && !expected.empty())
          time = expected.rbegin()->first;
        else if (random() % 16 == 0)
          time -= std::min<Cycles>(time, 50);
        queue.push(time, *expected.emplace(time, &events.emplace_back())->second);
        continue;
      }
      now = expected.begin()->first;
      ASSERT_EQ(queue.nextTime(), now);
      ASSERT_EQ(&queue.pop(now), expected.begin()->second);
      expected.erase(expected.begin());
      ASSERT_EQ(queue.nextTime() == kNoTime, expected.empty());
    }
  }
}

} // namespace
} // namespace tw::tensix
