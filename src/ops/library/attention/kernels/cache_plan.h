// What the host and the kernel that writes to a cache agree on. Both include this file.
#pragma once

#include "paging.h"

namespace attention::cache {

/// The second data-movement processor's buffers are `kBufferCount` further on.
enum Buffer : uint8_t { kSource, kPatched, kIndexRow, kTableRow, kLengthRow, kBufferCount };

/// The input stands in for those that are absent.
enum Operand : uint8_t { kInput, kCache, kIndices, kTable, kLength, kOperandCount };

/// What the input's last three axes are.
enum class Form : uint8_t {
  Tokens, ///< [heads, tokens, width] for each user. The indices name the users.
  Heads,  ///< [users, heads, width], one token each. The indices are their positions.
  Users,  ///< [heads, users, width], likewise.
};

enum Feature : uint8_t { kReadsIndices = 1, kPaged = 2, kReadsLength = 4 };

inline constexpr uint32_t kBatch = 8;

/// The common arguments, after the addresses. The indices follow, unless a tensor has them.
struct Plan {
  uint32_t rows;  ///< Of each matrix of the input.
  uint32_t width; ///< In tiles.
  uint32_t users; ///< Those of the cache, or of its page table.
  uint32_t batch; ///< How many tiles of the input may be under way at once.
  /// For `Tokens`, the position of the first token. For `Users`, the row of the first user.
  uint32_t offset;
  Paging paging;
};

} // namespace attention::cache
