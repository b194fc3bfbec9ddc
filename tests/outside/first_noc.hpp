// For special_operations.py.
#pragma once

template <typename Tensor>
void write_page(uint32_t buffer, const Tensor& tensor, uint32_t page) {
  constexpr uint8_t kNoc = 0;
  cb_wait_front(buffer, 1);
  noc_async_write(get_read_ptr(buffer), tensor.get_noc_addr(page, 0, kNoc), get_tile_size(buffer),
                  kNoc);
  noc_async_write_barrier(kNoc);
  cb_pop_front(buffer, 1);
}
