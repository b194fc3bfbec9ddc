// What api/compute/topk.h tells the simulator through `vectorSort`.
#pragma once

#include <stdint.h>

namespace tw::abi {

enum class SortCall : uint8_t {
  Init,
  LocalSort,
  Merge,
  Rebuild,
  Fuse,
  Defuse,
  Stamp,
  StripTags,
  JoinZeros,
  MoveToPackHalf,
};

/// The template arguments of a call.
inline constexpr uint32_t kSortStable = 1;      ///< Indices break ties,
inline constexpr uint32_t kSortTiesDescend = 2; ///< and the lower one counts as the larger.
inline constexpr uint32_t kSortFused = 4;
inline constexpr uint32_t kSortStamped = 8;
inline constexpr uint32_t kSortLargest = 16;
inline constexpr uint32_t kSortOtherWidth = 32; ///< It is told another width than DST has.
inline constexpr uint32_t kSortTagShift = 8;    ///< The bits of a rank tag are counted above these.

} // namespace tw::abi
