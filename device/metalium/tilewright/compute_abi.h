// The calls by which unpack, math and pack reach the simulator; see abi.h.
#pragma once

#include <stdint.h>

namespace tw::abi {

/// What unpack feeds to math.
enum class FpuOp : uint8_t { None, Copy, Transpose, Broadcast, Add, Sub, Mul, Matmul, Sum, Max };

/// The part of a tile that a broadcast reads or a reduction writes: its first row, column or
/// element.
enum class Part : uint8_t { Whole, Row, Column, Element };

/// How the operands arrive: one may come from DST, and a copy may change the layout.
enum class Route : uint8_t { Plain, DstToSrcA, DstToSrcB, Tilize, Untilize };

constexpr uint32_t operation(FpuOp op, Part part = Part::Whole, Route route = Route::Plain) {
  return static_cast<uint32_t>(op) | static_cast<uint32_t>(part) << 8 |
         static_cast<uint32_t>(route) << 16;
}
constexpr FpuOp opOf(uint32_t operation) { return static_cast<FpuOp>(operation & 0xFF); }
constexpr Part partOf(uint32_t operation) { return static_cast<Part>(operation >> 8 & 3); }
constexpr Route routeOf(uint32_t operation) { return static_cast<Route>(operation >> 16 & 7); }

/// The options of an init.
inline constexpr uint32_t kTransposeFaces = 1;
inline constexpr uint32_t kTransposeWithinFaces = 2;
inline constexpr uint32_t kTranspose = kTransposeFaces | kTransposeWithinFaces;
inline constexpr uint32_t kAccumulate = 4;
/// In those of a matmul: its block. The distance between rows of `a` matters only if it has
/// several.
constexpr uint32_t matmulShape(uint32_t rows, uint32_t columns, uint32_t stride) {
  return rows << 3 | columns << 8 | (rows == 1 ? 1 : stride) << 13;
}
constexpr uint32_t matmulRows(uint32_t options) { return options >> 3 & 31; }
constexpr uint32_t matmulColumns(uint32_t options) { return options >> 8 & 31; }
constexpr uint32_t matmulStride(uint32_t options) { return options >> 13; }
/// As the `transpose` of a call that has no such argument.
inline constexpr uint32_t kAsInit = 2;

/// What the packer keeps of the positive values; the rest become 0. `UpToLimit` clamps.
enum class Relu : uint8_t { None, All, AboveLimit, UpToLimit };

/// When a start-up may come again: never, between sections of DST, or anywhere.
enum Startup : uint8_t { Once, FullInit, Repeatable };

inline constexpr uint32_t kNoBuffer = 0xFFFFFFFF;
/// As the row of tiles in `packRows`: the one after what was last packed in order.
inline constexpr uint32_t kInOrder = 0xFFFFFFFF;

/// An SFPU call names its row of the table of tile functions in the low byte, with these above it.
inline constexpr uint32_t kSfpuApproximate = 0x100;
inline constexpr uint32_t kSfpu16Bits = 0x200;
/// The call names a format whose elements are not as wide as those of DST.
inline constexpr uint32_t kSfpuOtherWidth = 0x400;
inline constexpr uint32_t kSfpuUnsigned = 0x800; ///< It names UInt32.
inline constexpr uint32_t kSfpuNearestEven = 0x1000;
inline constexpr uint32_t kSfpuModeShift = 16; ///< Metalium's VectorMode, or 0 for the whole tile.
/// The bits above that hold the codes of the formats that a typecast is from and to.
inline constexpr uint32_t kSfpuCastShift = 22;
constexpr uint32_t castBetween(uint32_t from, uint32_t to) {
  return (from << 5 | to) << kSfpuCastShift;
}

} // namespace tw::abi

// clang-format off
#define TW_COMPUTE_CALLS(X)                                                                        \
  X(void, computeStartup, uint32_t srcA, uint32_t srcB, uint32_t out, uint32_t kind)               \
  X(uint32_t, formatsDiffer, uint32_t first, uint32_t second)                                      \
  X(void, sourceFormats, uint32_t srcA, uint32_t srcB)                                             \
  X(void, fpuInit, uint32_t operation, uint32_t options)                                           \
  X(void, setTileShapes, uint32_t setting, uint32_t a, uint32_t b)                                 \
  X(void, unpackUninit)                                                                            \
  X(void, unpackTiles, uint32_t operation, uint32_t a, uint32_t b, uint32_t i, uint32_t j,         \
    uint32_t row)                                                                                  \
  X(void, unpackMatmul, uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t rows,             \
    uint32_t columns, uint32_t stride, uint32_t transpose)                                                             \
  X(void, unpackRows, uint32_t cb, uint32_t first, uint32_t width, uint32_t column)                \
  X(uint32_t, frontAddress, uint32_t cb, uint32_t index)                                           \
  X(uint32_t, shareWord, uint32_t word)                                                            \
  X(void, fpuRun, uint32_t operation, uint32_t dst)                                                \
  X(void, sfpuInit, uint32_t function)                                                             \
  X(void, sfpuInPlace, uint32_t function, uint32_t dst, uint32_t p, uint32_t q, uint32_t r)        \
  X(void, sfpuRun, uint32_t function, uint32_t dst, uint32_t a, uint32_t b, uint32_t c)            \
  X(void, dstAcquire)                                                                              \
  X(void, dstCommit)                                                                               \
  X(void, dstWait)                                                                                 \
  X(void, dstRelease)                                                                              \
  X(void, dstLeave)                                                                                \
  X(void, packTile, uint32_t dst, uint32_t cb, uint32_t outOfOrder, uint32_t index)                \
  X(void, packRows, uint32_t dst, uint32_t cb, uint32_t row, uint32_t width, uint32_t column)      \
  X(void, packFormat, uint32_t cb)                                                                 \
  X(void, packAccumulate, uint32_t enabled)                                                        \
  X(void, packRelu, uint32_t mode, uint32_t limit)                                                 \
  X(void, packPart, uint32_t part)                                                                 \
  X(void, packFaces, uint32_t rows, uint32_t faces)                                                \
  X(void, packRowWidth, uint32_t tiles)
// clang-format on
