// The newer name of a circular buffer. On these chips an entry is a page.
#pragma once

#include "api/core_local_mem.h"
#include "api/dataflow/circular_buffer.h"
#include "api/dataflow/dfb_binding_token.h"

class DataflowBuffer : public CircularBuffer {
public:
  constexpr DataflowBuffer(uint16_t id) : CircularBuffer(id) {}
  template <auto... Patterns>
  constexpr DataflowBuffer(DFBBindingToken<Patterns...> token) : CircularBuffer(token) {}

  constexpr uint16_t get_id() const { return get_cb_id(); }
  ALWI uint32_t get_entry_size() const {
    return tw::bufferProperty(get_id(), tw::abi::BufferProperty::PageBytes);
  }
  ALWI uint32_t get_stride_size() const { return get_entry_size(); }
  ALWI uint32_t get_total_num_entries() const {
    return tw::bufferProperty(get_id(), tw::abi::BufferProperty::Pages);
  }
  ALWI uint32_t get_total_size_bytes() const { return get_total_num_entries() * get_entry_size(); }

  constexpr uint32_t get_tile_r_dim() const { return tw::tileHeight(get_id()); }
  constexpr uint32_t get_tile_c_dim() const { return tw::tileWidth(get_id()); }
  constexpr uint32_t get_tile_num_faces() const { return tw::tileFaces(get_id()); }
  constexpr uint32_t get_face_r_dim() const {
    return get_tile_r_dim() < 16 ? get_tile_r_dim() : 16;
  }
  constexpr uint32_t get_partial_face() const { return get_tile_r_dim() < 32; }
  constexpr uint32_t get_narrow_tile() const { return get_tile_c_dim() < 32; }

  /// Only chips that synchronise implicitly have anything left to do.
  void finish() const {}

#ifndef COMPILE_FOR_TRISC
  ALWI void write_barrier(const Noc& noc) const { noc.async_write_barrier(); }
#endif
};

#ifndef COMPILE_FOR_TRISC
template <>
struct noc_traits_t<DataflowBuffer> : tw::LocalTraits {};
#endif

namespace experimental {
using ::DataflowBuffer;
} // namespace experimental
