// What the executor remembers of each page of a tensor.
#pragma once

#include <cstdint>

namespace tw::tensix {

/// The latest commands that touch one page of a tensor. Stale once their batch has been closed.
struct PageUse {
  static constexpr uint16_t kNone = 0xFFFF;
  static constexpr uint16_t kSeveral = 0xFFFE;

  uint64_t batch = 0;
  uint32_t writeCount = 0; ///< The length of the writer's log with the write in it.
  uint32_t readCount = 0;
  uint16_t writer = kNone;
  uint16_t reader = kNone;
};

} // namespace tw::tensix
