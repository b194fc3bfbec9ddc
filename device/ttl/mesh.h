// What a launch on a mesh tells each kernel; see layout.h.
#pragma once

#include "base.h"
#include "layout.h"

// The launch defines it if the user's C++ has runtime arguments of its own, which come first.
#ifndef TTL_MESH_ARGUMENT
#define TTL_MESH_ARGUMENT 0
#endif

namespace ttlang {

TTL_INLINE uint32_t mesh_argument(uint32_t index) {
  return get_arg_val<uint32_t>(TTL_MESH_ARGUMENT + index);
}

TTL_INLINE int32_t device_index() { return mesh_argument(kChip); }

} // namespace ttlang
