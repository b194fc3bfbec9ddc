// Sums, differences and products of two tiles.

#include "tensix/data/numerics/Engines.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/chip/Elementwise.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/Moves-inl.h"
#include "tensix/data/numerics/chip/Unpacker-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::chip::HWY_NAMESPACE {

struct Operands {
  HWY_INLINE Floats a(size_t i) const { return load(srcA + i); }
  HWY_INLINE Floats b(size_t i) const { return load(srcB + i) ^ floatsOf(word(negatesB)); }
  HWY_INLINE Floats held(size_t i) const {
    return heldBits == 0 ? splat(0) : keepBits(load(out + i), heldBits);
  }

  const float* srcA;
  const float* srcB;
  float* out;
  uint32_t negatesB; ///< The sign bit, for a difference.
  uint32_t heldBits; ///< 0 if the slot is overwritten.
};

void byRules(const Command& command, Operands x) {
  for (size_t i = 0; i < kTileElements; i += kLanes) {
    Floats held = x.held(i);
    if (command.op == abi::FpuOp::Mul) {
      Term terms[kMostPhases];
      sumProducts<1>(
          command, [&](uint32_t) HWY_ATTR { return x.a(i); },
          [&](uint32_t) HWY_ATTR { return x.b(i); }, terms);
      for (uint32_t phase = 0; phase < phasesOf(command); ++phase)
        held = accumulate(command, held, terms[phase]);
    } else {
      held = accumulate(command, held, sumOf(x.a(i), x.b(i)));
    }
    store(held, x.out + i);
  }
}

/// The accumulator's result for one term and an empty slot.
template <bool Wide>
HWY_INLINE Floats alone(Floats value) {
  return Wide ? value : awayToBFloat16(value);
}

template <bool Wide>
void addModerate(const Command& command, Operands x) {
  const FloatAccumulator<Wide> accumulator(command, 0);
  forEachVector([&](size_t i) HWY_ATTR {
    const Floats power = hn::Max(powerOf(x.a(i)), powerOf(x.b(i)));
    const Floats anchor = anchorFor(power);
    const Floats sum =
        hn::MulAdd(x.a(i), splat(kAway), hn::MulAdd(x.b(i), splat(kAway), anchor)) - anchor;
    store(x.heldBits == 0 ? alone<Wide>(sum)
                          : accumulator.add(x.held(i), power, FloatTerm{sum, power}),
          x.out + i);
  });
}

/// A phase waits for the one before it, so each runs over the whole tile.
template <bool Wide, uint32_t Phase>
void multiplyModerate(const Command& command, Operands x) {
  const FloatAccumulator<Wide> accumulator(command, Phase);
  forEachVector([&](size_t i) HWY_ATTR {
    const Floats a = load(x.srcA + i);
    const Floats b = load(x.srcB + i);
    const Floats power = powerOf(a) * powerOf(b);
    const Floats product =
        (Phase % 2 ? lowOfSrcA(a) : highOfSrcA(a)) * (Phase / 2 ? lowOfSrcB(b) : highOfSrcB(b));
    if (Phase == 0 && x.heldBits == 0)
      store(alone<Wide>(product + splat(0)), x.out + i); // The sum turns -0 into +0.
    else
      store(accumulator.add(Phase == 0 ? x.held(i) : load(x.out + i), power,
                            FloatTerm{product, power}),
            x.out + i);
  });
  if constexpr (Phase + 1 < kMostPhases)
    if (Phase + 1 < phasesOf(command))
      multiplyModerate<Wide, Phase + 1>(command, x);
}

void runElementwise(const Command& command) {
  const auto bitsBy = [&](abi::Route route) {
    return command.route == route && command.cutsDst ? kBFloat16Bits : registerBits(command);
  };
  const Source a(command.a, command.formatA, bitsBy(abi::Route::DstToSrcA));
  const Source b(command.b, command.formatB, bitsBy(abi::Route::DstToSrcB));
  Operands x = {.srcA = a.values,
                .srcB = b.values,
                .out = reinterpret_cast<float*>(command.out),
                .negatesB = command.op == abi::FpuOp::Sub ? 1U << 31 : 0,
                .heldBits = command.accumulate ? dstBits(command) : 0};
  HWY_ALIGN float repeated[kTileElements];
  if (command.part != abi::Part::Whole) {
    spread(command, b.values, repeated);
    x.srcB = repeated;
  }
  if constexpr (kHasFloatRoute) {
    if (a.moderate && b.moderate && (!command.accumulate || isModerateSlot(x.out))) {
      if (command.op == abi::FpuOp::Mul)
        (command.wideDst ? multiplyModerate<true, 0> : multiplyModerate<false, 0>)(command, x);
      else
        (command.wideDst ? addModerate<true> : addModerate<false>)(command, x);
      return;
    }
  }
  byRules(command, x);
}

} // namespace tw::tensix::chip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::chip {

HWY_EXPORT(runElementwise);

void elementwise(const Command& command) { HWY_DYNAMIC_DISPATCH(runElementwise)(command); }

} // namespace tw::tensix::chip
#endif
