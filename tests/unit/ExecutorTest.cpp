#include "tensix/Executor.h"

#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <random>

namespace tw::tensix {
namespace {

constexpr uint32_t kQueues = 6;
constexpr uint32_t kWordsPerQueue = 40;
constexpr uint32_t kPages = 300;

/// Random copies between words that one queue owns and words that all share, with new values fed
/// in from constants. The result must be that of making each copy at once.
TEST(Executor, GivesTheResultOfProgramOrder) {
  for (const uint32_t threads : {1, 2, 5}) {
    std::mt19937 random(threads);
    constexpr uint32_t kSteps = 150'000;
    constexpr uint32_t kShared = kQueues * kWordsPerQueue;
    std::vector<uint32_t> memory(kShared + kPages + kSteps);
    std::iota(memory.begin(), memory.end(), 0);
    std::vector<uint32_t> expected = memory;
    std::array<PageUse, kPages> uses;

    Executor executor(kQueues);
    executor.start(threads);
    for (uint32_t step = 0; step < kSteps; ++step) {
      const auto copy = [&](uint32_t from, uint32_t to) {
        expected[to] = expected[from];
        return Command{.kind = Command::Kind::Copy,
                       .words = {sizeof(uint32_t)},
                       .a = reinterpret_cast<std::byte*>(&memory[from]),
                       .out = reinterpret_cast<std::byte*>(&memory[to])};
      };
      const auto wordOf = [&](uint32_t queue) {
        return queue * kWordsPerQueue + random() % kWordsPerQueue;
      };
      const uint32_t queue = random() % kQueues;
      const uint32_t other = random() % kQueues;
      const uint32_t page = random() % kPages;
      const uint32_t own = wordOf(queue);
      const uint32_t choice = random() % 16;
      if (choice < 8)
        executor.pushReading(queue, uses[page], copy(kShared + page, own));
      else if (choice < 12)
        executor.pushWriting(queue, uses[page], copy(own, kShared + page));
      else if (choice < 14)
        executor.push(queue, copy(kShared + kPages + step, own));
      else
        executor.pushShared(queue, other,
                            choice == 14 ? copy(own, wordOf(other)) : copy(wordOf(other), own));
      if (step % 20'011 == 0) {
        executor.join(queue);
        ASSERT_EQ(memory[own], expected[own]);
      }
    }
    executor.finish();
    EXPECT_EQ(memory, expected) << threads << " threads";
  }
}

} // namespace
} // namespace tw::tensix
