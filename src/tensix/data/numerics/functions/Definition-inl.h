// How the arithmetic of a tile function is written down. Each family has a list of these:
//
//   {"cosh", IN_DOUBLES(hyperbolicCosine(a)), kRoundedAway},
//   {"square", IN_FLOATS(a * a), ON_CHIP(Even, chip.product(a, a))},
//
// In an expression, `a`, `b` and `c` are vectors of the operands, and `p`, `q` and `r` the
// parameters. `chip` is a `Chip`, and `command` the command.

#if defined(TW_SIMD_DEFINITION) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_DEFINITION
#undef TW_SIMD_DEFINITION
#else
#define TW_SIMD_DEFINITION
#endif

#include "tensix/data/numerics/functions/Chip-inl.h"

#include <span>
#include <string_view>

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {

using Kernel = void (*)(const Command&);

struct ChipKernel {
  constexpr ChipKernel() = default;
  constexpr ChipKernel(std::convertible_to<Kernel> auto run, bool amends = false)
      : run(run), amends(amends) {}

  Kernel run = nullptr;
  bool amends = false; ///< It gets the accurate result, in float32, as the operand `c`.
};

struct Definition {
  std::string_view name; ///< Of its row in support/TileFunctions.cpp.
  Kernel accurate;
  ChipKernel onChip = {};        ///< Where the chip gives other bits.
  ChipKernel approximation = {}; ///< The chip's fast form, if there is one.
  /// Gives the same bits as `accurate` or `onChip` more quickly, or else returns false.
  bool (*shortcut)(const Command&) = nullptr;
};

using Definitions = std::span<const Definition>;

// Each is in the file of its name.
Definitions activations();
Definitions arithmetic();
Definitions comparisons();
Definitions exponentials();
Definitions integers();
Definitions trigonometry();

/// Rounds the command's slot, in place, as `IN_FLOATS` does.
void roundSlot(const Command& command);

/// The accurate result, rounded as most of the chip's software does.
void roundAway(const Command& command);
inline constexpr ChipKernel kRoundedAway(roundAway, true);

/// The formula as a function of an element's index. `read` gives a vector of a slot, and `spread`
/// one of a parameter.
template <typename Formula, typename Read, typename Spread>
HWY_INLINE auto bound(const Command& command, Formula formula, Read read, Spread spread) {
  return [=, a = command.a, b = command.b, c = command.c,
          words = command.words](size_t i) HWY_ATTR __attribute__((always_inline)) {
    [[clang::always_inline]] return formula(read(a, i), read(b, i), read(c, i), spread(words[0]),
                                            spread(words[1]), spread(words[2]));
  };
}

template <typename Formula>
HWY_INLINE auto boundToFloats(const Command& command, Formula formula) {
  return bound(
      command, formula,
      [](const std::byte* slot, size_t i) HWY_ATTR { return Float32Tile{slot}(i); },
      [](uint32_t bits) HWY_ATTR { return floatsOf(word(bits)); });
}

template <typename Value>
HWY_INLINE void fillSlot(const Command& command, Value value) {
  auto* out = reinterpret_cast<float*>(command.out);
#pragma unroll 2
  for (size_t i = 0; i < kTileElements; i += kLanes) [[clang::always_inline]]
    store(value(i), out + i);
}

template <typename Formula>
HWY_INLINE void inFloats(const Command& command, Formula formula) {
  const auto value = boundToFloats(command, formula);
  if (command.wideDst)
    fillSlot(command, [&](size_t i) HWY_ATTR { return roundToDst(value(i), true); });
  else
    fillSlot(command, [&](size_t i) HWY_ATTR { return roundToDst(value(i), false); });
}

template <typename Formula>
HWY_INLINE void onChip(const Command& command, Rounding rounding, Formula formula) {
  const auto value = boundToFloats(command, formula);
  if (command.wideDst)
    fillSlot(command, [&](size_t i) HWY_ATTR { return flushed(value(i)); });
  else
    fillSlot(command, [&](size_t i) HWY_ATTR { return narrowed(value(i), rounding); });
}

/// A NaN in the result has the sign of a NaN in `a`, on the chip that has such signs.
template <typename Amend>
HWY_INLINE Floats amended(const Chip& chip, Floats a, Floats accurate, Amend amend) {
  return amend(chip.withNanLike(accurate, where(IsNaN(a), a, 0)));
}

template <typename Formula>
HWY_INLINE void inDoubles(const Command& command, Formula formula) {
  using Half = hn::Rebind<float, DoubleTag>;
  const auto value = bound(
      command, formula,
      [](const std::byte* slot, size_t i) HWY_ATTR {
        return hn::PromoteTo(DoubleTag(),
                             hn::LoadU(Half(), reinterpret_cast<const float*>(slot) + i));
      },
      [](uint32_t bits) HWY_ATTR { return all<Doubles>(std::bit_cast<float>(bits)); });
  auto* out = reinterpret_cast<float*>(command.out);
  for (size_t i = 0; i < kTileElements; i += hn::MaxLanes(DoubleTag()))
    hn::StoreU(hn::DemoteTo(Half(), value(i)), Half(), out + i);
  roundSlot(command);
}

template <typename Formula>
HWY_INLINE void inWords(const Command& command, Formula formula) {
  const auto value = bound(
      command, formula,
      [](const std::byte* slot, size_t i)
          HWY_ATTR { return hn::LoadU(WordTag(), reinterpret_cast<const uint32_t*>(slot) + i); },
      [](uint32_t bits) HWY_ATTR { return word(bits); });
  const uint32_t kept = command.formatA == DataFormat::UInt16 ? 0xFFFF : kAllBits;
  fillSlot(command, [&](size_t i) HWY_ATTR { return floatsOf(value(i) & kept); });
}

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

/// Accurate to float32, and rounded to nearest even at the width of DST.
#define IN_FLOATS(...)                                                                             \
  [](const Command& command) HWY_ATTR { inFloats(command, TW_FORMULA(Floats, __VA_ARGS__)); }
/// The same, where that takes more precision on the way.
#define IN_DOUBLES(...)                                                                            \
  [](const Command& command) HWY_ATTR { inDoubles(command, TW_FORMULA(Doubles, __VA_ARGS__)); }
/// The bits are stored as they are.
#define IN_WORDS(...)                                                                              \
  [](const Command& command) HWY_ATTR {                                                            \
    [[maybe_unused]] const Chip chip(command);                                                     \
    inWords(command, TW_FORMULA(Words, __VA_ARGS__));                                              \
  }
/// A float, which the chip stores with that `Rounding`. Each NaN must have definite bits.
#define ON_CHIP(rounding, ...)                                                                     \
  [](const Command& command) HWY_ATTR {                                                            \
    using enum Rounding;                                                                           \
    [[maybe_unused]] const Chip chip(command);                                                     \
    onChip(command, rounding, TW_FORMULA(Floats, __VA_ARGS__));                                    \
  }
/// The same, made from `y`, which is the accurate result.
#define AMENDED(rounding, ...)                                                                     \
  ChipKernel(                                                                                      \
      ON_CHIP(rounding, amended(chip, a, c, [&](Floats y) HWY_ATTR { return __VA_ARGS__; })),      \
      true)
#define TW_FORMULA(V, ...) [&](V a, V b, V c, V p, V q, V r) HWY_ATTR { return __VA_ARGS__; }

#endif
