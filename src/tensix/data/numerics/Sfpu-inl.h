// The vector unit. The table of tile functions defines each function on one element; those that
// kernels use most also have a SIMD form here, which a test holds to the table's.

#if defined(TW_SIMD_SFPU) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_SFPU
#undef TW_SIMD_SFPU
#else
#define TW_SIMD_SFPU
#endif

#include "support/TileFunctions.h"
#include "tensix/data/numerics/Lanes-inl.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::HWY_NAMESPACE {

/// Sets the slot to `finish(a, e^exponent(a))`. The power is within 2 units in the last place, from
/// separate multiplies and adds. Each is one long chain, so it is cut up, and several run abreast.
template <typename Exponent, typename Finish>
HWY_INLINE void withExponential(const Command& command, Exponent exponent, Finish finish) {
  const Float32Tile operand = {command.a};
  HWY_ALIGN float shifted[kTileElements];
  HWY_ALIGN float rest[kTileElements];
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  constexpr float kShift = 12582912;
  Words largest = word(0);
  forEachVector([&](size_t i) HWY_ATTR {
    largest = hn::Max(largest, bitsOf(hn::Abs(exponent(operand(i)))));
    const Floats x = hn::Min(hn::Max(exponent(operand(i)), splat(-104)), splat(89));
    const Floats sum = hn::Add(hn::Mul(x, splat(1.44269504F)), splat(kShift));
    const Floats n = hn::Sub(sum, splat(kShift));
    store(sum, shifted + i);
    store(hn::Sub(hn::Sub(x, hn::Mul(n, splat(0.693359375F))), hn::Mul(n, splat(-2.12194440e-4F))),
          rest + i);
  });

  constexpr size_t kAbreast = 4;
  for (size_t i = 0; i < kTileElements; i += kAbreast * kLanes) {
    Floats series[kAbreast];
    for (Floats& each : series)
      each = splat(1.0F / 5040);
#pragma unroll
    for (const float term : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
      for (size_t n = 0; n < kAbreast; ++n)
        series[n] = hn::Add(hn::Mul(series[n], load(rest + i + n * kLanes)), splat(term));
    for (size_t n = 0; n < kAbreast; ++n)
      store(series[n], rest + i + n * kLanes);
  }

  if (hn::AllTrue(WordTag(), hn::Lt(largest, bitsOf(splat(80))))) { // Every power is normal.
    writeSlot(command, [&](size_t i) HWY_ATTR {
      const Words n = hn::ShiftLeft<23>(bitsOf(load(shifted + i)));
      return finish(operand(i), floatsOf(hn::Add(bitsOf(load(rest + i)), n)));
    });
    return;
  }
  // 2^n in two factors, each of which is a normal number.
  const auto power = [](auto e) HWY_ATTR {
    return hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::Add(e, hn::Set(IntTag(), 127))));
  };
  writeSlot(command, [&](size_t i) HWY_ATTR {
    const auto n = hn::BitCast(IntTag(), hn::Sub(bitsOf(load(shifted + i)), bitsOf(splat(kShift))));
    const auto half = hn::ShiftRight<1>(n);
    const Floats result = hn::Mul(hn::Mul(load(rest + i), power(half)), power(hn::Sub(n, half)));
    const Floats x = exponent(operand(i));
    return finish(operand(i), hn::IfThenElse(hn::Eq(x, x), result, x));
  });
}

using SfpuKernel = void (*)(const Command&);

inline void evaluateWords(const Command& command) {
  const TileFunction& function = tileFunctions()[command.function];
  const auto* a = reinterpret_cast<const uint32_t*>(command.a);
  const auto* b = reinterpret_cast<const uint32_t*>(command.b);
  const auto* c = reinterpret_cast<const uint32_t*>(command.c);
  auto* out = reinterpret_cast<uint32_t*>(command.out);
  const uint32_t kept = command.formatA == DataFormat::UInt16 ? 0xFFFF : kAllBits;
  for (size_t i = 0; i < kTileElements; ++i)
    out[i] = function.evaluateWords(a[i], b[i], c[i], command.words[0], command.words[1]) & kept;
  if (function.gives == TileFunction::Values::Floats)
    writeSlot(command, Float32Tile{command.out});
}

/// The last parameter seeds the tile.
inline void evaluateRandom(const Command& command) {
  std::generate_n(reinterpret_cast<uint32_t*>(command.out), kTileElements,
                  std::mt19937(command.words[2]));
  Command fromBits = command;
  fromBits.a = command.out;
  evaluateWords(fromBits);
}

inline void evaluateByElement(const Command& command) {
  const TileFunction& function = tileFunctions()[command.function];
  const ElementFunction evaluate = function.evaluate;
  const auto* a = reinterpret_cast<const float*>(command.a);
  const auto* b = reinterpret_cast<const float*>(command.b);
  const auto* c = reinterpret_cast<const float*>(command.c);
  auto parameters = std::bit_cast<std::array<float, 3>>(command.words);
  if (function.integerParameters)
    parameters[0] = static_cast<float>(static_cast<int32_t>(command.words[0]));
  auto* out = reinterpret_cast<float*>(command.out);
  for (size_t i = 0; i < kTileElements; ++i)
    out[i] =
        static_cast<float>(evaluate(a[i], b[i], c[i], parameters[0], parameters[1], parameters[2]));
  writeSlot(command, Float32Tile{command.out});
}

inline std::vector<SfpuKernel> makeSfpuKernels() {
  std::vector<SfpuKernel> kernels;
  for (const TileFunction& function : tileFunctions())
    kernels.push_back(function.evaluateWords ? evaluateWords : evaluateByElement);
  kernels[indexOf(*findTileFunction("rand"))] = evaluateRandom;
  kernels[indexOf(*findTileFunction("copy"))] = [](const Command& command) {
    std::memmove(command.out, command.a, kSlotBytes);
  };
#define TW_SIMD_FORM(name, expression)                                                             \
  kernels[indexOf(*findTileFunction(name))] = [](const Command& command) HWY_ATTR {                \
    const Float32Tile first = {command.a};                                                         \
    const Float32Tile second = {command.b};                                                        \
    [[maybe_unused]] const Floats p = floatsOf(word(command.words[0]));                            \
    writeSlot(command, [&](size_t i) HWY_ATTR {                                                    \
      [[maybe_unused]] const Floats a = first(i);                                                  \
      [[maybe_unused]] const Floats b = second(i);                                                 \
      return expression;                                                                           \
    });                                                                                            \
  }
  TW_SIMD_FORM("fill", p);
  TW_SIMD_FORM("add", hn::Add(a, b));
  TW_SIMD_FORM("sub", hn::Sub(a, b));
  TW_SIMD_FORM("mul", hn::Mul(a, b));
  TW_SIMD_FORM("div", hn::Div(a, b));
  TW_SIMD_FORM("max", hn::IfThenElse(hn::Lt(a, b), b, a));
  TW_SIMD_FORM("min", hn::IfThenElse(hn::Lt(b, a), b, a));
  TW_SIMD_FORM("add_scalar", hn::Add(a, p));
  TW_SIMD_FORM("sub_scalar", hn::Sub(a, p));
  TW_SIMD_FORM("mul_scalar", hn::Mul(a, p));
  TW_SIMD_FORM("rsub_scalar", hn::Sub(p, a));
  TW_SIMD_FORM("abs", hn::Abs(a));
  TW_SIMD_FORM("neg", hn::Neg(a));
  TW_SIMD_FORM("square", hn::Mul(a, a));
  TW_SIMD_FORM("relu", hn::IfThenZeroElse(hn::Lt(a, splat(0)), a));
  TW_SIMD_FORM("recip", hn::Div(splat(1), a));
  TW_SIMD_FORM("sqrt", hn::Sqrt(a));
  TW_SIMD_FORM("rsqrt", hn::Div(splat(1), hn::Sqrt(a)));
#undef TW_SIMD_FORM
#define TW_EXPONENTIAL(name, exponent, expression)                                                 \
  kernels[indexOf(*findTileFunction(name))] = [](const Command& command) HWY_ATTR {                \
    [[maybe_unused]] const Floats p = floatsOf(word(command.words[0]));                            \
    withExponential(                                                                               \
        command, [&](Floats a) HWY_ATTR { return exponent; },                                      \
        [](Floats a, Floats e) HWY_ATTR { return expression; });                                   \
  }
  TW_EXPONENTIAL("exp", a, e);
  TW_EXPONENTIAL("exp_scaled", hn::Mul(a, p), e);
  TW_EXPONENTIAL("sigmoid", hn::Neg(a), hn::Div(splat(1), hn::Add(splat(1), e)));
  TW_EXPONENTIAL("silu", hn::Neg(a), hn::Mul(a, hn::Div(splat(1), hn::Add(splat(1), e))));
#undef TW_EXPONENTIAL
  return kernels;
}

inline void runSfpu(const Command& command) {
  static const std::vector<SfpuKernel> kernels = makeSfpuKernels();
  if (command.part == abi::Part::Whole) {
    kernels[command.function](command);
    return;
  }
  HWY_ALIGN std::byte result[kSlotBytes];
  Command whole = command;
  whole.out = result;
  kernels[command.function](whole);
  constexpr size_t kFaceBytes = kSlotBytes / 4;
  for (const size_t face : {0, command.part == abi::Part::Row ? 1 : 2})
    std::memcpy(command.out + face * kFaceBytes, result + face * kFaceBytes, kFaceBytes);
}

} // namespace tw::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
