// What the host and the kernels agree on that split and join heads. All include this file.
//
// A wide tensor is [batch, tokens, heads x size]. Its heads are [batch, heads, tokens, size] in a
// prefill, so whole tiles move. In a decode step they are [tokens, heads, size], so rows do.
#pragma once

#include "paging.h"

namespace attention::heads {

/// In a decode step both data-movement processors read and write, and the second has the buffer
/// after each of the first three. In a prefill the first reads, and the second writes.
enum Buffer : uint8_t { kTiles, kZeros = 2, kOffsetRow = 4, kToTranspose = 6, kTransposed };

/// The first compile-time argument is a set of these. The second counts the sections, and the third
/// says which processor it is.
enum Feature : uint8_t {
  kJoins = 1,
  kDecodes = 2,
  kTransposesKeys = 4,
  kReadsOffset = 8,
  kSharesNoc = 16
};

inline constexpr uint32_t kMostSections = 3;
inline constexpr uint32_t kKeySection = 1;
inline constexpr uint32_t kBatch = 8;

/// The queries, the keys or the values. In the wide tensor their heads lie in groups.
struct Section {
  uint32_t heads;
  uint32_t perGroup;
  // Counted in heads.
  uint32_t first;
  uint32_t groupStride;
  uint32_t wideHeads;
};

/// The common arguments, after the addresses. Each section's record follows.
struct Plan {
  uint32_t wideTokens;
  uint32_t tokens; ///< Of the heads. A decode step may have fewer than its wide tensor.
  uint32_t size;   ///< Of a head, in tiles.
};

} // namespace attention::heads
