// The calls by which unpack, math and pack reach the simulator; see abi.h.
#pragma once

#include <stdint.h>

namespace tw::abi {

/// What unpack feeds to math.
enum class FpuOp : uint8_t { None, Copy, Transpose, Broadcast, Add, Sub, Mul, Matmul, Sum, Max };

/// The part of a tile that a broadcast reads or a reduction writes: its first row, column or
/// element.
enum class Part : uint8_t { Whole, Row, Column, Element };

constexpr uint32_t operation(FpuOp op, Part part = Part::Whole) {
  return static_cast<uint32_t>(op) | static_cast<uint32_t>(part) << 8;
}
constexpr FpuOp opOf(uint32_t operation) { return static_cast<FpuOp>(operation & 0xFF); }
constexpr Part partOf(uint32_t operation) { return static_cast<Part>(operation >> 8); }

inline constexpr uint32_t kNoBuffer = 0xFFFFFFFF;

/// SFPU operations beside those of the table of tile functions, which are known by their index.
inline constexpr uint32_t kSfpuFill = 0x1000;
inline constexpr uint32_t kSfpuCopy = 0x1001;

} // namespace tw::abi

// clang-format off
#define TW_COMPUTE_CALLS(X)                                                                        \
  X(void, computeStartup, uint32_t srcA, uint32_t srcB, uint32_t out)                              \
  X(void, sourceFormats, uint32_t srcA, uint32_t srcB)                                             \
  X(void, fpuInit, uint32_t operation, uint32_t transpose)                                         \
  X(void, unpackTiles, uint32_t operation, uint32_t a, uint32_t b, uint32_t i, uint32_t j)         \
  X(void, unpackMatmul, uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t rows,             \
    uint32_t columns, uint32_t stride)                                                             \
  X(void, fpuRun, uint32_t operation, uint32_t dst)                                                \
  X(void, sfpuInit, uint32_t function)                                                             \
  X(void, sfpuInPlace, uint32_t function, uint32_t dst, uint32_t p, uint32_t q, uint32_t r)        \
  X(void, sfpuRun, uint32_t function, uint32_t dst, uint32_t a, uint32_t b, uint32_t c)            \
  X(void, dstAcquire)                                                                              \
  X(void, dstCommit)                                                                               \
  X(void, dstWait)                                                                                 \
  X(void, dstRelease)                                                                              \
  X(void, packTile, uint32_t dst, uint32_t cb, uint32_t outOfOrder, uint32_t index)                \
  X(void, packFormat, uint32_t cb)                                                                 \
  X(void, packAccumulate, uint32_t enabled)                                                        \
  X(void, packPart, uint32_t part)
// clang-format on
