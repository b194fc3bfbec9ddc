// Products of tiles. The left operand is in SrcB, and the right one in SrcA.

#include "tensix/data/numerics/Engines.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/chip/Matmul.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/Moves-inl.h"
#include "tensix/data/numerics/chip/Unpacker-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::chip::HWY_NAMESPACE {

constexpr uint32_t kGroups = kTileSide / kGroup;

void multiplyByRules(const Command& command, const float* left, const float* right, float* out) {
  for (uint32_t row = 0; row < command.tileA.height; ++row) {
    for (uint32_t column = 0; column < kTileSide; column += kLanes) {
      float* place = out + tileOffset(row, column);
      store(addDotProduct<kTileSide>(
                command, keepBits(load(place), dstBits(command)),
                [&](uint32_t k) HWY_ATTR { return load(right + tileOffset(k, column)); },
                [&](uint32_t k) HWY_ATTR { return splat(left[tileOffset(row, k)]); }),
            place);
    }
  }
}

/// A tile of moderate values, taken apart.
///
/// A word of `exponents` has a byte for each of the four groups along K, so that one pass over 8
/// words finds the largest product of each. A byte of the left operand less one of the right,
/// stopping at 0, is the product's exponent.
struct Factors {
  void splitLeft(const float* tile) {
    forEachVector([&](size_t i) HWY_ATTR {
      store(highOfSrcB(load(tile + i)), parts[0] + i);
      store(lowOfSrcB(load(tile + i)), parts[1] + i);
    });
    using Eight = hn::CappedTag<uint32_t, kGroup>;
    for (uint32_t row = 0; row < kTileSide; ++row)
      for (uint32_t k = 0; k < kGroup; k += hn::MaxLanes(Eight()))
        gather(
            Eight(), [&](uint32_t group) { return tile + tileOffset(row, group * kGroup) + k; },
            [](auto d, auto exponent) HWY_ATTR {
              return hn::IfThenZeroElse(exponent == hn::Zero(d),
                                        exponent + hn::Set(d, kOperandWindow.highest));
            },
            exponents + size_t{row} * kGroup + k);
  }

  void splitRight(const float* tile) {
    forEachVector([&](size_t i) HWY_ATTR {
      store(highOfSrcA(load(tile + i)) * splat(kAway), parts[0] + i);
      store(lowOfSrcA(load(tile + i)) * splat(kAway), parts[1] + i);
    });
    for (uint32_t k = 0; k < kGroup; ++k)
      for (uint32_t column = 0; column < kTileSide; column += kLanes)
        gather(
            WordTag(),
            [&](uint32_t group) { return tile + tileOffset(group * kGroup + k, column); },
            [](auto d, auto exponent) HWY_ATTR {
              return hn::IfThenElse(exponent == hn::Zero(d), hn::Set(d, 0xFF),
                                    hn::Set(d, 127 + kOperandWindow.highest) - exponent);
            },
            exponents + size_t{k} * kTileSide + column);
  }

  HWY_ALIGN float parts[2][kTileElements];
  HWY_ALIGN uint32_t exponents[kTileElements / kGroups];

private:
  template <typename Tag, typename Place, typename Encode>
  static HWY_INLINE void gather(Tag d, Place placeOf, Encode encode, uint32_t* out) {
    auto bytes = hn::Zero(d);
#pragma unroll
    for (uint32_t group = 0; group < kGroups; ++group) {
      const auto bits = hn::BitCast(d, hn::LoadU(hn::Rebind<float, Tag>(), placeOf(group)));
      bytes = bytes | hn::ShiftLeftSame(encode(d, hn::ShiftRight<24>(bits + bits)), 8 * group);
    }
    hn::StoreU(bytes, d, out);
  }
};

/// The outputs that are computed abreast: two rows, at the same columns of both faces.
constexpr uint32_t kAbreast = 4;

/// For each of those outputs and each group, the power of two of its largest product.
HWY_INLINE void findPowers(const Factors& left, const Factors& right, uint32_t row, uint32_t column,
                           Floats (&powers)[kGroups][kAbreast]) {
  const hn::Repartition<uint8_t, WordTag> bytes;
#pragma unroll
  for (uint32_t n = 0; n < kAbreast; ++n) {
    const uint32_t* ofRow = left.exponents + size_t{row + n / 2} * kGroup;
    const uint32_t* ofColumns = right.exponents + column + size_t{n % 2} * kFaceSide;
    auto largest = hn::Zero(bytes);
#pragma unroll
    for (size_t k = 0; k < kGroup; ++k)
      largest = hn::Max(
          largest,
          hn::SaturatedSub(hn::BitCast(bytes, word(ofRow[k])),
                           hn::BitCast(bytes, hn::Load(WordTag(), ofColumns + k * kTileSide))));
#pragma unroll
    for (uint32_t group = 0; group < kGroups; ++group)
      powers[group][n] = powerOf(floatsOf(
          hn::ShiftLeft<23>(hn::ShiftRightSame(hn::BitCast(WordTag(), largest), 8 * group))));
  }
}

template <bool Wide>
void multiplyModerate(const Command& command, const Factors& left, const Factors& right,
                      float* out) {
  constexpr size_t kRightFace = tileOffset(0, kFaceSide);
  const FloatAccumulator<Wide> accumulators[kMostPhases] = {
      {command, 0}, {command, 1}, {command, 2}, {command, 3}};
  for (uint32_t row = 0; row < command.tileA.height; row += 2) {
    for (uint32_t column = 0; column < kFaceSide; column += kLanes) {
      const auto placeOf = [&](size_t n) {
        return out + tileOffset(row, column) + n / 2 * kFaceSide + n % 2 * kRightFace;
      };
      Floats powers[kGroups][kAbreast];
      findPowers(left, right, row, column, powers);
      Floats anchors[kGroups][kAbreast];
      Floats greatest[2][kAbreast];
      Floats held[kAbreast];
#pragma unroll
      for (uint32_t n = 0; n < kAbreast; ++n) {
        for (uint32_t group = 0; group < kGroups; ++group)
          anchors[group][n] = anchorFor(powers[group][n]);
        greatest[0][n] = hn::Max(powers[0][n], powers[1][n]);
        greatest[1][n] = hn::Max(powers[2][n], powers[3][n]);
        held[n] = keepBits(load(placeOf(n)), Wide ? kAllBits : kBFloat16Bits);
      }

#pragma nounroll
      for (size_t step = 0; step < size_t{2} * phasesOf(command); ++step) {
        const size_t phase = step / 2;
        const size_t half = step % 2;
        const float* b = left.parts[phase / 2] + tileOffset(row, 0) + half * kRightFace;
        const float* a = right.parts[phase % 2] + column + half * tileOffset(kFaceSide, 0);
        Floats sums[2][kAbreast];
#pragma unroll
        for (size_t i = 0; i < kFaceSide; ++i) {
          const size_t group = i % 2;
          const size_t k = group * kGroup + i / 2;
#pragma unroll
          for (size_t n = 0; n < kAbreast; ++n)
            sums[group][n] = hn::MulAdd(splat(b[n / 2 * kFaceSide + k]),
                                        load(a + k * kFaceSide + n % 2 * kRightFace),
                                        i < 2 ? anchors[2 * half + group][n] : sums[group][n]);
        }
#pragma unroll
        for (size_t n = 0; n < kAbreast; ++n) {
          const auto term = [&](size_t group) HWY_ATTR {
            return FloatTerm{sums[group][n] - anchors[2 * half + group][n],
                             powers[2 * half + group][n]};
          };
          held[n] = accumulators[phase].add(held[n], greatest[half][n], term(0), term(1));
        }
      }
#pragma unroll
      for (uint32_t n = 0; n < kAbreast; ++n)
        store(held[n], placeOf(n));
    }
  }
}

void runMatmul(const Command& command, const FpuOperands& operands) {
  HWY_ALIGN float transposed[kTileElements];
  Factors leftFactors;
  Factors rightFactors;
  for (size_t column = 0; column < command.columns; ++column) {
    const Source second(operands.tiles[command.rows + column], command.formatB,
                        registerBits(command));
    const float* right = command.transposes ? transposed : second.values;
    if (command.transposes)
      transposeInto(second.values, transposed);
    if (second.moderate)
      rightFactors.splitRight(right);

    for (size_t row = 0; row < command.rows; ++row) {
      const Source left(operands.tiles[row], command.formatA, registerBits(command));
      const size_t index = row * command.columns + column;
      auto* out = reinterpret_cast<float*>(command.out + index * kSlotBytes);
      if ((command.accumulate >> index & 1) == 0)
        std::fill_n(out, kTileElements, 0.0F);
      if constexpr (kHasFloatRoute) {
        if (left.moderate && second.moderate && isModerateSlot(out)) {
          leftFactors.splitLeft(left.values);
          (command.wideDst ? multiplyModerate<true> : multiplyModerate<false>)(command, leftFactors,
                                                                               rightFactors, out);
          continue;
        }
      }
      multiplyByRules(command, left.values, right, out);
    }
  }
}

} // namespace tw::tensix::chip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::chip {

HWY_EXPORT(runMatmul);

void matmul(const Command& command, const FpuOperands& operands) {
  HWY_DYNAMIC_DISPATCH(runMatmul)(command, operands);
}

} // namespace tw::tensix::chip
#endif
