// What every kernel has without asking: the macros of the firmware, and the simulator's calls.
#pragma once

#include "tilewright/abi.h"

#include <cstdint>

#define ALWI inline __attribute__((always_inline))
#define FORCE_INLINE ALWI
#define tt_l1_ptr

namespace tw::host {
// `nomerge` keeps the optimiser from folding calls on two lines into one call with no line.
#define TW_DECLARE(result, name, ...)                                                              \
  __attribute__((nomerge)) result name(__VA_ARGS__) asm("tw." #name);
TW_HOST_CALLS(TW_DECLARE)
#undef TW_DECLARE
} // namespace tw::host

enum class DataFormat : uint8_t {
  Float32 = 0,
  Float16_b = 5,
  Bfp8_b = 6,
  Bfp4_b = 7,
  Int32 = 8,
  UInt16 = 9,
  UInt32 = 24,
  UInt8 = 30,
  Invalid = 0xFF
};

template <typename T>
FORCE_INLINE T get_arg_val(int index) {
  return __builtin_bit_cast(T, tw::host::runtimeArgument(index, false));
}

template <typename T>
FORCE_INLINE T get_common_arg_val(int index) {
  return __builtin_bit_cast(T, tw::host::runtimeArgument(index, true));
}

FORCE_INLINE uint8_t get_absolute_logical_x() { return tw::host::logicalCoordinate(0); }
FORCE_INLINE uint8_t get_absolute_logical_y() { return tw::host::logicalCoordinate(1); }

void kernel_main();
