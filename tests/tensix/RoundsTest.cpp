#include "tensix/engine/Rounds.h"

#include <gtest/gtest.h>

namespace tw::tensix {
namespace {

TEST(Rounds, DoEachJobOnceInEachRound) {
  for (const uint32_t threads : {1, 2, 7}) {
    std::vector<uint32_t> done(5);
    Rounds rounds(threads, done.size(), [&](uint32_t job) {
      if (++done[job] % 3 == job)
        std::this_thread::yield();
    });
    for (uint32_t round = 1; round <= 300; ++round) {
      rounds.run();
      ASSERT_EQ(done, std::vector(done.size(), round));
    }
  }
}

} // namespace
} // namespace tw::tensix
