// Rearrangements of a tile's 32-bit elements, whatever they mean.

#if defined(TW_SIMD_MOVES) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_MOVES
#undef TW_SIMD_MOVES
#else
#define TW_SIMD_MOVES
#endif

#include "tensix/data/numerics/Lanes-inl.h"

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::HWY_NAMESPACE {

inline constexpr size_t kFaceElements = size_t{kFaceSide} * kFaceSide;

/// Dealing a face's elements to two heaps rotates their indices by one bit. Four rounds of that
/// exchange row and column.
inline void transposeFace(const float* from, float* to) {
  constexpr size_t kVectors = kFaceElements / kLanes;
  Floats face[kVectors];
  for (size_t i = 0; i < kVectors; ++i)
    face[i] = load(from + i * kLanes);
#pragma unroll
  for (size_t round = 0; round < 4; ++round) {
    Floats dealt[kVectors];
    for (size_t i = 0; i < kVectors / 2; ++i) {
      dealt[i] = hn::ConcatEven(FloatTag(), face[2 * i + 1], face[2 * i]);
      dealt[kVectors / 2 + i] = hn::ConcatOdd(FloatTag(), face[2 * i + 1], face[2 * i]);
    }
    for (size_t i = 0; i < kVectors; ++i)
      face[i] = dealt[i];
  }
  for (size_t i = 0; i < kVectors; ++i)
    store(face[i], to + i * kLanes);
}

inline void transposeInto(const float* tile, float* out, uint32_t how = abi::kTranspose) {
  for (uint32_t face = 0; face < 4; ++face) {
    const float* from = tile + kFaceElements * face;
    float* to = out + kFaceElements * (how & abi::kTransposeFaces ? face % 2 * 2 + face / 2 : face);
    if (how & abi::kTransposeWithinFaces)
      transposeFace(from, to);
    else
      std::copy_n(from, kFaceElements, to);
  }
}

/// Repeats the command's part of a tile over the whole of `out`.
inline void spread(const Command& command, const std::byte* tile, DataFormat format, uint32_t bits,
                   float* out) {
  const abi::Part part = command.part;
  const uint32_t repeatedRow = tileOffset(command.words[2], 0);
  withSource(tile, format, bits, [&](auto source) HWY_ATTR {
    const auto fill = [&](auto value) HWY_ATTR {
      for (uint32_t top = 0; top < kTileSide; top += kFaceSide)
        for (uint32_t row = 0; row < kFaceSide; ++row)
          for (uint32_t column = 0; column < kTileSide; column += kLanes)
            store(value(tileOffset(top, 0) + row * kFaceSide, tileOffset(0, column)),
                  out + tileOffset(top, column) + size_t{row} * kFaceSide);
    };
    if (part == abi::Part::Column)
      fill([&](size_t row, size_t) HWY_ATTR { return splat(hn::GetLane(source(row))); });
    else if (part == abi::Part::Row)
      fill([&](size_t, size_t column) HWY_ATTR { return source(repeatedRow + column); });
    else if (part == abi::Part::Whole)
      fill([&](size_t row, size_t column) HWY_ATTR { return source(row + column); });
    else
      fill([&](size_t, size_t) HWY_ATTR { return splat(hn::GetLane(source(0))); });
  });
}

inline void spread(const Command& command, const float* tile, float* out) {
  spread(command, reinterpret_cast<const std::byte*>(tile), DataFormat::Float32, kAllBits, out);
}

/// Runs a copy, of which `unpackTo(tile)` does all but the transpose or the broadcast.
template <typename Unpack>
HWY_INLINE void copyBy(const Command& command, Unpack unpackTo) {
  auto* out = reinterpret_cast<float*>(command.out);
  if (command.part == abi::Part::Whole && command.transposes == 0) {
    unpackTo(out);
    return;
  }
  HWY_ALIGN float tile[kTileElements];
  unpackTo(tile);
  if (command.transposes != 0)
    transposeInto(tile, out, command.transposes);
  else
    spread(command, tile, out);
}

} // namespace tw::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
