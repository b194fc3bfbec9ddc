#include "tensix/data/Executor.h"
#include "tensix/data/numerics/TileMath.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

namespace tw::tensix {
namespace {

using enum Dependency::Kind;

constexpr uint32_t kCores = 6;
constexpr uint32_t kWordsPerCore = 40;
constexpr uint32_t kPages = 300;

/// Random copies between words that one core owns and words that all share, with new values fed
/// in from constants. The result must be that of making each copy at once.
TEST(Executor, GivesTheResultOfProgramOrder) {
  for (const uint32_t threads : {1, 2, 5}) {
    std::mt19937 random(threads);
    constexpr uint32_t kSteps = 150'000;
    constexpr uint32_t kShared = kCores * kWordsPerCore;
    std::vector<uint32_t> memory(kShared + kPages + kSteps);
    std::iota(memory.begin(), memory.end(), 0);
    std::vector<uint32_t> expected = memory;
    std::array<PageUse, kPages> uses;

    Executor executor(kCores, 0);
    executor.start(threads, {});
    for (uint32_t step = 0; step < kSteps; ++step) {
      const auto copy = [&](uint32_t from, uint32_t to) {
        expected[to] = expected[from];
        return Command{.kind = Command::Kind::Copy,
                       .words = {sizeof(uint32_t)},
                       .a = reinterpret_cast<std::byte*>(&memory[from]),
                       .out = reinterpret_cast<std::byte*>(&memory[to])};
      };
      const auto wordOf = [&](uint32_t core) {
        return core * kWordsPerCore + random() % kWordsPerCore;
      };
      const uint32_t core = random() % kCores;
      CommandLog& log = executor.logOf(core);
      const uint32_t other = random() % kCores;
      const uint32_t page = random() % kPages;
      const uint32_t own = wordOf(core);
      const uint32_t choice = random() % 16;
      if (choice < 8)
        executor.push(log, copy(kShared + page, own), {.kind = ReadsPage, .page = &uses[page]});
      else if (choice < 12)
        executor.push(log, copy(own, kShared + page), {.kind = WritesPage, .page = &uses[page]});
      else if (choice < 14)
        executor.push(log, copy(kShared + kPages + step, own));
      else
        executor.push(log, choice == 14 ? copy(own, wordOf(other)) : copy(wordOf(other), own),
                      {OtherCore, other});
      if (step % 20'011 == 0) {
        executor.join(core);
        ASSERT_EQ(memory[own], expected[own]);
      }
    }
    executor.finish();
    EXPECT_EQ(memory, expected) << threads << " threads";
  }
}

/// Random commands of every kind that touches buffers, on whole pieces and across their edges.
TEST(Executor, CopiesThatAreLeftOutChangeNothing) {
  using Kind = Command::Kind;
  constexpr size_t kPiece = LazyCopies::kPieceBytes;
  constexpr size_t kArea = 8 * kPiece + 96;
  constexpr size_t kSlots = 10 * kPiece; // Each core has an area, and then four slots.
  constexpr size_t kStride = kSlots + 4 * kSlotBytes;
  constexpr size_t kConstants = kCores * kStride;
  const host::FlushDenormals flushing;
  for (const uint32_t threads : {1, 3}) {
    std::mt19937 random(threads);
    std::vector<std::byte> memory(kConstants + 2 * kArea);
    std::ranges::generate(memory, [&] { return static_cast<std::byte>(random() % 64); });
    std::vector<std::byte> expected = memory;
    Executor executor(kCores, kConstants);
    executor.start(threads, {memory.data(), kStride, kArea});

    for (uint32_t step = 1; step <= 12'000; ++step) {
      const uint32_t core = random() % kCores;
      CommandLog& log = executor.logOf(core);
      const uint32_t other = random() % kCores;
      const uint32_t choice = random() % 12;
      const auto place = [&](size_t area) {
        return area + random() % 5 * kPiece + (random() % 8 == 0 ? 96 : 0);
      };
      const size_t own = place(core * kStride);
      const size_t second = place(core * kStride);
      const size_t far = place(choice < 5 ? kConstants : other * kStride);
      const size_t slot = core * kStride + kSlots;
      const auto bytes = static_cast<uint32_t>(random() % 8 == 0 ? 1088 : kPiece << random() % 2);
      const DataFormat format = bytes > kPiece ? DataFormat::Float32 : DataFormat::BFloat16;
      const auto commandIn = [&](std::byte* base) -> Command {
        if (choice < 6)
          return {.words = {bytes}, .a = base + far, .out = base + own};
        if (choice == 6)
          return {.words = {bytes}, .a = base + own, .out = base + far};
        if (choice < 9)
          return {.kind = Kind::Fpu,
                  .op = choice == 7 ? abi::FpuOp::Add : abi::FpuOp::Matmul,
                  .formatA = format,
                  .rows = static_cast<uint8_t>(choice - 6),
                  .words = {kPiece},
                  .a = base + own,
                  .b = base + second,
                  .out = base + slot};
        const bool reads = choice == 10 && step % 2 == 0;
        return {.kind = choice != 10 ? Kind::Pack : (reads ? Kind::Tilize : Kind::Untilize),
                .formatA = format,
                .accumulate = choice == 11,
                .words = {192},
                .a = base + (reads ? own : slot),
                .out = base + (reads ? slot : own)};
      };
      execute(commandIn(expected.data()));
      if (choice < 5)
        executor.push(log, commandIn(memory.data()), {Constant});
      else if (choice < 7)
        executor.push(log, commandIn(memory.data()), {OtherCore, other});
      else
        executor.push(log, commandIn(memory.data()));

      if (step < 4000 ? step % 40 == 0 : step % 4000 == 0) {
        executor.join(core);
        ASSERT_EQ(memory[own + 100], expected[own + 100]);
        executor.join();
        ASSERT_TRUE(memory == expected) << "step " << step << " on " << threads << " threads";
        memory[far] = expected[far] = std::byte{1};
      }
    }
  }
}

} // namespace
} // namespace tw::tensix
