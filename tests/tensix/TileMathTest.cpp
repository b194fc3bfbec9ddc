#include "tensix/data/numerics/TileMath.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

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

std::vector<Command> everyKindOfCommand(bool wide) {
  std::vector<Command> commands;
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
            << hwy::TargetName(target) << ", op " << static_cast<int>(command.op);
      }
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

} // namespace
} // namespace tw::tensix
