// The calls by which a kernel reaches the simulator. Both sides include this list, so they cannot
// disagree. Arguments are scalars and guest addresses only: a struct would be passed by the rules
// of riscv32 and read by those of the host.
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

/// A NoC address is an offset in its low bits, then six bits each of x and y.
inline constexpr uint32_t kNocOffsetBits = 36;
inline constexpr uint32_t kNocCoordinateBits = 6;

constexpr uint64_t nocAddress(uint32_t x, uint32_t y, uint32_t offset) {
  return uint64_t{y << kNocCoordinateBits | x} << kNocOffsetBits | offset;
}

/// In the first compile-time word of a tensor accessor; the second is the page size.
inline constexpr uint32_t kAccessorDram = 2;
inline constexpr uint32_t kAccessorWords = 2;
/// A sharded tensor has more: its rank (2) and number of cores, its shape and that of a shard in
/// pages, and the cores' coordinates, two to a word.
inline constexpr uint32_t kAccessorSharded = 1;
inline constexpr uint32_t kShardWords = 6;

/// A multicast address has the rectangle's end in the usual place, and its start above that.
constexpr uint64_t multicastAddress(uint32_t startX, uint32_t startY, uint32_t endX, uint32_t endY,
                                    uint32_t offset) {
  return nocAddress(startX, startY, 0) << 2 * kNocCoordinateBits | nocAddress(endX, endY, offset);
}

/// Semaphores lie just below the first free address of L1.
inline constexpr uint32_t kSemaphoreStride = 16;

} // namespace tw::abi

// clang-format off
#define TW_HOST_CALLS(X)                                                                           \
  X(uint32_t, runtimeArgument, uint32_t index, uint32_t common)                                    \
  X(uint32_t, logicalCoordinate, uint32_t axis)                                                    \
  X(void, assertionFailed, uint32_t hasValue, uint32_t value)                                      \
                                                                                                   \
  X(void, cbReserveBack, uint32_t cb, uint32_t pages)                                              \
  X(void, cbPushBack, uint32_t cb, uint32_t pages)                                                 \
  X(void, cbWaitFront, uint32_t cb, uint32_t pages)                                                \
  X(void, cbPopFront, uint32_t cb, uint32_t pages)                                                 \
  X(uint32_t, cbWritePointer, uint32_t cb)                                                         \
  X(uint32_t, cbReadPointer, uint32_t cb)                                                          \
                                                                                                   \
  X(uint64_t, pageAddress, uint32_t dram, uint32_t base, uint32_t pageSize, uint32_t page)         \
  X(void, nocRead, uint64_t source, uint32_t destination, uint32_t size, uint32_t noc)             \
  X(void, nocWrite, uint32_t source, uint64_t destination, uint32_t size, uint32_t noc)            \
  X(void, nocMulticast, uint32_t source, uint64_t destination, uint32_t size, uint32_t count,      \
    uint32_t loopback, uint32_t noc)                                                               \
  X(void, nocIncrement, uint64_t destination, uint32_t amount, uint32_t multicastCount,            \
    uint32_t noc)                                                                                  \
  X(void, nocAtomicBarrier, uint32_t noc)                                                          \
  X(uint32_t, semaphoreAddress, uint32_t id)                                                       \
  X(void, semaphoreWait, uint32_t address, uint32_t value, uint32_t atLeast)                       \
  X(void, poll)                                                                                    \
  X(void, nocReadBarrier, uint32_t noc)                                                            \
  X(void, nocWriteBarrier, uint32_t noc)                                                           \
  X(void, nocWritesFlushed, uint32_t noc)                                                          \
                                                                                                   \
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
