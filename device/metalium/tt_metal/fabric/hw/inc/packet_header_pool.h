// The L1 that a data-movement processor has for the headers of its packets. Headers that are
// allocated together are a *route*: one for each connection of a manager.
#pragma once

#include "hostdev/fabric_edm_packet_header.hpp"

class PacketHeaderPool {
  using Header = volatile PACKET_HEADER_TYPE;
  static constexpr uint32_t kStride = 128; ///< The largest header.
  static constexpr uint32_t kMostRoutes = 12;

public:
  ALWI static void reset() { headers = routes = 0; }

  ALWI static Header* allocate_header(uint8_t count = 1) {
    const uint32_t first = std::exchange(headers, headers + count);
    const uint32_t pool = tw::host::fabricProperty(tw::abi::headerPoolFor(headers));
    tw::check(routes < kMostRoutes);
    header_table[routes] = {reinterpret_cast<Header*>(pool + first * kStride), count};
    return header_table[routes++].first;
  }

  /// Returns the route.
  ALWI static uint8_t allocate_header_n(uint8_t count) {
    allocate_header(count);
    return routes - 1;
  }

  ALWI static uint8_t get_num_headers(uint8_t route) {
    tw::check(route < routes);
    return header_table[route].second;
  }

  template <typename Visit>
  ALWI static void for_each_header(uint8_t route, Visit&& visit) {
    for (uint8_t i = 0, count = get_num_headers(route); i < count; ++i)
      visit(header_table[route].first + i, i);
  }

  static inline std::pair<Header*, uint8_t> header_table[kMostRoutes] = {};

private:
  static inline uint32_t headers = 0;
  static inline uint32_t routes = 0;
};
