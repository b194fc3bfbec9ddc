// Turns a tensor's page numbers into NoC addresses.
#pragma once

#include "api/tensor/tensor_accessor_args.h"

template <typename Args>
class TensorAccessor {
public:
  FORCE_INLINE TensorAccessor(const Args&, uint32_t base,
                              uint32_t page_size = Args::get_aligned_page_size())
      : bank_base_address(base), page_size(page_size) {}

  FORCE_INLINE uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t noc = 0) const {
    return tw::host::pageAddress(Args::is_dram, bank_base_address, page_size, page) + offset;
  }
  FORCE_INLINE uint32_t get_aligned_page_size() const { return page_size; }

  const uint32_t bank_base_address;
  const uint32_t page_size;
};
