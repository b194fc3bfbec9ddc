// The calls by which a kernel marks regions for the profilers; see abi.h. They take no cycles.
#pragma once

// clang-format off
#define TW_PROFILE_CALLS(X)                                                                        \
  X(void, zoneBegin, uint32_t name, uint32_t length)                                               \
  X(void, zoneEnd)                                                                                 \
  X(void, zoneMark, uint32_t name, uint32_t length, uint64_t value)
// clang-format on
