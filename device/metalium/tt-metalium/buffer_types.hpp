// The kinds of memory and of placement, which ttnn's kernels for meshes get as compile-time words.
#pragma once

#include <cstdint>

namespace tt::tt_metal {

enum class TensorMemoryLayout : uint8_t {
  INTERLEAVED,
  HEIGHT_SHARDED = 2,
  WIDTH_SHARDED,
  BLOCK_SHARDED,
  ND_SHARDED
};
enum class ShardOrientation : uint8_t { ROW_MAJOR, COL_MAJOR };
enum class BufferType : uint8_t { DRAM, L1, SYSTEM_MEMORY, L1_SMALL, TRACE };

} // namespace tt::tt_metal
