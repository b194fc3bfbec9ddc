// The three levels of a vector clock, against a plain one, on random messages.

#include "tensix/run/VectorClock.h"

#include <gtest/gtest.h>

#include <random>

namespace tw::tensix {
namespace {

constexpr uint32_t kChips = 4;
constexpr uint32_t kNodes = 3;
constexpr uint32_t kProcessors = kChips * kNodes * 2;

struct Actor {
  NodeId id;
  uint32_t lane;
  VectorClock clock;
  std::array<Epoch, kProcessors> plain = {};
};

TEST(VectorClock, AgreesWithAPlainOne) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::vector<Actor> actors;
    actors.reserve(kProcessors);
    for (uint32_t i = 0; i < kProcessors; ++i)
      actors.push_back({nodeId(i / 2 / kNodes, i / 2 % kNodes), i % 2});
    std::vector<Actor> sent;
    for (uint32_t step = 0; step < 1000; ++step) {
      const uint32_t number = random() % kProcessors;
      Actor& self = actors[number];
      self.plain[number] = ++self.clock.own[self.lane];
      sent.push_back(self);
      const Actor& message = sent[sent.size() - 1 - random() % std::min<size_t>(sent.size(), 40)];
      VectorClock arrived = message.clock;
      if (chipOf(message.id) != chipOf(self.id)) {
        arrived = {};
        arrived.own = message.clock.own;
        arrived.importOthers(message.clock.exportOthers(), chipOf(self.id), kNodes);
      }
      self.clock.joinRemote(arrived, message.id, self.id, kNodes);
      for (uint32_t i = 0; i < kProcessors; ++i) {
        self.plain[i] = std::max(self.plain[i], message.plain[i]);
        const Actor& other = actors[i];
        ASSERT_EQ(other.id == self.id ? self.clock.own[other.lane]
                                      : self.clock.ofOther(other.id, other.lane),
                  self.plain[i])
            << "seed " << seed << ", step " << step;
      }
    }
  }
}

} // namespace
} // namespace tw::tensix
