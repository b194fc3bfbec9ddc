// Holds the vector unit's multiply-add, at every SIMD width, to a plain statement of its rules.

#include "support/host/FloatMode.h"
#include "tensix/data/VectorProgram.h"
#include "tensix/data/numerics/vector/Interpreter.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <random>

namespace tw::tensix {
namespace {

using abi::VectorOp;

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kInfinity = 0x7F800000;
constexpr uint32_t kOne = 0x3F800000;

/// A float32 as the unit reads it. Exponent 255 has a size like any other.
struct Operand {
  explicit Operand(uint32_t bits)
      : sign(bits & kSign), power(static_cast<int>(bits >> 23 & 0xFF) - 127),
        size(power == -127 ? 0 : std::ldexp(0x800000 | (bits & 0x7FFFFF), power - 23)),
        isInfinite((bits & ~kSign) == kInfinity), isNan((bits & ~kSign) > kInfinity) {}

  uint32_t sign;
  int power;
  double size;
  bool isInfinite;
  bool isNan;
};

/// In units of 2^`unit`: cut, and made odd if that loses something but not everything.
double inUnits(double size, int unit, uint32_t sign) {
  const double exact = std::ldexp(size, -unit);
  const double whole = std::floor(exact);
  const bool becomesOdd = whole != exact && whole != 0 && std::fmod(whole, 2) == 0;
  return (sign != 0 ? -1 : 1) * (whole + becomesOdd);
}

/// The bits of the size of `units` times 2^`unit`.
uint32_t roundedSize(double units, int unit, bool wormhole) {
  units = std::abs(units);
  if (wormhole && units >= 0x1p28 && std::fmod(units, 4) >= 2)
    units -= 2;
  int power = 0;
  const double fraction = std::frexp(units, &power);
  if (!wormhole && power + unit <= -126)
    return std::nearbyint(std::ldexp(fraction, 23)) == 0x1p23 ? 0x800000 : 0;
  const double size = std::ldexp(std::nearbyint(std::ldexp(fraction, 24)), power + unit - 24);
  if (size < 0x1p-126 || size >= 0x1p128)
    return size < 1 ? 0 : kInfinity;
  return std::bit_cast<uint32_t>(static_cast<float>(size));
}

uint32_t byTheRules(uint32_t x, uint32_t y, uint32_t z, bool wormhole) {
  const Operand a(x);
  const Operand b(y);
  const Operand c(z);
  const uint32_t sign = a.sign ^ b.sign;
  const int power = std::min(a.power + b.power, 128);
  const double product = power < -127 ? 0 : std::ldexp(a.size * b.size, power - a.power - b.power);
  const int unit = (product == 0 ? c.power : std::max(power, c.power)) - 26;
  const double sum = inUnits(product, unit, sign) + inUnits(c.size, unit, c.sign);
  const uint32_t size = roundedSize(sum, unit, wormhole);

  const bool hasInfinity = a.isInfinite || b.isInfinite;
  const bool overflows = hasInfinity || power == 128;
  const bool isInvalid = a.isNan || b.isNan || (hasInfinity && a.size * b.size == 0) ||
                         (c.isInfinite && c.sign != sign && (wormhole ? overflows : hasInfinity));
  if (isInvalid || c.isNan)
    return wormhole ? (isInvalid ? sign : c.sign) | kInfinity | size | 1 : 0x7FC00000;
  if (c.isInfinite || overflows)
    return c.isInfinite ? z : sign | kInfinity;
  if (wormhole && size == 0)
    return 0;
  return size | (sum == 0 ? sign & c.sign : (sum < 0 ? kSign : 0));
}

/// The operands, and then the result.
using Slots = std::array<std::array<uint32_t, kTileElements>, 4>;

/// Every exponent occurs. So do sums that cancel, carry or tie, and products at both ends of the
/// range. In `ordinary` slots no lane is special, which takes the short ways.
Slots randomOperands(uint32_t seed, bool ordinary) {
  std::mt19937 random(seed);
  const auto below = [&](uint32_t limit) { return static_cast<int>(random() % limit); };
  const auto exponent = [&] {
    const int choices[] = {below(256), below(256), below(3), 253 + below(3), 124 + below(6)};
    return ordinary ? 100 + below(50) : choices[below(5)];
  };
  const auto number = [&](int biased) -> uint32_t {
    const int mantissas[] = {below(4), 0x7FFFFF - below(8), below(2048) << 12, below(1 << 23)};
    return below(2) * kSign | std::clamp(biased, 0, 255) << 23 | mantissas[below(4)];
  };
  Slots slots = {};
  for (size_t i = 0; i < kTileElements; ++i) {
    const int first = exponent();
    const int seconds[] = {exponent(), exponent(), 124 - first + below(7), 379 - first + below(5)};
    const int second = seconds[below(ordinary ? 2 : 4)];
    const int product = first + second - 127;
    const int addends[] = {exponent(), product - 2 + below(5), product - 32 + below(64)};
    slots[0][i] = number(first);
    slots[1][i] = number(second);
    slots[2][i] = below(8) != 0 ? number(addends[below(3)])
                                : byTheRules(slots[0][i] ^ kSign, slots[1][i], 0, false) + below(3);
  }
  return slots;
}

void run(VectorOp op, Arithmetic chip, Slots& slots) {
  constexpr auto kWords = static_cast<uint8_t>(DstElements::Words);
  VectorProgram program = {.chip = chip, .values = 5};
  for (uint32_t vector = 0; vector < kVectorsInTile; ++vector) {
    for (uint32_t slot = 0; slot < 3; ++slot)
      program.steps.push_back(
          {VectorOp::Load, kWords, slot + 1, {}, slot * kVectorsInTile + vector});
    program.steps.push_back({op, 0, 4, {1, op == VectorOp::Add ? 3U : 2U, 3}});
    program.steps.push_back({VectorOp::Store, kWords, 0, {4}, 3 * kVectorsInTile + vector});
  }
  const host::FlushDenormals flushing;
  executeVector({.kind = Command::Kind::Vector,
                 .a = reinterpret_cast<const std::byte*>(&program),
                 .out = reinterpret_cast<std::byte*>(slots.data())});
}

void expectTheRules(VectorOp op, Arithmetic chip, Slots slots) {
  const auto& [a, b, c, got] = slots;
  std::array<uint32_t, kTileElements> want = {};
  for (size_t i = 0; i < kTileElements; ++i)
    want[i] = byTheRules(a[i], op == VectorOp::Add ? kOne : b[i],
                         op == VectorOp::Multiply ? 0 : c[i], chip == Arithmetic::Wormhole);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    run(op, chip, slots);
    hwy::SetSupportedTargetsForTest(0);
    const size_t i = std::ranges::mismatch(got, want).in1 - got.begin();
    ASSERT_EQ(i, kTileElements) << hwy::TargetName(target) << std::hex << ": " << a[i] << ", "
                                << b[i] << " and " << c[i] << " give " << got[i] << ", not "
                                << want[i];
  }
}

TEST(MultiplyAdd, FollowsTheRulesOverTheWholeRangeAtEverySimdWidth) {
  for (uint32_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    const Slots slots = randomOperands(seed, seed % 4 == 0);
    for (const Arithmetic chip : {Arithmetic::Wormhole, Arithmetic::Blackhole})
      for (const VectorOp op : {VectorOp::MultiplyAdd, VectorOp::Add, VectorOp::Multiply})
        expectTheRules(op, chip, slots);
  }
}

TEST(MultiplyAdd, IsNeitherFusedNorRoundedTwice) {
  // (1 + 2^-23)^2 is 1 + 2^-22 + 2^-46, whose last term becomes a sticky 2^-26.
  Slots slots = {{{kOne + 1}, {kOne + 1}, {kSign | (kOne + 2)}}};
  for (const Arithmetic chip : {Arithmetic::Wormhole, Arithmetic::Blackhole}) {
    run(VectorOp::MultiplyAdd, chip, slots);
    EXPECT_EQ(std::bit_cast<float>(slots[3][0]), 0x1p-26F);
  }
}

} // namespace
} // namespace tw::tensix
