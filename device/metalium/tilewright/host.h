// The macros of the firmware, and the simulator's calls.
#pragma once

#include "tilewright/abi.h"
#include "tilewright/constants.h"

#define ALWI inline __attribute__((always_inline))
#define FORCE_INLINE ALWI
#define tt_l1_ptr
#define tt_reg_ptr
/// Marks a name that Metalium once had. It still works here, and draws the warning `card`.
#define TW_REMOVED(successor)                                                                      \
  __attribute__((deprecated("Metalium has removed ; its successor is " successor)))

using uint = unsigned;

namespace ckernel {}

namespace tw::host {
// `nomerge` keeps the optimiser from folding calls on two lines into one call with no line.
#define TW_DECLARE(result, name, ...)                                                              \
  __attribute__((nomerge)) result name(__VA_ARGS__) asm("tw." #name);
TW_HOST_CALLS(TW_DECLARE)
#undef TW_DECLARE
} // namespace tw::host
