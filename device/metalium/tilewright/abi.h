// The calls by which a kernel reaches the simulator. Both sides include this list, so they cannot
// disagree. Arguments are scalars and guest addresses only: a struct would be passed by the rules
// of riscv32 and read by those of the host.
#pragma once

#include "tilewright/compute_abi.h"
#include "tilewright/fabric_abi.h"
#include "tilewright/print_abi.h"
#include "tilewright/profile_abi.h"
#include "tilewright/vector_abi.h"

#include <stdint.h>

namespace tw::abi {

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

/// The `flags` of a NoC call: the NoC in the lowest byte, and any of these.
inline constexpr uint32_t kPosted = 1 << 8; ///< Not acknowledged. In a flush: only such writes.
inline constexpr uint32_t kLinked = 1 << 9; ///< A multicast keeps its path for the next.
inline constexpr uint32_t kOnePacket = 1 << 10;
inline constexpr uint32_t kWithState = 1 << 11; ///< An earlier call has set up the command.
/// A write of one word that is polled for, as the calls that set a remote semaphore make.
inline constexpr uint32_t kSignal = 1 << 12;
inline constexpr uint32_t kChannelShift = 16;
inline constexpr uint32_t kTransactionShift = 24;
/// Without it, a transfer takes the usual virtual channel of its kind.
constexpr uint32_t onChannel(uint32_t channel) { return (channel + 1) % 256 << kChannelShift; }
/// Tags a transfer, or narrows a barrier to the transfers with that tag.
constexpr uint32_t withTransaction(uint32_t id) { return (id + 1) % 256 << kTransactionShift; }
inline constexpr uint32_t kUnicastChannel = 1;
inline constexpr uint32_t kMulticastChannel = 4;
inline constexpr uint32_t kChannels = 6;
inline constexpr uint32_t kTransactions = 16;

/// How a kernel uses the address of a load or a store.
enum AccessMode : uint8_t {
  Loads,
  Polls,
  LoadsToCopy,  ///< The next store takes the value, and nothing else does.
  LoadsToMerge, ///< The bits go nowhere but to stores.
  Stores,
  StoresCopy
};

enum class BufferProperty : uint8_t { Address, PageBytes, Pages, PackCursor };

} // namespace tw::abi

// clang-format off
#define TW_CORE_CALLS(X)                                                                           \
  X(uint32_t, runtimeArgument, uint32_t index, uint32_t common)                                    \
  X(uint32_t, argumentAddress, uint32_t index, uint32_t common)                                    \
  X(uint32_t, logicalCoordinate, uint32_t axis)                                                    \
  X(uint64_t, cycleCount)                                                                          \
  X(void, idle, uint32_t cycles)                                                                   \
  X(void, assertionFailed, uint32_t hasValue, uint32_t value)                                      \
                                                                                                   \
  X(void, cbReserveBack, uint32_t cb, uint32_t pages)                                              \
  X(void, cbPushBack, uint32_t cb, uint32_t pages)                                                 \
  X(void, cbWaitFront, uint32_t cb, uint32_t pages)                                                \
  X(void, cbPopFront, uint32_t cb, uint32_t pages)                                                 \
  X(uint32_t, cbCanReserve, uint32_t cb, uint32_t pages)                                           \
  X(uint32_t, cbHasFront, uint32_t cb, uint32_t pages)                                             \
  X(uint32_t, cbWritePointer, uint32_t cb)                                                         \
  X(uint32_t, cbReadPointer, uint32_t cb)                                                          \
  X(uint32_t, cbProperty, uint32_t cb, uint32_t property)                                          \
  X(void, cbReset, uint32_t cb)                                                                    \
  X(void, cbInstall, uint32_t cb, uint32_t address, uint32_t pages, uint32_t pageBytes,            \
    uint32_t number)                                                                               \
  X(void, drainEngine)                                                                             \
                                                                                                   \
  X(uint64_t, pageAddress, uint32_t dram, uint32_t base, uint32_t pageSize, uint32_t page)         \
  X(void, nocRead, uint64_t source, uint32_t destination, uint32_t size, uint32_t flags)           \
  X(void, nocWrite, uint32_t source, uint64_t destination, uint32_t size, uint32_t flags)          \
  X(void, nocMulticast, uint32_t source, uint64_t destination, uint32_t size, uint32_t count,      \
    uint32_t loopback, uint32_t flags)                                                             \
  X(void, nocWriteWord, uint64_t destination, uint32_t value, uint32_t byteMask, uint32_t flags)   \
  X(void, nocIncrement, uint64_t destination, uint32_t amount, uint32_t multicastCount,            \
    uint32_t flags)                                                                                \
  X(void, nocSetState)                                                                             \
  X(uint32_t, nocHasCompleted, uint32_t writes, uint32_t flags)                                    \
  X(void, nocReadBarrier, uint32_t flags)                                                          \
  X(void, nocWriteBarrier, uint32_t flags)                                                         \
  X(void, nocWritesFlushed, uint32_t flags)                                                        \
  X(void, nocAtomicBarrier, uint32_t flags)                                                        \
                                                                                                   \
  X(uint32_t, semaphoreAddress, uint32_t id)                                                       \
  X(void, semaphoreWait, uint32_t address, uint32_t value, uint32_t atLeast)                       \
  X(void, poll)                                                                                    \
                                                                                                   \
  /* These the lowering inserts. */                                                                \
  X(void, spin)                                                                                    \
  X(void, leftLoop)                                                                                \
  X(void, calls, uint32_t begins)
// clang-format on

#define TW_HOST_CALLS(X)                                                                           \
  TW_CORE_CALLS(X)                                                                                 \
  TW_COMPUTE_CALLS(X) TW_VECTOR_CALLS(X) TW_FABRIC_CALLS(X) TW_PRINT_CALLS(X) TW_PROFILE_CALLS(X)
