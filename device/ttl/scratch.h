// Scratch memory; see layout.h.
//
// The kernel defines TTL_SCRATCH_ARGUMENT, the common runtime argument that holds its address.
#pragma once

#include "base.h"
#include "layout.h"

namespace ttlang {

/// The address of a word.
TTL_INLINE uint32_t scratch_word(uint32_t index) {
  return get_common_arg_val<uint32_t>(TTL_SCRATCH_ARGUMENT) + 4 * index;
}

FORCE_INLINE int32_t table_entry(uint32_t word) {
  return *reinterpret_cast<const tt_l1_ptr int32_t*>(scratch_word(word));
}

} // namespace ttlang
