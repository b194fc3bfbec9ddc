// Commands whose targets are pages of a tensor. It has the same address on every chip.
#pragma once

#include "hostdev/fabric_edm_packet_header.hpp"
#include "tt_metal/fabric/hw/inc/fabric_config.h"

// ttnn's kernels count on getting their address generator for shards from here.
#if __has_include("ttnn/cpp/ttnn/operations/ccl/kernel_common/sharding_addrgen.hpp")
#include "ttnn/cpp/ttnn/operations/ccl/kernel_common/sharding_addrgen.hpp"
#endif

#define FABRIC_MAX_PACKET_SIZE (tt::tt_fabric::get_fabric_max_packet_size())

namespace tt::tt_fabric {
namespace linear {
namespace addrgen_detail {

template <typename Pages>
ALWI uint32_t get_page_size(const Pages& pages) {
  if constexpr (requires { pages.aligned_page_size; })
    return pages.aligned_page_size;
  else if constexpr (requires { pages.CONSTANT_ARGS; })
    return pages.CONSTANT_ARGS.page_size_jump;
  else
    return pages.page_size;
}

template <typename Pages>
ALWI uint64_t get_noc_address(const Pages& pages, uint32_t page, uint32_t offset = 0) {
  return pages.get_noc_addr(page, offset, edm_to_local_chip_noc);
}

} // namespace addrgen_detail

// Without a size, these take whole pages.

template <typename Pages>
ALWI void to_noc_unicast_write(uint32_t size, volatile PACKET_HEADER_TYPE* header, uint32_t page,
                               const Pages& pages, uint32_t offset = 0) {
  header->to_noc_unicast_write({addrgen_detail::get_noc_address(pages, page, offset)}, size);
}

template <typename Pages>
ALWI void to_noc_unicast_write(volatile PACKET_HEADER_TYPE* header, uint32_t page,
                               const Pages& pages, uint32_t offset = 0) {
  to_noc_unicast_write(addrgen_detail::get_page_size(pages), header, page, pages, offset);
}

template <typename Pages>
ALWI void to_noc_fused_unicast_write_atomic_inc(uint32_t size, volatile PACKET_HEADER_TYPE* header,
                                                const NocUnicastAtomicIncCommandHeader& increment,
                                                uint32_t page, const Pages& pages,
                                                uint32_t offset = 0) {
  header->to_noc_fused_unicast_write_atomic_inc(
      {addrgen_detail::get_noc_address(pages, page, offset), increment.noc_address, increment.val,
       increment.flush},
      size);
}

template <typename Pages>
ALWI void to_noc_fused_unicast_write_atomic_inc(volatile PACKET_HEADER_TYPE* header,
                                                const NocUnicastAtomicIncCommandHeader& increment,
                                                uint32_t page, const Pages& pages,
                                                uint32_t offset = 0) {
  to_noc_fused_unicast_write_atomic_inc(addrgen_detail::get_page_size(pages), header, increment,
                                        page, pages, offset);
}

/// `size` is that of each of the two chunks.
template <typename Pages>
ALWI void to_noc_unicast_scatter_write(uint32_t size, volatile PACKET_HEADER_TYPE* header,
                                       uint32_t first, uint32_t second, const Pages& pages,
                                       uint32_t firstOffset = 0, uint32_t secondOffset = 0) {
  header->to_noc_unicast_scatter_write(
      {{addrgen_detail::get_noc_address(pages, first, firstOffset),
        addrgen_detail::get_noc_address(pages, second, secondOffset)},
       {static_cast<uint16_t>(size)}},
      2 * size);
}

template <typename Pages>
ALWI void to_noc_unicast_scatter_write(volatile PACKET_HEADER_TYPE* header, uint32_t first,
                                       uint32_t second, const Pages& pages,
                                       uint32_t firstOffset = 0, uint32_t secondOffset = 0) {
  to_noc_unicast_scatter_write(addrgen_detail::get_page_size(pages), header, first, second, pages,
                               firstOffset, secondOffset);
}

/// ttnn's shared headers name it whether or not a kernel uses it.
template <typename... Arguments>
void to_noc_sparse_mcast_write(Arguments&&...) {
  static_assert(false, "Tilewright does not implement to_noc_sparse_mcast_write");
}

} // namespace linear

namespace addrgen_detail = linear::addrgen_detail;

} // namespace tt::tt_fabric
