// What any processor can learn about a circular buffer: its format when the kernel is compiled,
// and its place and pointers when it runs.
#pragma once

#include "tilewright/tile_shapes.h"

namespace tw {

/// By index; Invalid where the kernel's nodes have no buffer.
inline constexpr uint8_t kBufferFormats[] = {TW_BUFFER_FORMATS};

/// Metalium gives an index without a buffer the size of a bfloat8_b tile.
constexpr uint32_t tileBytes(DataFormat format) {
  switch (format) {
#define TW_TILE_BYTES(name, bytes)                                                                 \
  case DataFormat::name:                                                                           \
    return bytes;
    TW_TILE_SIZES
#undef TW_TILE_BYTES
  default:
    return tileBytes(DataFormat::Bfp8_b);
  }
}

} // namespace tw

#ifdef COMPILE_FOR_TRISC
#define TW_DATA_MOVEMENT_ONLY                                                                      \
  [[deprecated("Metalium has no compute version of ; pass its value as an argument")]]
#else
#define TW_DATA_MOVEMENT_ONLY
#endif

TW_DATA_MOVEMENT_ONLY constexpr DataFormat get_dataformat(uint32_t cb) {
  return cb < sizeof(tw::kBufferFormats) ? DataFormat{tw::kBufferFormats[cb]} : DataFormat::Invalid;
}
TW_DATA_MOVEMENT_ONLY constexpr int32_t get_tile_size(uint32_t cb) {
  return tw::isSmallTile(cb) ? tw::kTileBytes[cb] : tw::tileBytes(get_dataformat(cb));
}
constexpr uint32_t get_tile_hw(uint32_t cb) { return tw::tileHeight(cb) * tw::tileWidth(cb); }
constexpr uint32_t get_tile_num_faces(uint32_t cb) { return tw::tileFaces(cb); }

/// The compute processors count addresses and sizes in units of 16 bytes.
#ifdef COMPILE_FOR_TRISC
inline constexpr uint32_t cb_addr_shift = 4;
#else
inline constexpr uint32_t cb_addr_shift = 0;
#endif

/// An error about an assignment shows the comment beside the field.
struct LocalCBInterface {
  const uint32_t fifo_size = 0;
  const uint32_t fifo_limit = 0;
  const uint32_t fifo_page_size = 0;
  const uint32_t fifo_num_pages = 0;
  const uint32_t fifo_rd_ptr = 0; // Tilewright does not implement moving a pointer by hand.
  const uint32_t fifo_wr_ptr = 0; // Tilewright does not implement moving a pointer by hand.
};

namespace tw {

// Static, so that the optimiser removes them from a kernel that never asks for an interface.
static bool interfacesAreUsed = false;
static LocalCBInterface interfaces[NUM_CIRCULAR_BUFFERS];

ALWI uint32_t bufferProperty(uint32_t cb, abi::BufferProperty property) {
  return host::cbProperty(cb, static_cast<uint32_t>(property));
}

ALWI void refreshInterface(uint32_t cb) {
  const uint32_t start = bufferProperty(cb, abi::BufferProperty::Address) >> cb_addr_shift;
  const uint32_t page = bufferProperty(cb, abi::BufferProperty::PageBytes) >> cb_addr_shift;
  const uint32_t pages = bufferProperty(cb, abi::BufferProperty::Pages);
  const LocalCBInterface now = {.fifo_size = pages * page,
                                .fifo_limit = start + pages * page,
                                .fifo_page_size = page,
                                .fifo_num_pages = pages,
                                .fifo_rd_ptr = host::cbReadPointer(cb) >> cb_addr_shift,
                                .fifo_wr_ptr = host::cbWritePointer(cb) >> cb_addr_shift};
  __builtin_memcpy(static_cast<void*>(&interfaces[cb]), &now, sizeof(now));
}

// A kernel may keep its reference to an interface across these.
ALWI void pushBack(uint32_t cb, uint32_t pages) {
  host::cbPushBack(cb, pages);
  if (interfacesAreUsed)
    refreshInterface(cb);
}

ALWI void popFront(uint32_t cb, uint32_t pages) {
  host::cbPopFront(cb, pages);
  if (interfacesAreUsed)
    refreshInterface(cb);
}

} // namespace tw

ALWI LocalCBInterface& get_local_cb_interface(uint32_t cb) {
  tw::interfacesAreUsed = true;
  tw::refreshInterface(cb);
  return tw::interfaces[cb];
}
