// Addresses of other nodes, and transfers that are not whole pages. For data-movement kernels.
#pragma once

#include "base.h"

namespace ttlang {

template <typename Tensor>
FORCE_INLINE void read_row(const Tensor& tensor, uint32_t row, uint32_t offset, uint32_t address,
                           uint32_t bytes) {
  noc_async_read(tensor.get_noc_addr(row, offset), address, bytes);
}

template <typename Tensor>
FORCE_INLINE void write_row(const Tensor& tensor, uint32_t row, uint32_t offset, uint32_t address,
                            uint32_t bytes) {
  noc_async_write(address, tensor.get_noc_addr(row, offset), bytes);
}

/// Logical coordinates are dense; those in a NoC address need not be.
TTL_INLINE uint64_t node_address(uint32_t x, uint32_t y, uint32_t address) {
  return get_noc_addr(worker_logical_col_to_virtual_col[x], worker_logical_row_to_virtual_row[y],
                      address);
}

/// A multicast's rectangle runs in the direction of flow, which NoC 1 reverses.
FORCE_INLINE uint64_t range_address(uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1,
                                    uint32_t address) {
  const auto* columns = worker_logical_col_to_virtual_col;
  const auto* rows = worker_logical_row_to_virtual_row;
  return noc_index == 0
             ? get_noc_multicast_addr(columns[x0], rows[y0], columns[x1], rows[y1], address)
             : get_noc_multicast_addr(columns[x1], rows[y1], columns[x0], rows[y0], address);
}

FORCE_INLINE void copy_local(uint32_t from, uint32_t to, uint32_t bytes) {
  noc_async_read(node_address(get_absolute_logical_x(), get_absolute_logical_y(), from), to, bytes);
  noc_async_read_barrier();
}

/// Before a kernel ends: waits for the signals that it has sent without waiting.
FORCE_INLINE void finish_signals() {
  noc_async_write_barrier();
  noc_async_atomic_barrier();
}

} // namespace ttlang
