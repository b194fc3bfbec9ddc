// What `ttl.dfb_descriptor()` stands for in a call of the user's C++.
#pragma once

#include "base.h"

#ifndef COMPILE_FOR_TRISC
#include "api/dataflow/circular_buffer.h"
#endif

namespace ttlang {

template <uint32_t... Facts>
struct DFBDescriptor {
  static constexpr uint32_t facts[] = {Facts...};
  static constexpr uint32_t index = facts[0];
  static constexpr uint32_t pages_per_block = facts[1];
  static constexpr uint32_t block_count = facts[2];
  static constexpr uint32_t page_size_bytes = facts[3];
#ifndef COMPILE_FOR_TRISC
  static auto bind() { return CircularBuffer(index); }
#endif
};

} // namespace ttlang
