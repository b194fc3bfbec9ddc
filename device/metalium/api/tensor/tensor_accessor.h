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
    if constexpr (Args::is_sharded) {
      constexpr uint32_t cores = Args::shard_word(1);
      constexpr uint32_t columns = Args::shard_word(3);
      constexpr uint32_t height = Args::shard_word(4);
      constexpr uint32_t width = Args::shard_word(5);
      const uint32_t row = page / columns;
      const uint32_t column = page % columns;
      const uint32_t shard = row / height * ((columns + width - 1) / width) + column / width;
      const uint32_t place = (shard / cores * height + row % height) * width + column % width;
      const uint32_t core =
          Args::shard_word(tw::abi::kShardWords + shard % cores / 2) >> shard % cores % 2 * 16;
      return tw::abi::nocAddress(core >> 8 & 0xFF, core & 0xFF,
                                 bank_base_address + place * page_size + offset);
    } else {
      return tw::host::pageAddress(Args::is_dram, bank_base_address, page_size, page) + offset;
    }
  }
  FORCE_INLINE uint32_t get_aligned_page_size() const { return page_size; }

  const uint32_t bank_base_address;
  const uint32_t page_size;
};
