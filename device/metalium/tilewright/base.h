// What every kernel has without asking: its arguments, its place, its buffers' descriptions, and
// the standard headers that Metalium's own bring along.
#pragma once

#include "api/compile_time_args.h"
#include "hostdevcommon/kernel_structs.h"
#include "internal/circular_buffer_interface.h"

#include <algorithm>
#include <cstring>

template <typename T>
FORCE_INLINE T get_arg_val(int index) {
  static_assert(sizeof(T) == sizeof(uint32_t), "a runtime argument has 4 bytes");
  return __builtin_bit_cast(T, tw::host::runtimeArgument(index, false));
}

template <typename T>
FORCE_INLINE T get_common_arg_val(int index) {
  static_assert(sizeof(T) == sizeof(uint32_t), "a runtime argument has 4 bytes");
  return __builtin_bit_cast(T, tw::host::runtimeArgument(index, true));
}

FORCE_INLINE uintptr_t get_arg_addr(int index) { return tw::host::argumentAddress(index, false); }
FORCE_INLINE uintptr_t get_common_arg_addr(int index) {
  return tw::host::argumentAddress(index, true);
}

FORCE_INLINE uint8_t get_absolute_logical_x() { return tw::host::logicalCoordinate(0); }
FORCE_INLINE uint8_t get_absolute_logical_y() { return tw::host::logicalCoordinate(1); }
/// Relative to the sub-device, which is the whole chip.
FORCE_INLINE uint8_t get_relative_logical_x() { return get_absolute_logical_x(); }
FORCE_INLINE uint8_t get_relative_logical_y() { return get_absolute_logical_y(); }

/// On these chips a kernel is one thread on each of its processors.
constexpr uint32_t get_num_threads() { return 1; }
constexpr uint32_t get_my_thread_id() { return 0; }

/// For each turn of a loop that polls L1.
FORCE_INLINE void invalidate_l1_cache() { tw::host::poll(); }

/// No cache is simulated.
template <bool Enabled>
FORCE_INLINE void set_l1_data_cache() {}

FORCE_INLINE uint64_t get_timestamp() { return tw::host::cycleCount(); }
FORCE_INLINE uint32_t get_timestamp_32b() { return get_timestamp(); }

FORCE_INLINE void riscv_wait(uint32_t cycles) { tw::host::idle(cycles); }

void kernel_main();

namespace ckernel {

/// A load that the processor waits for, and so for its own earlier stores to that word.
template <typename T>
ALWI T load_blocking(volatile T* word) {
  return *word;
}

} // namespace ckernel
