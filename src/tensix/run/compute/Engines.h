// What unpack, math and pack share.
#pragma once

#include "tensix/run/api/HostCalls.h"

namespace tw::tensix::api {

void requireStarted(const Processor& self, const EngineSetup& setup);
void requireInit(const Processor& self, const EngineSetup& setup, uint32_t operation);
/// Faults unless `count` slots from `first` lie within a section of DST.
void requireSlots(const Processor& self, uint32_t first, uint32_t count = 1);
/// Faults unless the engine, "unpacker" or "packer", and DST suit what the buffer holds.
void requireFormat(const Processor& self, const CircularBufferSpec& spec,
                   const CircularBufferSpec* configured, std::string_view engine);

[[noreturn]] void faultSmallPages(const Processor& self, const CircularBuffer& buffer);
inline void requireTilePages(const Processor& self, const CircularBuffer& buffer) {
  if (buffer.pageBytes < buffer.spec->tileBytes())
    faultSmallPages(self, buffer);
}

/// Where tile `column` lies among 32 rows that are `width` tiles long.
struct RowMajorTile {
  uint32_t pages;  ///< That all the rows cover.
  uint32_t offset; ///< In bytes, as is the next.
  uint32_t rowStride;
};
RowMajorTile rowMajorTile(const Processor& self, const CircularBuffer& buffer, uint32_t width,
                          uint32_t column);

} // namespace tw::tensix::api
