#include "tensix/data/numerics/TileMath.h"

#include "support/TileFunctions.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <random>

namespace tw::tensix {
namespace {

using Tile = std::array<float, kTileElements>;

Tile randomTile(uint32_t seed, float spread) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> distribution(-spread, spread);
  Tile tile;
  for (float& value : tile)
    value = distribution(random);
  return tile;
}

Tile run(Command command, const Tile& a, const Tile& b) {
  Tile out = randomTile(3, 1);
  command.a = command.c = reinterpret_cast<const std::byte*>(a.data());
  command.b = reinterpret_cast<const std::byte*>(b.data());
  command.out = reinterpret_cast<std::byte*>(out.data());
  const host::FlushDenormals flushing;
  execute(command);
  return out;
}

Command sfpu(const TileFunction& function, bool wide) {
  return {.kind = Command::Kind::Sfpu,
          .wideDst = wide,
          .function = static_cast<uint8_t>(indexOf(function)),
          .words = {std::bit_cast<uint32_t>(1.7F)}};
}

std::vector<Command> everyKindOfCommand(bool wide) {
  std::vector<Command> commands;
  for (const TileFunction& function : tileFunctions())
    commands.push_back(sfpu(function, wide));
  using enum abi::FpuOp;
  for (const abi::Part part :
       {abi::Part::Whole, abi::Part::Row, abi::Part::Column, abi::Part::Element}) {
    commands.push_back({.kind = Command::Kind::Pack, .part = part, .wideDst = wide});
    for (const abi::FpuOp op : {Copy, Transpose, Broadcast, Add, Sub, Mul, Matmul, Sum, Max})
      for (const MathFidelity fidelity :
           {MathFidelity::LoFi, MathFidelity::HiFi3, MathFidelity::HiFi4})
        commands.push_back({.kind = Command::Kind::Fpu,
                            .op = op,
                            .part = part,
                            .formatA = DataFormat::Float32,
                            .formatB = DataFormat::Float32,
                            .fidelity = fidelity,
                            .wideDst = wide,
                            .accumulate = 1});
  }
  return commands;
}

TEST(TileMath, EveryInstructionSetGivesTheSameBits) {
  using Bits = std::array<uint32_t, kTileElements>;
  const Tile a = randomTile(1, 30);
  const Tile b = randomTile(2, 3);
  for (const bool wide : {false, true}) {
    for (const Command& command : everyKindOfCommand(wide)) {
      const auto best = std::bit_cast<Bits>(run(command, a, b));
      for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_TRUE(std::bit_cast<Bits>(run(command, a, b)) == best)
            << hwy::TargetName(target) << ", op " << static_cast<int>(command.op) << ", function "
            << +command.function;
      }
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

TEST(TileMath, SimdFormsAgreeWithTheTable) {
  Tile a = randomTile(1, 80);
  const Tile b = randomTile(2, 3);
  const float edges[] = {0, -0.0F, INFINITY, -INFINITY, NAN, 88.7F, 89, 1e30F, -1e30F};
  std::ranges::copy(edges, a.begin());
  for (const TileFunction& function : tileFunctions()) {
    if (function.evaluateWords || function.integerParameters)
      continue;
    const Tile got = run(sfpu(function, true), a, b);
    for (size_t i = 0; i < got.size(); ++i) {
      const auto want = static_cast<float>(function.evaluate(a[i], b[i], a[i], 1.7F, 0, 0));
      const bool close = std::abs(got[i] - want) <= std::abs(want) * 0x1p-21F + 0x1p-126F;
      ASSERT_TRUE(close || got[i] == want || (std::isnan(want) && std::isnan(got[i])))
          << function.name << '(' << a[i] << ") is " << got[i] << ", not " << want;
    }
  }
}

} // namespace
} // namespace tw::tensix
