// The matrix unit with the host's sums.
//
// An operation works in float32, in one fixed order, and rounds to nearest even at DST's width once
// per tile. Every host gets the same bits: sums never run across lanes, and a multiply is fused
// with an add only where the product is exact.

#include "tensix/data/numerics/Engines.h"

#include <algorithm>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/fast/Fpu.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/Moves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::fast::HWY_NAMESPACE {

using namespace tensix::HWY_NAMESPACE;

/// The bits of each operand that reach the multiplier. Its phases take the high part of both
/// operands, then the low part of SrcA, then that of SrcB, then both low parts. Three phases are
/// therefore the whole product less that of the low parts.
struct Multiplier {
  static constexpr uint32_t kHighA = 0xFFF80000;  ///< Four bits of mantissa.
  static constexpr uint32_t kHighB = 0xFFFE0000;  ///< Six.
  static constexpr uint32_t kWholeA = 0xFFFFC000; ///< The last bit of a TF32 is never used.

  explicit Multiplier(const Command& command) {
    if (command.arithmetic == Arithmetic::Exact)
      return;
    maskA = command.fidelity == MathFidelity::LoFi ? kHighA : kWholeA;
    maskB = command.fidelity <= MathFidelity::HiFi2 ? kHighB : kTf32Bits;
    dropsLowProduct = command.fidelity == MathFidelity::HiFi3;
  }

  static HWY_INLINE Floats lowPart(Floats value, uint32_t high) {
    const Floats low = hn::Sub(value, keepBits(value, high));
    return hn::IfThenElseZero(hn::Eq(low, low), low); // An infinity has none.
  }

  /// Exact where the factors are cut: they have at most 21 significant bits between them.
  HWY_INLINE Floats whole(Floats srcA, Floats srcB) const {
    return hn::Mul(keepBits(srcA, maskA), keepBits(srcB, maskB));
  }
  HWY_INLINE Floats ofLowParts(Floats srcA, Floats srcB) const {
    return hn::Mul(lowPart(keepBits(srcA, maskA), kHighA), lowPart(keepBits(srcB, maskB), kHighB));
  }

  uint32_t maskA = kAllBits;
  uint32_t maskB = kAllBits;
  bool dropsLowProduct = false;
};

void unpack(const std::byte* tile, DataFormat format, uint32_t mask, float* out) {
  withSource(tile, format, kAllBits, [&](auto source) HWY_ATTR {
    forEachVector([&](size_t i) HWY_ATTR { store(keepBits(source(i), mask), out + i); });
  });
}

template <typename Value>
HWY_INLINE void addOrWriteSlot(const Command& command, Value value) {
  const Float32Tile held = {command.out};
  if (command.accumulate)
    writeSlot(command, [&](size_t i) HWY_ATTR { return hn::Add(held(i), value(i)); });
  else
    writeSlot(command, value);
}

template <typename A, typename B>
HWY_INLINE void combine(const Command& command, A a, B b) {
  if (command.op == abi::FpuOp::Mul) {
    const Multiplier multiply(command);
    const auto product = [&](size_t i) HWY_ATTR { return multiply.whole(a(i), b(i)); };
    if (multiply.dropsLowProduct)
      addOrWriteSlot(command, [&](size_t i) HWY_ATTR {
        return hn::Sub(product(i), multiply.ofLowParts(a(i), b(i)));
      });
    else
      addOrWriteSlot(command, product);
    return;
  }
  const Words sign = word(command.op == abi::FpuOp::Sub ? 0x80000000 : 0);
  addOrWriteSlot(command, [&](size_t i) HWY_ATTR {
    return hn::Add(a(i), floatsOf(hn::Xor(bitsOf(b(i)), sign)));
  });
}

void runElementwise(const Command& command) {
  const uint32_t bits = sourceBits(command);
  withSource(command.a, command.formatA, bits, [&](auto a) HWY_ATTR {
    if (command.part == abi::Part::Whole) {
      withSource(command.b, command.formatB, bits,
                 [&](auto b) HWY_ATTR { combine(command, a, b); });
      return;
    }
    HWY_ALIGN float b[kTileElements];
    spread(command, command.b, command.formatB, bits, b);
    combine(command, a, Float32Tile{reinterpret_cast<const std::byte*>(b)});
  });
}

/// out = (adds ? out : 0) + left x right, each sum in the order of K. The products of cut operands
/// are exact, so for them a `Fused` multiply-add gives the same bits as a separate one.
template <bool Fused>
void tileProduct(const float* HWY_RESTRICT left, const float* HWY_RESTRICT right,
                 float* HWY_RESTRICT out, bool adds, bool wide) {
  constexpr uint32_t kRows = kLanes == 16 ? 8 : 4; // As many sums as leave registers for operands.
  const auto multiplyAdd = [](Floats a, Floats b, Floats sum) HWY_ATTR {
    return Fused ? hn::MulAdd(a, b, sum) : hn::Add(hn::Mul(a, b), sum);
  };
  constexpr size_t kRightFace = tileOffset(0, kFaceSide);
  for (uint32_t row = 0; row < kTileSide; row += kRows) {
    for (uint32_t column = 0; column < kFaceSide; column += kLanes) {
      float* corner = out + tileOffset(row, column);
      Floats sums[kRows][2];
#pragma unroll
      for (size_t r = 0; r < kRows; ++r) {
        sums[r][0] = adds ? load(corner + r * kFaceSide) : splat(0);
        sums[r][1] = adds ? load(corner + r * kFaceSide + kRightFace) : splat(0);
      }
      for (uint32_t half = 0; half < kTileSide; half += kFaceSide) {
        const float* a = left + tileOffset(row, half);
        const float* b = right + tileOffset(half, column);
#pragma unroll 2
        for (size_t k = 0; k < kFaceSide; ++k) {
          const Floats b0 = load(b + k * kFaceSide);
          const Floats b1 = load(b + k * kFaceSide + kRightFace);
#pragma unroll
          for (size_t r = 0; r < kRows; ++r) {
            const Floats factor = splat(a[r * kFaceSide + k]);
            sums[r][0] = multiplyAdd(factor, b0, sums[r][0]);
            sums[r][1] = multiplyAdd(factor, b1, sums[r][1]);
          }
        }
      }
#pragma unroll
      for (size_t r = 0; r < kRows; ++r) {
        store(roundToDst(sums[r][0], wide), corner + r * kFaceSide);
        store(roundToDst(sums[r][1], wide), corner + r * kFaceSide + kRightFace);
      }
    }
  }
}

/// A product at three phases: the whole one, less that of the low parts.
void threePhaseProduct(const float* left, const float* right, float* out, bool adds, bool wide) {
  HWY_ALIGN float lowLeft[kTileElements];
  HWY_ALIGN float lowRight[kTileElements];
  forEachVector([&](size_t i) HWY_ATTR {
    store(hn::Neg(Multiplier::lowPart(load(left + i), Multiplier::kHighB)), lowLeft + i);
    store(Multiplier::lowPart(load(right + i), Multiplier::kHighA), lowRight + i);
  });
  tileProduct<true>(left, right, out, adds, true);
  tileProduct<true>(lowLeft, lowRight, out, true, wide);
}

void runMatmul(const Command& command, const FpuOperands& operands) {
  const Multiplier multiplier(command);
  const auto cutProduct = multiplier.dropsLowProduct ? threePhaseProduct : tileProduct<true>;
  const auto product = command.arithmetic == Arithmetic::Exact ? tileProduct<false> : cutProduct;
  HWY_ALIGN float left[kTileElements];
  HWY_ALIGN float right[kDstSlots][kTileElements];
  for (size_t column = 0; column < command.columns; ++column) {
    const std::byte* tile = operands.tiles[command.rows + column];
    unpack(tile, command.formatB, multiplier.maskA, command.transposes ? left : right[column]);
    if (command.transposes)
      transposeInto(left, right[column]);
  }
  for (size_t row = 0; row < command.rows; ++row) {
    unpack(operands.tiles[row], command.formatA, multiplier.maskB, left);
    for (size_t column = 0; column < command.columns; ++column) {
      const size_t index = row * command.columns + column;
      product(left, right[column], reinterpret_cast<float*>(command.out + index * kSlotBytes),
              (command.accumulate >> index & 1) != 0, command.wideDst);
    }
  }
}

/// Folds the 32 rows of a tile into one, from the top down.
template <typename Tile, typename Combine>
HWY_INLINE void foldRows(Tile tile, Combine combine, float* folded) {
  for (uint32_t column = 0; column < kTileSide; column += kLanes) {
    Floats total = tile(tileOffset(0, column));
    for (uint32_t row = 1; row < kTileSide; ++row)
      total = combine(total, tile(tileOffset(row, column)));
    store(total, folded + column);
  }
}

/// Folds each row of a tile to one value by halving it five times, an order that every width can
/// keep.
template <typename Tile, typename Combine, typename CombineOne>
HWY_INLINE void foldColumns(Tile tile, Combine combine, CombineOne combineOne, float* folded) {
  alignas(64) float halves[kTileElements / 2];
  for (uint32_t top = 0; top < kTileSide; top += kFaceSide)
    for (size_t i = 0; i < size_t{kFaceSide} * kFaceSide; i += kLanes)
      store(combine(tile(tileOffset(top, 0) + i), tile(tileOffset(top, kFaceSide) + i)),
            halves + size_t{top} * kFaceSide + i);

  // Four rows at a time, transposed for the last two steps.
  using Four = float __attribute__((vector_size(16), may_alias));
  for (uint32_t row = 0; row < kTileSide; row += 4) {
    Four rows[4];
    for (size_t i = 0; i < 4; ++i) {
      const auto* v = reinterpret_cast<const Four*>(halves + (row + i) * kFaceSide);
      rows[i] = combineOne(combineOne(v[0], v[2]), combineOne(v[1], v[3]));
    }
    const auto halve = [&](Four a, Four b) {
      return combineOne(__builtin_shufflevector(a, b, 0, 1, 4, 5),
                        __builtin_shufflevector(a, b, 2, 3, 6, 7));
    };
    const Four upper = halve(rows[0], rows[1]);
    const Four lower = halve(rows[2], rows[3]);
    *reinterpret_cast<Four*>(folded + row) =
        combineOne(__builtin_shufflevector(upper, lower, 0, 2, 4, 6),
                   __builtin_shufflevector(upper, lower, 1, 3, 5, 7));
  }
}

/// What a reduction multiplies by: row 0 of each face of its second tile.
struct Scaler {
  Scaler(const Command& command, uint32_t mask) {
    withSource(command.b, command.formatB, kAllBits, [&](auto source) HWY_ATTR {
      for (uint32_t face = 0; face < 4; ++face)
        for (uint32_t i = 0; i < kFaceSide; i += kLanes)
          store(keepBits(source(face * kFaceSide * kFaceSide + i), mask), &rows[face][i]);
    });
  }

  bool isUniform() const {
    return std::all_of(&rows[0][0], &rows[3][0] + kFaceSide,
                       [&](float x) { return x == rows[0][0]; });
  }

  /// A row sum meets the elements of a row one by one; the others meet the rows of a face.
  float factorOf(const Command& command, uint32_t offset) const {
    const uint32_t face = offset / (kFaceSide * kFaceSide);
    if (command.part == abi::Part::Column && command.op == abi::FpuOp::Sum)
      return rows[face % 2][offset % kFaceSide];
    return rows[face][command.part == abi::Part::Column ? offset % kFaceSide
                                                        : offset / kFaceSide % kFaceSide];
  }

  HWY_ALIGN float rows[4][kFaceSide];
};

template <typename Combine, typename CombineOne>
HWY_INLINE void reduceWith(const Command& command, uint32_t mask, uint32_t scalerMask,
                           Combine combine, CombineOne combineOne) {
  alignas(64) float folded[kTileSide];
  const auto fold = [&](auto tile) HWY_ATTR {
    if (command.part == abi::Part::Column)
      foldColumns(tile, combine, combineOne, folded);
    else
      foldRows(tile, combine, folded);
  };
  const Scaler factors(command, scalerMask);
  float scaler = factors.rows[0][0];
  if (factors.isUniform()) {
    withSource(command.a, command.formatA, kAllBits, [&](auto source) HWY_ATTR {
      fold([&](size_t i) HWY_ATTR { return keepBits(source(i), mask); });
    });
  } else {
    HWY_ALIGN float scaled[kTileElements];
    unpack(command.a, command.formatA, mask, scaled);
    for (uint32_t i = 0; i < kTileElements; ++i)
      scaled[i] *= factors.factorOf(command, i);
    fold([&](size_t i) HWY_ATTR { return load(scaled + i); });
    scaler = 1;
  }

  uint32_t count = kTileSide;
  if (command.part == abi::Part::Element) { // Two passes on the chip, and each of them scales.
    for (uint32_t i = 0; i < kTileSide; ++i)
      folded[i] *= factors.rows[3][i % kFaceSide];
    for (uint32_t i = 1; i < kTileSide; ++i)
      folded[0] = combineOne(folded[0], folded[i]);
    count = 1;
  }

  auto* out = reinterpret_cast<float*>(command.out);
  const size_t step = command.part == abi::Part::Column ? kFaceSide : 1;
  const auto forEachResult = [&](auto visit) {
    for (uint32_t first = 0; first < count; first += kFaceSide) {
      float* face = out + (step == 1 ? tileOffset(0, first) : tileOffset(first, 0));
      for (uint32_t i = 0; i < std::min(count, kFaceSide); ++i)
        visit(face[i * step], first + i);
    }
  };
  HWY_ALIGN float held[kTileSide] = {};
  if (command.accumulate)
    forEachResult([&](float value, uint32_t i) { held[i] = value; });
  else
    std::fill_n(out, kTileElements, 0.0F);
  for (uint32_t i = 0; i < kTileSide; i += kLanes) {
    const Floats scaled = hn::Mul(load(folded + i), splat(scaler));
    const Floats result = command.accumulate ? combine(load(held + i), scaled) : scaled;
    store(roundToDst(result, command.wideDst), folded + i);
  }
  forEachResult([&](float& value, uint32_t i) { value = folded[i]; });
}

void runReduce(const Command& command) {
  constexpr uint32_t kExponent = 0x7F800000;
  const Multiplier multiplier(command);
  const bool dataInSrcB = command.part == abi::Part::Column;
  if (command.op == abi::FpuOp::Max)
    reduceWith(
        command, sourceBits(command), kExponent,
        [](Floats a, Floats b) HWY_ATTR { return hn::IfThenElse(hn::Lt(a, b), b, a); },
        [](auto a, auto b) { return a < b ? b : a; });
  else // The tile is multiplied by the scaler, so each loses what its register loses in a product.
    reduceWith(
        command, dataInSrcB ? multiplier.maskB : multiplier.maskA,
        dataInSrcB ? multiplier.maskA : multiplier.maskB,
        [](Floats a, Floats b) HWY_ATTR { return hn::Add(a, b); },
        [](auto a, auto b) { return a + b; });
}

void runCopy(const Command& command) {
  copyBy(command, [&](float* tile) HWY_ATTR {
    if (command.formatA != DataFormat::Float32) {
      unpack(command.a, command.formatA, kAllBits, tile);
      return;
    }
    const Float32Tile source = {command.a, sourceBits(command)};
    forEachVector([&](size_t i)
                      HWY_ATTR { store(roundToDst(source(i), command.wideDst), tile + i); });
  });
}

} // namespace tw::tensix::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::fast {

HWY_EXPORT(runCopy);
HWY_EXPORT(runElementwise);
HWY_EXPORT(runMatmul);
HWY_EXPORT(runReduce);

void copy(const Command& command) { HWY_DYNAMIC_DISPATCH(runCopy)(command); }

void elementwise(const Command& command) { HWY_DYNAMIC_DISPATCH(runElementwise)(command); }

void matmul(const Command& command, const FpuOperands& operands) {
  HWY_DYNAMIC_DISPATCH(runMatmul)(command, operands);
}

void reduce(const Command& command) { HWY_DYNAMIC_DISPATCH(runReduce)(command); }

} // namespace tw::tensix::fast
#endif
