#include "tensix/data/numerics/exact/ExactValues.h"

#include "tensix/data/Executor.h"
#include "tensix/data/numerics/TileMath.h"

#include <gtest/gtest.h>

#include <random>

namespace tw::tensix {
namespace {

using Kind = Command::Kind;
using abi::FpuOp;

/// Each core's L1 is four pages of bfloat16, of which the last is a tensor's, and it has one slot.
struct Cores {
  static constexpr uint32_t kCount = 6;
  static constexpr uint32_t kPageBytes = info(DataFormat::BFloat16).tileBytes;
  static constexpr uint32_t kPages = 4;

  explicit Cores(uint32_t seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<float> values(-1, 1);
    std::ranges::generate(l1, [&] { return toBFloat16(values(random)); });
  }

  std::byte* page(uint32_t core, uint32_t index) {
    return reinterpret_cast<std::byte*>(&l1[(core * kPages + index) * kTileElements]);
  }
  std::byte* slot(uint32_t core) { return reinterpret_cast<std::byte*>(slots[core].data()); }
  FloatTile values(uint32_t core, uint32_t index) {
    FloatTile tile;
    exact.read(page(core, index), DataFormat::BFloat16, tile);
    return tile;
  }

  std::vector<uint16_t> l1 = std::vector<uint16_t>(size_t{kCount} * kPages * kTileElements);
  std::vector<FloatTile> slots = std::vector<FloatTile>(kCount);
  ExactValues exact{{.cores = kCount,
                     .l1 = page(0, 0),
                     .l1Bytes = kPages * kPageBytes,
                     .tensorsBegin = (kPages - 1) * kPageBytes,
                     .registers = slot(0),
                     .registerBytes = kSlotBytes}};
};

/// The reference keeps a float for each element, and rounds those that go to a tensor.
TEST(ExactValues, FollowElementsBetweenCoresOnAnyNumberOfThreads) {
  for (const uint32_t threads : {1, 4}) {
    Cores cores(7);
    std::vector<FloatTile> want(size_t{Cores::kCount} * Cores::kPages);
    for (uint32_t i = 0; i < want.size(); ++i)
      want[i] = cores.values(i / Cores::kPages, i % Cores::kPages);
    Executor executor(Cores::kCount, 0);
    executor.start(threads, {}, &cores.exact);

    std::mt19937 random(threads);
    for (uint32_t step = 0; step < 2500; ++step) {
      const uint32_t core = random() % Cores::kCount;
      const uint32_t other = random() % Cores::kCount;
      const uint32_t a = random() % Cores::kPages;
      const uint32_t b = random() % Cores::kPages;
      const FloatTile first = want[core * Cores::kPages + a];
      CommandLog& log = executor.logOf(core);
      if (step % 8 == 0) { // Sums grow slowly enough to stay finite.
        const uint32_t to = random() % (Cores::kPages - 1);
        executor.push(log, {.kind = Kind::Fpu,
                            .op = FpuOp::Sub,
                            .arithmetic = Arithmetic::Exact,
                            .a = cores.page(core, a),
                            .b = cores.page(core, b),
                            .out = cores.slot(core)});
        executor.push(log, {.kind = Kind::Pack,
                            .arithmetic = Arithmetic::Exact,
                            .a = cores.slot(core),
                            .out = cores.page(core, to)});
        std::ranges::transform(first, want[core * Cores::kPages + b],
                               want[core * Cores::kPages + to].begin(), std::minus());
        continue;
      }
      constexpr uint32_t kRun = 128;
      const uint32_t from = random() % (kTileElements - kRun);
      const uint32_t to = random() % (kTileElements - kRun);
      executor.push(log,
                    {.words = {kRun * sizeof(uint16_t)},
                     .a = cores.page(core, a) + from * sizeof(uint16_t),
                     .out = cores.page(other, b) + to * sizeof(uint16_t)},
                    {Dependency::Kind::OtherCore, other});
      for (uint32_t i = 0; i < kRun; ++i)
        want[other * Cores::kPages + b][to + i] =
            b == Cores::kPages - 1 ? fromBFloat16(toBFloat16(first[from + i])) : first[from + i];
    }
    executor.finish();
    for (uint32_t i = 0; i < want.size(); ++i)
      ASSERT_EQ(cores.values(i / Cores::kPages, i % Cores::kPages), want[i]) << threads;
  }
}

TEST(ExactValues, ForgetWhatIsOverwritten) {
  const host::FlushDenormals flushing;
  Cores cores(1);
  cores.slots[0].fill(256.5F);
  Executor executor(Cores::kCount, 0);
  executor.start(1, {}, &cores.exact);
  executor.runAtOnce({.kind = Kind::Pack, .a = cores.slot(0), .out = cores.page(0, 0)});
  executor.overwrites(cores.page(0, 0) + 2, 1);
  const FloatTile got = cores.values(0, 0);
  EXPECT_EQ(std::vector(got.begin(), got.begin() + 3), std::vector({256.5F, 256.0F, 256.5F}));
}

TEST(ExactValues, AreTheChipsIfEveryCommandAddsItsError) {
  const host::FlushDenormals flushing;
  for (const bool wideDst : {false, true}) {
    Cores plain(3);
    Cores noted(3);
    std::mt19937 random(wideDst);
    for (uint32_t step = 0; step < 60; ++step) {
      const FpuOp op = std::array{FpuOp::Add, FpuOp::Mul, FpuOp::Matmul}[step % 3];
      const auto fidelity = static_cast<MathFidelity>(random() % 4 + 1);
      const uint32_t core = step % Cores::kCount;
      const auto adds = static_cast<uint16_t>(step >= Cores::kCount && random() % 2 == 0);
      for (Cores* cores : {&plain, &noted}) {
        for (const Command& command : {Command{.kind = Kind::Fpu,
                                               .op = op,
                                               .fidelity = fidelity,
                                               .wideDst = wideDst,
                                               .accumulate = adds,
                                               .arithmetic = Arithmetic::Blackhole,
                                               .a = cores->page(core, 0),
                                               .b = cores->page(core, 1),
                                               .out = cores->slot(core)},
                                       Command{.kind = Kind::Pack,
                                               .wideDst = wideDst,
                                               .accumulate = adds,
                                               .arithmetic = Arithmetic::Blackhole,
                                               .a = cores->slot(core),
                                               .out = cores->page(core, 1)}})
          cores == &plain ? execute(command) : noted.exact.run(command);
      }
      ASSERT_EQ(noted.values(core, 1), plain.values(core, 1)) << "step " << step;
    }
  }
}

} // namespace
} // namespace tw::tensix
