// The routes of the fabric's benchmarks, as fabric_flows.py describes them.
#pragma once

#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"
#include "tt_metal/fabric/hw/inc/packet_header_pool.h"
#include "tt_metal/fabric/hw/inc/tt_fabric_api.h"

using Header = volatile PACKET_HEADER_TYPE;

/// Five words. On a line: the first hop that receives, and the number that do. In a mesh: the
/// chip, and a multicast's extents.
inline void readRoute(Header* header, size_t& next) {
  uint16_t words[5];
  for (uint16_t& word : words)
    word = get_arg_val<uint32_t>(next++);
#ifdef FABRIC_2D
  if (words[1] + words[2] + words[3] + words[4] == 0)
    fabric_set_unicast_route(header, words[0], 0);
  else
    fabric_set_mcast_route(header, words[0], 0, words[1], words[2], words[3], words[4]);
#else
  header->to_chip_multicast({uint8_t(words[0]), uint8_t(words[1])});
#endif
}

inline void sendHeader(WorkerToFabricEdmSender& sender, Header* header) {
  sender.send_payload_flush_non_blocking_from_address(uint32_t(header), sizeof(Header));
}
