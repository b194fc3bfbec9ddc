// What `sem::name` is in a kernel of a ProgramSpec.
#pragma once

#include <cstdint>

/// On these chips a semaphore is always a plain word of L1.
enum class SemScope : uint8_t { LOCAL_NONATOMIC };

struct SemaphoreBindingToken {
  uint32_t id;
  SemScope scope;
};
