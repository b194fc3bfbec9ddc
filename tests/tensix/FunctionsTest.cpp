// Holds the SIMD forms of the tile functions to FunctionRules.h. tests/outside/test_functions.py
// holds them to what Tenstorrent's simulator gave.

#include "tensix/data/numerics/functions/Functions.h"

#include "FunctionRules.h"
#include "support/TileFunctions.h"
#include "support/host/FloatMode.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

namespace tw::tensix {
namespace {

using namespace rules;
using enum Arithmetic;
using Tile = std::array<uint32_t, kTileElements>;
using Parameters = std::array<uint32_t, 3>;

struct Operands {
  Tile a, b, c;
};

/// Every pair of special values; then any bits, moderate floats and small integers in turns.
std::vector<Operands> samples(size_t count) {
  const float special[kTileSide] = {0,
                                    -0.0F,
                                    INFINITY,
                                    -INFINITY,
                                    NAN,
                                    -NAN,
                                    1e-40F,
                                    -1e-40F,
                                    1,
                                    -1,
                                    2,
                                    -2,
                                    0.5F,
                                    -0.5F,
                                    3,
                                    -3,
                                    2.5F,
                                    -2.5F,
                                    3e38F,
                                    -3e38F,
                                    2e-38F,
                                    -2e-38F,
                                    88.7F,
                                    -87.3F,
                                    0x1p31F,
                                    -0x1p31F,
                                    0x1p32F,
                                    65534.5F,
                                    0x1.fffffep-2F,
                                    0x1.000002p0F,
                                    8388607.5F,
                                    0x1.f37c8ap95F}; // No float is nearer to a multiple of pi / 2.
  std::mt19937 random(16); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const auto draw = [&](size_t kind) -> uint32_t {
    if (kind % 4 == 0)
      return random();
    if (kind % 4 == 1)
      return (random() & 0x807FFFFF) | (112 + random() % 23) << 23;
    return kind % 4 == 2 ? bitsOf(static_cast<float>(signedOf(random())) * 0x1p-29F)
                         : random() % 80 - 40;
  };
  std::vector<Operands> tiles(count);
  for (size_t tile = 0; tile < count; ++tile) {
    for (size_t i = 0; i < kTileElements; ++i) {
      tiles[tile].a[i] = tile == 0 ? bitsOf(special[i / kTileSide]) : draw(i);
      tiles[tile].b[i] = tile == 0 ? bitsOf(special[i % kTileSide]) : draw(i + tile / 2);
      tiles[tile].c[i] = draw(0);
    }
  }
  return tiles;
}

Parameters parametersOf(std::string_view name) {
  return name == "round" ? Parameters{2} : Parameters{bitsOf(1.7F), bitsOf(2.25F), bitsOf(20)};
}

Tile run(std::string_view name, const Operands& operands, Command command) {
  const TileFunction& function = *findTileFunction(name);
  Tile out = {};
  command.kind = Command::Kind::Sfpu;
  command.function = static_cast<uint8_t>(indexOf(function));
  command.a = reinterpret_cast<const std::byte*>(operands.a.data());
  command.b = reinterpret_cast<const std::byte*>(operands.b.data());
  command.c = reinterpret_cast<const std::byte*>(operands.c.data());
  command.out = reinterpret_cast<std::byte*>(out.data());
  const host::FlushDenormals flushing;
  executeFunction(command);
  return out;
}

uint32_t flushed(uint32_t bits) { return bits & 0x7F800000 ? bits : bits & 0x80000000; }

/// Its place among all floats, where -0 is below +0.
int64_t rankOf(uint32_t bits) { return signedOf(bits) < 0 ? INT32_MAX - int64_t{bits} : bits; }

/// With denormals taken for zero, on the way in and out.
uint32_t expected(const OfFloats& rule, const Operands& in, size_t i, Parameters words) {
  const host::FlushDenormals flushing;
  return flushed(bitsOf(static_cast<float>(
      rule.value(floatOf(flushed(in.a[i])), floatOf(flushed(in.b[i])), floatOf(flushed(in.c[i])),
                 floatOf(words[0]), floatOf(words[1]), floatOf(words[2])))));
}

std::string describe(std::string_view name, const Operands& in, size_t i) {
  return (testing::Message() << name << std::hex << " of " << in.a[i] << " and " << in.b[i])
      .GetString();
}

TEST(Functions, EachHasARule) {
  for (const TileFunction& function : tileFunctions())
    EXPECT_TRUE(kOfFloats.contains(function.name) || kOfWords.contains(function.name) ||
                !function.fastFormOf.empty() || function.name == "rand")
        << function.name;
}

TEST(Functions, OfFloatsAreAccurateOverTheWholeRange) {
  for (const Operands& in : samples(9)) {
    for (const auto& [name, rule] : kOfFloats) {
      const Parameters words = parametersOf(name);
      const Tile wide = run(name, in, {.wideDst = true, .words = words});
      const Tile narrow = run(name, in, {.words = words});
      for (size_t i = 0; i < kTileElements; ++i) {
        const uint32_t want = expected(rule, in, i, words);
        const bool isSpecial = !std::isnormal(floatOf(want));
        const int64_t distance = std::abs(rankOf(flushed(wide[i])) - rankOf(want));
        const bool right = std::isnan(floatOf(want)) ? wide[i] == bitsOf(NAN)
                                                     : distance <= (isSpecial ? 0 : rule.ulps);
        ASSERT_TRUE(right && narrow[i] == evenBFloat16(floatOf(wide[i])))
            << describe(name, in, i) << std::hex << " is " << wide[i] << ", not " << want;
      }
    }
  }
}

TEST(Functions, OfWordsAreExact) {
  const std::vector<Operands> tiles = samples(3);
  for (const Parameters words : {Parameters{0, 9}, {7, 1U << 30}, {-5U, 7}}) {
    for (const auto& [name, rule] : kOfWords) {
      for (const Operands& in : tiles) {
        const Tile got = run(name, in, {.wideDst = true, .words = words});
        for (size_t i = 0; i < kTileElements; ++i)
          if (got[i] != rule(in.a[i], in.b[i], in.c[i], words[0], words[1]))
            FAIL() << describe(name, in, i) << std::hex << " is " << got[i];
      }
    }
  }
}

/// Apart from NaNs and the sign of a zero, one sum or product is IEEE 754's before it is stored.
TEST(Functions, TheChipCutsSomeResultsAndRoundsOthers) {
  const auto cut = [](uint32_t bits) { return bits & 0xFFFF0000; };
  const auto even = [](uint32_t bits) { return evenBFloat16(floatOf(bits)); };
  const auto away = [](uint32_t bits) { return (bits + 0x8000) & 0xFFFF0000; };
  const std::pair<std::string_view, uint32_t (*)(uint32_t)> calls[] = {
      {"add", cut},        {"sub", cut},        {"rsub", cut},       {"mul", even},
      {"square", even},    {"add_scalar", cut}, {"sub_scalar", cut}, {"rsub_scalar", even},
      {"mul_scalar", cut}, {"frac", cut},       {"fill", cut},       {"expm1", away}};
  const std::vector<Operands> tiles = samples(5);
  for (const Arithmetic chip : {Wormhole, Blackhole}) {
    for (const auto& [name, narrowed] : calls) {
      const Parameters words =
          findTileFunction(name)->operands == 2 ? Parameters{} : parametersOf(name);
      for (const Operands& in : tiles) {
        const Tile accurate = run(name, in, {.wideDst = true, .words = words});
        const Tile wide = run(name, in, {.wideDst = true, .words = words, .arithmetic = chip});
        const Tile narrow = run(name, in, {.words = words, .arithmetic = chip});
        for (size_t i = 0; i < kTileElements; ++i) {
          const float want = floatOf(accurate[i]);
          ASSERT_TRUE(std::isnan(want) ? std::isnan(floatOf(wide[i]))
                                       : floatOf(wide[i]) == want && narrow[i] == narrowed(wide[i]))
              << describe(name, in, i);
        }
      }
    }
  }
}

TEST(Functions, TheChipOrdersBySignAndMagnitude) {
  for (const Operands& in : samples(3)) {
    const Tile most = run("max", in, {.wideDst = true, .arithmetic = Wormhole});
    const Tile least = run("min", in, {.wideDst = true, .arithmetic = Blackhole});
    for (size_t i = 0; i < kTileElements; ++i) {
      const auto [first, last] = std::ranges::minmax(in.a[i], in.b[i], {}, rankOf);
      ASSERT_TRUE(most[i] == flushed(last) && least[i] == flushed(first)) << describe("max", in, i);
    }
  }
}

/// The figures are those of docs/reference/functions.md.
TEST(Functions, ApproximationsErrAsMuchAsTheChips) {
  struct Case {
    std::string_view name;
    Arithmetic chip;
    bool relative;
    double error;
  };
  const Case cases[] = {{"gelu", Wormhole, false, 0.023},     {"sigmoid", Wormhole, false, 0.12},
                        {"tanh", Blackhole, false, 0.018},    {"exp", Blackhole, true, 0.031},
                        {"erf", Wormhole, false, 0.0033},     {"erf", Blackhole, false, 0.0066},
                        {"recip", Wormhole, true, 1.0e-4},    {"recip", Blackhole, true, 0.0056},
                        {"softsign", Wormhole, true, 1.0e-4}, {"sqrt", Wormhole, true, 8.8e-4},
                        {"rsqrt", Blackhole, true, 8.8e-4},   {"atan2", Blackhole, false, 0.0026}};
  Operands in = {};
  for (size_t i = 0; i < kTileElements; ++i) {
    in.a[i] = bitsOf(static_cast<float>(i + 1) * 0.00487F);
    in.b[i] = bitsOf(static_cast<float>(i % 61 + 1) * 0.0731F);
  }
  for (const auto& [name, chip, relative, error] : cases) {
    const Tile got = run(name, in, {.wideDst = true, .approximate = true, .arithmetic = chip});
    double worst = 0;
    for (size_t i = 0; i < kTileElements; ++i) {
      const double want = floatOf(expected(kOfFloats.at(name), in, i, {}));
      worst = std::max(worst, std::abs(floatOf(got[i]) - want) / (relative ? want : 1));
    }
    EXPECT_NEAR(worst, error, error / 10) << name;
    EXPECT_EQ(run(name, in, {.wideDst = true, .approximate = true}),
              run(name, in, {.wideDst = true}))
        << name << " is approximate only in the chip's arithmetic";
  }
}

TEST(Functions, AnElementDoesNotDependOnItsNeighbours) {
  Operands moderate = samples(2).back();
  for (uint32_t& bits : moderate.a) // They keep their signs, and some become tiny.
    bits = std::abs(floatOf(bits)) < 79 ? bits : bits & 0x80FFFFFF;
  Operands mixed = moderate;
  for (size_t i = 0; i < kTileElements; i += 4)
    mixed.a[i] = bitsOf(NAN);
  for (const auto& [name, rule] : kOfFloats) {
    for (const Arithmetic arithmetic : {Wormhole, Blackhole, Fast}) {
      for (const bool wide : {false, true}) {
        const Command how = {
            .wideDst = wide, .words = parametersOf(name), .arithmetic = arithmetic};
        const Tile alone = run(name, moderate, how);
        const Tile among = run(name, mixed, how);
        for (size_t i = 0; i < kTileElements; ++i)
          if (i % 4 != 0 && alone[i] != among[i])
            FAIL() << describe(name, moderate, i);
      }
    }
  }
}

TEST(Functions, EveryInstructionSetGivesTheSameBits) {
  const std::vector<Operands> tiles = samples(3);
  const auto everything = [&] {
    std::vector<std::pair<std::string_view, Tile>> results;
    for (const TileFunction& function : tileFunctions())
      for (const Arithmetic arithmetic : {Wormhole, Blackhole, Fast})
        for (const int form : {0, 1, 2, 3})
          for (const Operands& in : tiles)
            results.emplace_back(function.name, run(function.name, in,
                                                    {.wideDst = form % 2 == 0,
                                                     .approximate = form >= 2,
                                                     .words = parametersOf(function.name),
                                                     .arithmetic = arithmetic}));
    return results;
  };
  const auto best = everything();
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const auto results = everything();
    hwy::SetSupportedTargetsForTest(0);
    for (size_t i = 0; i < best.size(); ++i)
      EXPECT_TRUE(results[i] == best[i]) << best[i].first << " with " << hwy::TargetName(target);
  }
}

} // namespace
} // namespace tw::tensix
