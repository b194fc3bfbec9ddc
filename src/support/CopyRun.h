#pragma once

#include "support/DataFormat.h"

#include <cstring>

namespace tw {

/// `memcpy`, without a call for the usual lengths of a face's row.
inline void copyRun(void* to, const void* from, size_t bytes) {
  if (bytes == kFaceSide * sizeof(uint16_t))
    std::memcpy(to, from, kFaceSide * sizeof(uint16_t));
  else if (bytes == kFaceSide * sizeof(float))
    std::memcpy(to, from, kFaceSide * sizeof(float));
  else
    std::memcpy(to, from, bytes);
}

} // namespace tw
