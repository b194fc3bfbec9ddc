// Changes the formats that the unpacker reads and the packer writes. A form that also takes the old
// buffer does nothing if the two have one format, whatever the engine is really set up for.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

template <auto...>
ALWI void reconfig_data_format_srca(uint32_t a) {
  UNPACK(tw::host::sourceFormats(a, tw::abi::kNoBuffer));
}

template <auto...>
ALWI void reconfig_data_format_srcb(uint32_t b) {
  UNPACK(tw::host::sourceFormats(tw::abi::kNoBuffer, b));
}

template <auto...>
ALWI void reconfig_data_format_srca(uint32_t old, uint32_t a) {
  UNPACK(if (tw::host::formatsDiffer(old, a)) reconfig_data_format_srca(a));
}

template <auto...>
ALWI void reconfig_data_format_srcb(uint32_t old, uint32_t b) {
  UNPACK(if (tw::host::formatsDiffer(old, b)) reconfig_data_format_srcb(b));
}

/// In older generations the first option is a bool, which says nothing about the order.
template <auto Option>
inline constexpr bool kReverses = false;
template <>
inline constexpr bool kReverses<SrcOrder::Reverse> = true;

template <auto Order = SrcOrder::Regular, auto...>
ALWI void reconfig_data_format(uint32_t a, uint32_t b) {
  UNPACK(tw::host::sourceFormats(kReverses<Order> ? b : a, kReverses<Order> ? a : b));
}

template <auto Order = SrcOrder::Regular, auto...>
ALWI void reconfig_data_format(uint32_t oldA, uint32_t a, uint32_t oldB, uint32_t b) {
  constexpr bool reverse = kReverses<Order>;
  reconfig_data_format_srca(reverse ? oldB : oldA, reverse ? b : a);
  reconfig_data_format_srcb(reverse ? oldA : oldB, reverse ? a : b);
}

template <auto...>
ALWI void pack_reconfig_data_format(uint32_t cb) {
  PACK(tw::host::packFormat(cb));
}

template <auto...>
ALWI void pack_reconfig_data_format(uint32_t old, uint32_t cb) {
  PACK(if (tw::host::formatsDiffer(old, cb)) tw::host::packFormat(cb));
}

} // namespace ckernel
