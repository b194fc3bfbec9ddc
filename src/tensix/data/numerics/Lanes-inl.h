// Vectors, and the ways in which tiles are read from memory and written to DST.

#if defined(TW_SIMD_LANES) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_LANES
#undef TW_SIMD_LANES
#else
#define TW_SIMD_LANES
#endif

#include "support/BlockFloat.h"
#include "tensix/data/Command.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Never wider than a row of a face.
using FloatTag = hn::CappedTag<float, kFaceSide>;
using WordTag = hn::RebindToUnsigned<FloatTag>;
using IntTag = hn::RebindToSigned<FloatTag>;
using HalfTag = hn::Rebind<uint16_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Words = hn::Vec<WordTag>;
inline constexpr size_t kLanes = hn::MaxLanes(FloatTag());

HWY_INLINE Floats splat(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Words word(uint32_t value) { return hn::Set(WordTag(), value); }
HWY_INLINE Words bitsOf(Floats value) { return hn::BitCast(WordTag(), value); }
HWY_INLINE Floats floatsOf(Words bits) { return hn::BitCast(FloatTag(), bits); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(FloatTag(), from); }
HWY_INLINE void store(Floats value, float* to) { hn::StoreU(value, FloatTag(), to); }
HWY_INLINE Floats keepBits(Floats value, uint32_t mask) {
  return floatsOf(hn::And(bitsOf(value), word(mask)));
}

template <typename Body>
HWY_INLINE void forEachVector(Body body) {
#pragma unroll 4
  for (size_t i = 0; i < kTileElements; i += kLanes)
    body(i);
}

inline constexpr uint32_t kAllBits = 0xFFFFFFFF;
inline constexpr uint32_t kTf32Bits = 0xFFFFE000;

/// To nearest even. Every NaN becomes the same one, whichever operand it came from.
HWY_INLINE Floats roundToBFloat16(Floats value) {
  const Words bits = bitsOf(value);
  const Words odd = hn::And(hn::ShiftRight<16>(bits), word(1));
  const Words rounded = hn::And(hn::Add(bits, hn::Add(word(0x7FFF), odd)), word(0xFFFF0000));
  return hn::IfThenElse(hn::Eq(value, value), floatsOf(rounded), floatsOf(word(0x7FC00000)));
}

HWY_INLINE Floats roundToDst(Floats value, bool wide) {
  if (!wide)
    return roundToBFloat16(value);
  // Not a select, which the compiler may drop since it takes any NaN to be as good as another.
  // A signalling NaN is made quiet first, so that clearing its payload does not leave an infinity.
  const Words isNan = bitsOf(hn::VecFromMask(FloatTag(), hn::IsNaN(value)));
  const Words quiet = hn::Or(bitsOf(value), hn::And(isNan, word(0x00400000)));
  return floatsOf(hn::AndNot(hn::And(isNan, word(0x803FFFFF)), quiet));
}

/// Drops the low half of each lane.
HWY_INLINE void storeBFloat16(Floats value, std::byte* tile, size_t index) {
  const auto high = hn::BitCast(IntTag(), hn::ShiftRight<16>(bitsOf(value)));
  hn::StoreU(hn::DemoteTo(HalfTag(), high), HalfTag(), reinterpret_cast<uint16_t*>(tile) + index);
}

struct BFloat16Tile {
  const std::byte* bytes;

  HWY_INLINE Floats operator()(size_t index) const {
    const auto halves = hn::LoadU(HalfTag(), reinterpret_cast<const uint16_t*>(bytes) + index);
    return floatsOf(hn::ShiftLeft<16>(hn::PromoteTo(WordTag(), halves)));
  }
};

struct Float32Tile {
  const std::byte* bytes;
  uint32_t mask = kAllBits;

  HWY_INLINE Floats operator()(size_t index) const {
    return keepBits(load(reinterpret_cast<const float*>(bytes) + index), mask);
  }
};

/// The bits of a float32 that survive the way to the command's engine.
inline uint32_t sourceBits(const Command& command) {
  return command.arithmetic == Arithmetic::Exact || command.direct ? kAllBits : kTf32Bits;
}

/// Calls `use` with a reader of the tile. Of a float32, only `bits` arrive.
template <typename Use>
HWY_INLINE void withSource(const std::byte* tile, DataFormat format, uint32_t bits, Use use) {
  if (format == DataFormat::BFloat16) {
    use(BFloat16Tile{tile});
    return;
  }
  HWY_ALIGN float decoded[kTileElements];
  if (isBlockFloat(format)) {
    decodeBlockFloat(tile, format, decoded);
    tile = reinterpret_cast<const std::byte*>(decoded);
  }
  use(Float32Tile{tile, bits});
}

/// Sets the command's slot to `value(index)`, rounded to DST's width.
template <typename Value>
HWY_INLINE void writeSlot(const Command& command, Value value) {
  auto* out = reinterpret_cast<float*>(command.out);
  if (command.wideDst)
    forEachVector([&](size_t i) HWY_ATTR { store(roundToDst(value(i), true), out + i); });
  else
    forEachVector([&](size_t i) HWY_ATTR { store(roundToDst(value(i), false), out + i); });
}

} // namespace tw::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
