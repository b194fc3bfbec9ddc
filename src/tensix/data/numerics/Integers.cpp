// Integers in the matrix unit and the packer. A slot holds them as raw bits.
//
// The matrix unit computes on 8-bit integers only. Its sums are a sign and a 31-bit magnitude, and
// stop at their limits.

#include "tensix/data/numerics/Engines.h"

#include <algorithm>
#include <cstdlib>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/Integers.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/Moves-inl.h"
#include "tensix/data/numerics/Packer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::integers::HWY_NAMESPACE {

using namespace tensix::HWY_NAMESPACE;

template <typename Integer>
void widen(const std::byte* tile, uint32_t* slot) {
  std::copy_n(reinterpret_cast<const Integer*>(tile), kTileElements, slot);
}

void runCopy(const Command& command) {
  copyBy(command, [&](float* tile) HWY_ATTR {
    auto* words = reinterpret_cast<uint32_t*>(tile);
    const uint32_t bytes = info(command.formatA).elementBytes;
    if (bytes == 2 && command.accumulate && reinterpret_cast<std::byte*>(tile) == command.out)
      std::transform(words, words + kTileElements, reinterpret_cast<const uint16_t*>(command.a),
                     words,
                     [](uint32_t word, uint16_t half) { return (word & 0xFFFF0000) | half; });
    else
      (bytes == 4 ? widen<uint32_t> : (bytes == 2 ? widen<uint16_t> : widen<uint8_t>))(command.a,
                                                                                       words);
  });
}

/// What the command's phases make of a product. They split SrcA above its fifth bit, and SrcB above
/// its fourth.
struct Multiplier {
  explicit Multiplier(const Command& command) {
    const MathFidelity fidelity =
        command.arithmetic == Arithmetic::Exact ? MathFidelity::HiFi4 : command.fidelity;
    withHighB = fidelity >= MathFidelity::HiFi2 ? 0xFF : 0xE0;
    withLowB =
        fidelity == MathFidelity::HiFi4 ? 0xFF : (fidelity == MathFidelity::HiFi3 ? 0xE0 : 0);
  }

  int32_t operator()(int32_t srcA, int32_t srcB) const {
    return (srcA & withHighB) * (srcB & 0xF0) + (srcA & withLowB) * (srcB & 0x0F);
  }

  int32_t withHighB; ///< The bits of SrcA that meet the high part of SrcB.
  int32_t withLowB;
};

uint32_t accumulated(uint32_t held, int32_t term) {
  const int64_t magnitude = held & INT32_MAX;
  const int64_t sum = (held >> 31 ? -magnitude : magnitude) + term;
  return uint32_t{sum < 0} << 31 | std::min<int64_t>(std::abs(sum), INT32_MAX);
}

void runElementwise(const Command& command) {
  const Multiplier multiply(command);
  const auto* first = reinterpret_cast<const uint8_t*>(command.a);
  const auto* second = reinterpret_cast<const uint8_t*>(command.b);
  auto* out = reinterpret_cast<uint32_t*>(command.out);
  for (uint32_t i = 0; i < kTileElements; ++i) {
    const int32_t a = first[i];
    const int32_t b =
        second[command.part == abi::Part::Whole ? i
                                                : movedFrom(command, tileRow(i), tileColumn(i))];
    const int32_t sum = command.op == abi::FpuOp::Add ? a + b : a - b;
    out[i] = accumulated(command.accumulate ? out[i] : 0,
                         command.op == abi::FpuOp::Mul ? multiply(a, b) : sum);
  }
}

void runMatmul(const Command& command, const FpuOperands& operands) {
  const Multiplier multiply(command);
  for (size_t column = 0; column < command.columns; ++column) {
    const auto* tile = reinterpret_cast<const uint8_t*>(operands.tiles[command.rows + column]);
    int32_t right[kTileSide][kTileSide];
    for (uint32_t k = 0; k < kTileSide; ++k)
      for (uint32_t n = 0; n < kTileSide; ++n)
        right[k][n] = tile[command.transposes ? tileOffset(n, k) : tileOffset(k, n)];

    for (size_t row = 0; row < command.rows; ++row) {
      const auto* left = reinterpret_cast<const uint8_t*>(operands.tiles[row]);
      const size_t index = row * command.columns + column;
      auto* out = reinterpret_cast<uint32_t*>(command.out + index * kSlotBytes);
      const bool adds = (command.accumulate >> index & 1) != 0;
      for (uint32_t m = 0; m < kTileSide; ++m) {
        int32_t sums[kTileSide] = {};
        for (uint32_t k = 0; k < kTileSide; ++k)
          for (uint32_t n = 0; n < kTileSide; ++n)
            sums[n] += multiply(right[k][n], left[tileOffset(m, k)]);
        for (uint32_t n = 0; n < kTileSide; ++n)
          out[tileOffset(m, n)] = accumulated(adds ? out[tileOffset(m, n)] : 0, sums[n]);
      }
    }
  }
}

void runPack(const Command& command) {
  HWY_ALIGN float room[kTileElements];
  const float* slot = maskedSlot(command, room);
  if (command.rectifies()) {
    rectify(command, slot, room);
    slot = room;
  }
  const auto* words = reinterpret_cast<const int32_t*>(slot);
  const uint32_t bytes = info(command.formatA).elementBytes;
  if (bytes == 4)
    std::copy_n(words, kTileElements, reinterpret_cast<int32_t*>(command.out));
  else if (bytes == 2)
    std::copy_n(words, kTileElements, reinterpret_cast<uint16_t*>(command.out));
  else // The packer reads sign and magnitude, and stops at the limits.
    std::transform(words, words + kTileElements, reinterpret_cast<uint8_t*>(command.out),
                   [](int32_t word) { return std::clamp(word, 0, int32_t{UINT8_MAX}); });
}

} // namespace tw::tensix::integers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix::integers {

HWY_EXPORT(runCopy);
HWY_EXPORT(runElementwise);
HWY_EXPORT(runMatmul);
HWY_EXPORT(runPack);

void copy(const Command& command) { HWY_DYNAMIC_DISPATCH(runCopy)(command); }

void elementwise(const Command& command) { HWY_DYNAMIC_DISPATCH(runElementwise)(command); }

void matmul(const Command& command, const FpuOperands& operands) {
  HWY_DYNAMIC_DISPATCH(runMatmul)(command, operands);
}

void pack(const Command& command) { HWY_DYNAMIC_DISPATCH(runPack)(command); }

} // namespace tw::tensix::integers
#endif
