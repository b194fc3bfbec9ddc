// Cores, rectangles of cores and banks as endpoints of the NoC.
#pragma once

#include "api/dataflow/noc.h"

struct UnicastEndpoint {
  ALWI uint64_t get_noc_unicast_addr(uint32_t x, uint32_t y, uint32_t address, uint8_t noc) const {
    return get_noc_addr(x, y, address, noc);
  }
};

/// For a NoC address that the kernel has worked out itself.
struct PrecomposedUnicastEndpoint {};

struct MulticastEndpoint {
  ALWI uint64_t get_noc_multicast_addr(uint32_t x_start, uint32_t y_start, uint32_t x_end,
                                       uint32_t y_end, uint32_t address, uint8_t noc) const {
    return ::get_noc_multicast_addr(x_start, y_start, x_end, y_end, address, noc);
  }
};

enum class AllocatorBankType : uint8_t { L1, DRAM };

template <AllocatorBankType Type>
struct AllocatorBank {
  ALWI uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t address, uint8_t noc) const {
    return ::get_noc_addr_from_bank_id<Type == AllocatorBankType::DRAM>(bank, address, noc);
  }
};

namespace tw {

struct InBank {
  uint32_t bank_id = 0;
  uint32_t addr = 0;

  ALWI uint64_t in(const auto& banks) const {
    return banks.get_noc_addr_from_bank_id(bank_id, addr, noc_index);
  }
};

struct AtAddress {
  uint64_t noc_addr = 0;

  ALWI uint64_t in(PrecomposedUnicastEndpoint) const { return noc_addr; }
};

} // namespace tw

template <AllocatorBankType Type>
struct noc_traits_t<AllocatorBank<Type>> : tw::RemoteTraits<tw::InBank> {};
template <>
struct noc_traits_t<PrecomposedUnicastEndpoint> : tw::RemoteTraits<tw::AtAddress> {};

/// As the local end of a transfer it needs no coordinates.
template <>
struct noc_traits_t<UnicastEndpoint> {
  struct src_args_type {
    uint32_t noc_x = 0;
    uint32_t noc_y = 0;
    uint32_t addr = 0;
  };
  using dst_args_type = src_args_type;

  template <Noc::AddressType>
  ALWI static uint64_t src_addr(UnicastEndpoint, const Noc&, const src_args_type& at) {
    return get_noc_addr(at.noc_x, at.noc_y, at.addr);
  }
  template <Noc::AddressType Type>
  ALWI static uint64_t dst_addr(UnicastEndpoint core, const Noc& noc, const dst_args_type& at) {
    return src_addr<Type>(core, noc, at);
  }
};

template <>
struct noc_traits_t<MulticastEndpoint> {
  struct dst_args_mcast_type {
    uint32_t noc_x_start = 0;
    uint32_t noc_y_start = 0;
    uint32_t noc_x_end = 0;
    uint32_t noc_y_end = 0;
    uint32_t addr = 0;
  };

  template <Noc::AddressType>
  ALWI static uint64_t dst_addr_mcast(MulticastEndpoint, const Noc&,
                                      const dst_args_mcast_type& to) {
    return get_noc_multicast_addr(to.noc_x_start, to.noc_y_start, to.noc_x_end, to.noc_y_end,
                                  to.addr);
  }
};

namespace experimental {
using ::AllocatorBank, ::AllocatorBankType, ::MulticastEndpoint, ::UnicastEndpoint;
using enum AllocatorBankType;
} // namespace experimental
