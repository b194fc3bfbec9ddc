// The vector unit. The table of tile functions defines each function on one element; those that
// kernels use most also have a SIMD form here, which a test holds to the table's.

#if defined(TW_SIMD_SFPU) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_SFPU
#undef TW_SIMD_SFPU
#else
#define TW_SIMD_SFPU
#endif

#include "support/TileFunctions.h"
#include "tensix/simd/Lanes-inl.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::HWY_NAMESPACE {

/// e^x within 2 units in the last place, from separate multiplies and adds.
HWY_INLINE Floats exponential(Floats x) {
  const Floats clamped = hn::Min(hn::Max(x, splat(-104)), splat(89));
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  constexpr float kShift = 12582912;
  const Floats shifted = hn::Add(hn::Mul(clamped, splat(1.44269504F)), splat(kShift));
  const Floats n = hn::Sub(shifted, splat(kShift));
  const Floats r = hn::Sub(hn::Sub(clamped, hn::Mul(n, splat(0.693359375F))),
                           hn::Mul(n, splat(-2.12194440e-4F)));
  Floats series = splat(1.0F / 5040);
  for (const float term : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = hn::Add(hn::Mul(series, r), splat(term));
  // 2^n in two factors, each of which is a normal number.
  const auto exponent = hn::BitCast(IntTag(), hn::Sub(bitsOf(shifted), bitsOf(splat(kShift))));
  const auto half = hn::ShiftRight<1>(exponent);
  const auto power = [](auto e) HWY_ATTR {
    return hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::Add(e, hn::Set(IntTag(), 127))));
  };
  const Floats result = hn::Mul(hn::Mul(series, power(half)), power(hn::Sub(exponent, half)));
  return hn::IfThenElse(hn::Eq(x, x), result, x);
}

HWY_INLINE Floats logistic(Floats x) {
  return hn::Div(splat(1), hn::Add(splat(1), exponential(hn::Neg(x))));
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
  TW_SIMD_FORM("exp", exponential(a));
  TW_SIMD_FORM("exp_scaled", exponential(hn::Mul(a, p)));
  TW_SIMD_FORM("sigmoid", logistic(a));
  TW_SIMD_FORM("silu", hn::Mul(a, logistic(a)));
#undef TW_SIMD_FORM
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
