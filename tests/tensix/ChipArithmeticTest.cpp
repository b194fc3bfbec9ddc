// Holds the SIMD routines of the chip's arithmetic to the rules, for every instruction set.

#include "ChipRules.h"

#include "support/BlockFloat.h"
#include "tensix/data/numerics/TileMath.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <functional>
#include <random>

namespace tw::tensix {
namespace {

using abi::FpuOp, abi::Part;
using Tile = std::array<uint32_t, kTileElements>;
using Line = std::array<uint32_t, kTileSide>;

uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }

/// Values with biased exponents in a range, of which some are zero.
struct Distribution {
  uint32_t lowest;
  uint32_t highest;
  /// Few bits make ties and cancellations common, and many ones make sums large.
  enum Mantissas : uint8_t { Any, Short, Full } mantissas = Any;
};

constexpr Distribution kDistributions[] = {{124, 128},
                                           {126, 127, Distribution::Short},
                                           {127, 127, Distribution::Full},
                                           {112, 140},
                                           {115, 130, Distribution::Short},
                                           {95, 171},
                                           {95, 97},
                                           {169, 171, Distribution::Full},
                                           {93, 96},
                                           {170, 173},
                                           {0, 255},
                                           {0, 4},
                                           {60, 68},
                                           {188, 193},
                                           {252, 255}};

/// A command with random settings and operands, and the rules that it has to follow.
struct Trial {
  Trial(uint32_t seed, FpuOp op) : random(seed) {
    fpu = {
        .wide = below(2) == 0, .wormhole = below(2) == 0, .phases = static_cast<int>(1 + below(4))};
    command = {.kind = Command::Kind::Fpu,
               .op = op,
               .formatA = DataFormat::Float32,
               .formatB = DataFormat::Float32,
               .fidelity = static_cast<MathFidelity>(fpu.phases),
               .wideDst = fpu.wide,
               .accumulate = below(4) != 0,
               .arithmetic = fpu.wormhole ? Arithmetic::Wormhole : Arithmetic::Blackhole};
    const Distribution first = kDistributions[seed % std::size(kDistributions)];
    const Distribution second = below(3) ? first : kDistributions[below(std::size(kDistributions))];
    a = draw(first);
    b = draw(second);
    // DST is near the terms, or up to 16 bits above, where the roundings of the accumulator meet.
    const int near =
        static_cast<int>(first.highest + (op >= FpuOp::Mul ? second.highest - 127 : 0));
    dst = draw({static_cast<uint32_t>(std::clamp(near - 4, 0, 255)),
                static_cast<uint32_t>(std::clamp(near + static_cast<int>(below(2) * 16), 0, 255)),
                first.mantissas});
    for (uint32_t& value : dst)
      value &= fpu.wide ? ~0U : 0xFFFF0000;
  }

  uint32_t below(uint32_t limit) { return random() % limit; }

  Tile draw(Distribution from) {
    const bool oneSign = below(3) == 0;
    const uint32_t sign = below(2);
    Tile tile;
    for (uint32_t& value : tile) {
      uint32_t mantissa = below(1 << 23);
      if (from.mantissas == Distribution::Short)
        mantissa &= below(2) ? 0x600000 : 0x410000;
      else if (from.mantissas == Distribution::Full)
        mantissa |= 0x700000;
      const uint32_t exponent = from.lowest + below(from.highest - from.lowest + 1);
      value = (oneSign ? sign : below(2)) << 31 | (below(12) == 0 ? 0 : exponent << 23 | mantissa);
    }
    return tile;
  }

  uint32_t unpacked(uint32_t bits) const { return bits & (fpu.wide ? 0xFFFFE000 : 0xFFFF0000); }
  uint32_t held(uint32_t i) const { return command.accumulate ? dst[i] : 0; }

  Line row(const Tile& tile, uint32_t index) const {
    Line line;
    for (uint32_t i = 0; i < kTileSide; ++i)
      line[i] = unpacked(tile[tileOffset(index, i)]);
    return line;
  }
  Line column(const Tile& tile, uint32_t index) const {
    Line line;
    for (uint32_t i = 0; i < kTileSide; ++i)
      line[i] = unpacked(tile[tileOffset(i, index)]);
    return line;
  }

  Tile run() const {
    Tile out = dst;
    Command bound = command;
    bound.a = reinterpret_cast<const std::byte*>(a.data());
    bound.b = reinterpret_cast<const std::byte*>(b.data());
    bound.out = reinterpret_cast<std::byte*>(out.data());
    const host::FlushDenormals flushing;
    execute(bound);
    return out;
  }

  /// `expected(row, column)` gives the results in the first `rows` x `columns` elements.
  testing::AssertionResult gives(const std::function<uint32_t(uint32_t, uint32_t)>& expected,
                                 uint32_t rows = kTileSide, uint32_t columns = kTileSide) const {
    std::vector<std::pair<uint32_t, uint32_t>> wanted;
    for (uint32_t r = 0; r < rows; ++r)
      for (uint32_t c = 0; c < columns; ++c)
        wanted.emplace_back(tileOffset(r, c), expected(r, c));
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const Tile got = run();
      hwy::SetSupportedTargetsForTest(0);
      for (const auto& [i, bits] : wanted)
        if (got[i] != bits)
          return testing::AssertionFailure()
                 << hwy::TargetName(target) << " gives " << std::hex << got[i] << " for " << bits
                 << " at " << i << ", from " << a[i] << ", " << b[i] << " and " << dst[i];
    }
    return testing::AssertionSuccess();
  }

  std::mt19937 random;
  rules::Fpu fpu = {};
  Command command;
  Tile a = {};
  Tile b = {};
  Tile dst = {};
};

TEST(ChipArithmetic, RulesGiveThePublishedValues) {
  const rules::Fpu narrow = {.wide = false, .wormhole = true, .phases = 4};
  const rules::Fpu wide = {.wide = true, .wormhole = true, .phases = 4};
  EXPECT_EQ(narrow.add(0, bitsOf(256), bitsOf(1)), bitsOf(258));
  EXPECT_EQ(wide.add(0, bitsOf(1024), bitsOf(0.25)), bitsOf(1024));
  EXPECT_EQ(wide.add(0, bitsOf(1024), bitsOf(0.75)), bitsOf(1025));
  Line ones;
  ones.fill(bitsOf(1));
  EXPECT_EQ(wide.dot(0, Line{bitsOf(8192), bitsOf(1), bitsOf(1), bitsOf(1)}, ones), bitsOf(8192));
}

TEST(ChipArithmetic, Sums) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    const bool subtracts = seed % 2 != 0;
    const Trial t(seed, subtracts ? FpuOp::Sub : FpuOp::Add);
    ASSERT_TRUE(t.gives([&](uint32_t row, uint32_t column) {
      const uint32_t i = tileOffset(row, column);
      return t.fpu.add(t.held(i), t.unpacked(t.a[i]),
                       t.unpacked(t.b[i]) ^ uint32_t{subtracts} << 31);
    })) << "seed "
        << seed;
  }
}

TEST(ChipArithmetic, Products) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    const Trial t(seed, FpuOp::Mul);
    ASSERT_TRUE(t.gives([&](uint32_t row, uint32_t column) {
      const uint32_t i = tileOffset(row, column);
      return t.fpu.multiply(t.held(i), t.unpacked(t.a[i]), t.unpacked(t.b[i]));
    })) << "seed "
        << seed;
  }
}

TEST(ChipArithmetic, Matmuls) {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    Trial t(seed, FpuOp::Matmul);
    t.command.transposes = t.below(2) * abi::kTranspose;
    ASSERT_TRUE(t.gives([&](uint32_t row, uint32_t column) {
      return t.fpu.dot(t.held(tileOffset(row, column)),
                       t.command.transposes ? t.row(t.b, column) : t.column(t.b, column),
                       t.row(t.a, row));
    })) << "seed "
        << seed;
  }
}

TEST(ChipArithmetic, OnlyWormholeMistakesMinusOneUnit) {
  // With the first scale the values are moderate, and with the second they are not.
  for (const float scale : {1.0F, 0x1p60F}) {
    for (const Arithmetic chip : {Arithmetic::Wormhole, Arithmetic::Blackhole}) {
      Trial t(0, FpuOp::Matmul);
      t.command.fidelity = MathFidelity::LoFi;
      t.command.wideDst = true;
      t.command.accumulate = 1;
      t.command.arithmetic = chip;
      t.a = t.b = t.dst = {};
      t.a[0] = bitsOf(1);
      t.b[0] = bitsOf(scale);
      t.dst[0] = bitsOf(-scale * (1 + 0x1p-23F));
      const float want = scale * (chip == Arithmetic::Wormhole ? -16 : -0x1p-23F);
      EXPECT_TRUE(t.gives([&](uint32_t, uint32_t) { return bitsOf(want); }, 1, 1));
    }
  }
}

TEST(ChipArithmetic, SumsOfRowsAndOfColumns) {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    Trial t(seed, FpuOp::Sum);
    t.command.part = Part::Column;
    ASSERT_TRUE(t.gives(
        [&](uint32_t row, uint32_t) {
          return t.fpu.dot(t.held(tileOffset(row, 0)), t.row(t.b, 0), t.row(t.a, row));
        },
        kTileSide, 1))
        << "seed " << seed;

    t.command.part = Part::Row;
    ASSERT_TRUE(t.gives(
        [&](uint32_t, uint32_t column) {
          uint32_t sum = t.held(tileOffset(0, column));
          const Line data = t.column(t.a, column);
          for (const uint32_t top : {0U, kFaceSide}) {
            const Line scalers = t.row(t.b, top);
            sum = t.fpu.dot(sum, std::span(data).subspan(top, kFaceSide),
                            std::span(scalers).subspan(column - column % kFaceSide, kFaceSide));
          }
          return sum;
        },
        1))
        << "seed " << seed;
  }
}

TEST(ChipArithmetic, MaximaOrderBySignAndMagnitude) {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    Trial t(seed, FpuOp::Max);
    t.command.accumulate = 0;
    t.b.fill(bitsOf(1.5F)); // Only its exponent counts.
    const auto greatest = [](const Line& line) {
      const uint32_t bits = std::ranges::max(line, {}, rules::valueOf);
      return rules::valueOf(bits) == 0 ? 0 : bits;
    };
    t.command.part = Part::Row;
    ASSERT_TRUE(
        t.gives([&](uint32_t, uint32_t column) { return greatest(t.column(t.a, column)); }, 1))
        << "seed " << seed;
    t.command.part = Part::Column;
    ASSERT_TRUE(
        t.gives([&](uint32_t row, uint32_t) { return t.fpu.add(0, greatest(t.row(t.a, row)), 0); },
                kTileSide, 1))
        << "seed " << seed;
  }
}

TEST(ChipArithmetic, ACopyIntoAWideDstAddsZero) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const Trial t(seed, FpuOp::Copy);
    ASSERT_TRUE(t.gives([&](uint32_t row, uint32_t column) {
      const uint32_t bits = t.unpacked(t.a[tileOffset(row, column)]);
      return t.fpu.wide ? t.fpu.add(0, bits, 0)
                        : (rules::powerOf(bits) == 0 ? bits & 1U << 31 : bits);
    })) << "seed "
        << seed;
  }
}

/// The bytes that the trial's `a` packs to, widened to float32 again.
Tile packed(const Trial& t) {
  const Tile bytes = t.run();
  Tile values = {};
  if (t.command.formatA == DataFormat::BFloat16)
    for (uint32_t i = 0; i < kTileElements; ++i)
      values[i] = i % 2 ? bytes[i / 2] & 0xFFFF0000 : bytes[i / 2] << 16;
  else
    decodeBlockFloat(reinterpret_cast<const std::byte*>(bytes.data()), t.command.formatA,
                     reinterpret_cast<float*>(values.data()));
  return values;
}

Trial packing(uint32_t seed, DataFormat format) {
  Trial t(seed, FpuOp::None);
  t.command.kind = Command::Kind::Pack;
  t.command.formatA = format;
  t.command.accumulate = 0;
  for (uint32_t& value : t.a)
    value &= t.fpu.wide && rules::powerOf(value) != 0 ? ~0U : 0xFF810000;
  return t;
}

TEST(ChipArithmetic, PacksToBFloat16) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const Trial t = packing(seed, DataFormat::BFloat16);
    const Tile got = packed(t);
    for (uint32_t i = 0; i < kTileElements; ++i)
      ASSERT_EQ(got[i], rules::encode(rules::valueOf(t.a[i]), 8)) << "seed " << seed;
  }
}

TEST(ChipArithmetic, PacksToBlockFloats) {
  for (uint32_t seed = 0; seed < 120; ++seed) {
    Trial t = packing(seed, seed % 2 ? DataFormat::BFloat8 : DataFormat::BFloat4);
    t.command.packsPrecisely = t.below(2) != 0;
    const Tile got = packed(t);
    for (uint32_t first = 0; first < kTileElements; first += kFaceSide) {
      std::vector<uint32_t> early;
      for (const uint32_t bits : std::span(t.a).subspan(first, kFaceSide))
        early.push_back(t.command.packsPrecisely ? bits & 0xFFFF0000
                                                 : rules::encode(rules::valueOf(bits), 7));
      const double top = rules::powerOf(std::ranges::max(early, {}, rules::powerOf));
      if (top == 0 || top >= 0x1p128)
        continue; // The host cannot show these.
      for (uint32_t i = 0; i < kFaceSide; ++i) {
        const double unit = top / 64;
        const double late =
            std::clamp(rules::roundAway(rules::valueOf(early[i]), unit), -127 * unit, 127 * unit);
        ASSERT_EQ(std::bit_cast<float>(got[first + i]),
                  rules::cut(late, seed % 2 ? unit : 16 * unit))
            << "seed " << seed;
      }
    }
  }
}

} // namespace
} // namespace tw::tensix
