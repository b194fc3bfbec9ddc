// The steps of a pack that the arithmetics share.

#if defined(TW_SIMD_PACKER) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_PACKER
#undef TW_SIMD_PACKER
#else
#define TW_SIMD_PACKER
#endif

#include "tensix/data/numerics/Lanes-inl.h"

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::HWY_NAMESPACE {

/// The slot as the packer reads it. After a reduction, that is only its first row, column or
/// element, which are put among zeros in `room`.
inline const float* maskedSlot(const Command& command, float* room) {
  const auto* slot = reinterpret_cast<const float*>(command.a);
  if (command.part == abi::Part::Whole)
    return slot;
  std::fill_n(room, kTileElements, 0.0F);
  for (uint32_t i = 0; i < (command.part == abi::Part::Element ? 1 : kTileSide); ++i) {
    const uint32_t offset = command.part == abi::Part::Row ? tileOffset(0, i) : tileOffset(i, 0);
    room[offset] = slot[offset];
  }
  return room;
}

/// The packer's way to a narrower float, whose last place is `unit`: ties go away from zero,
/// denormals and -0 become +0, and a NaN becomes an infinity.
HWY_INLINE Floats packerRound(Floats value, uint32_t unit = 0x10000) {
  const Words sign = hn::And(bitsOf(value), word(0x80000000));
  const Words magnitude = hn::Min(hn::And(bitsOf(value), word(0x7FFFFFFF)), word(0x7F800000));
  const Words rounded = hn::And(hn::Add(magnitude, word(unit / 2)), word(-unit));
  return floatsOf(hn::IfThenZeroElse(hn::Lt(rounded, word(0x00800000)), hn::Or(sign, rounded)));
}

/// The packer's ReLU. It looks only at bits, so whatever has a sign becomes +0, and a NaN is large.
inline void rectify(const Command& command, const float* tile, float* out) {
  const Words limit = word(command.words[1] << 16);
  const auto relu = static_cast<abi::Relu>(command.words[0]);
  forEachVector([&](size_t i) HWY_ATTR {
    Words bits = bitsOf(load(tile + i));
    bits = hn::IfThenElseZero(hn::Lt(bits, word(0x80000000)), bits);
    if (relu == abi::Relu::AboveLimit)
      bits = hn::IfThenElseZero(hn::Gt(bits, limit), bits);
    else if (relu == abi::Relu::UpToLimit) // This comparison sees only the bits of a TF32.
      bits = hn::IfThenElse(hn::Gt(hn::And(bits, word(kTf32Bits)), limit), limit, bits);
    store(floatsOf(bits), out + i);
  });
}

} // namespace tw::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
