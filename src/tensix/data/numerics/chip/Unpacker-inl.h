// A tile as it arrives in SrcA or SrcB.

#if defined(TW_SIMD_CHIP_UNPACKER) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_CHIP_UNPACKER
#undef TW_SIMD_CHIP_UNPACKER
#else
#define TW_SIMD_CHIP_UNPACKER
#endif

#include "tensix/data/numerics/chip/Moderate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::chip::HWY_NAMESPACE {

/// Unlike the host, the unpacker takes a negative zero for minus infinity, and lets an exponent
/// wrap.
inline void expandBlockFloat(const std::byte* tile, DataFormat format, float* out) {
  const auto* exponents = reinterpret_cast<const uint8_t*>(tile);
  const uint8_t* codes = exponents + kTileElements / kFaceSide;
  uint8_t widened[kTileElements];
  if (format == DataFormat::BFloat4) {
    for (size_t i = 0; i < kTileElements / 2; ++i) {
      widened[2 * i] = codes[i] << 4;
      widened[2 * i + 1] = codes[i] & 0xF0;
    }
    codes = widened;
  }
  forEachVector([&](size_t i) HWY_ATTR {
    const Ints code = hn::PromoteTo(IntTag(), hn::LoadU(hn::Rebind<uint8_t, IntTag>(), codes + i));
    const Ints magnitude = code & integer(0x7F);
    const Ints sign = hn::ShiftLeft<24>(code ^ magnitude);
    const Ints scaled = signedBits(converted(magnitude)) +
                        integer((exponents[i / kFaceSide] - 127 - 6) * (1 << 23));
    const Ints bits = hn::IfThenElse(magnitude == integer(0), hn::ShiftRight<8>(sign), scaled);
    store(floatsWith(sign | (bits & integer(INT32_MAX))), out + i);
  });
}

/// Calls `use` with a reader of the tile. Of a float32, only `bits` arrive.
template <typename Use>
HWY_INLINE void withUnpacked(const std::byte* tile, DataFormat format, uint32_t bits, float* room,
                             Use use) {
  if (format == DataFormat::BFloat16) {
    use(BFloat16Tile{tile});
    return;
  }
  if (isBlockFloat(format)) {
    expandBlockFloat(tile, format, room);
    tile = reinterpret_cast<const std::byte*>(room);
  }
  use(Float32Tile{tile, bits});
}

/// The bits of a float32 that a source register keeps.
inline uint32_t registerBits(const Command& command) {
  return command.wideDst ? kTf32Bits : kBFloat16Bits;
}

struct Source {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the body fills `values`.
  Source(const std::byte* tile, DataFormat format, uint32_t bits) {
    Extremes extremes;
    withUnpacked(tile, format, bits, values, [&](auto source) HWY_ATTR {
      forEachVector([&](size_t i) HWY_ATTR {
        const Floats value = source(i);
        extremes.include(value);
        store(value, values + i);
      });
    });
    moderate = extremes.within(kOperandWindow);
  }

  HWY_ALIGN float values[kTileElements];
  bool moderate;
};

/// What is left of a value that passes through the accumulator alone.
HWY_INLINE Floats plusZero(Floats value) {
  const Words magnitude = hn::Min(bitsOf(hn::Abs(value)), word(0x7F800000));
  return floatsOf(hn::IfThenZeroElse(magnitude < word(0x00800000),
                                     magnitude | (bitsOf(value) & word(1U << 31))));
}

} // namespace tw::tensix::chip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
