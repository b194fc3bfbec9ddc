// What the host has chosen for the fabric.
#pragma once

#include "tilewright/host.h"
#include "tilewright/packet.h"

#ifndef PACKET_HEADER_TYPE
#warning "Metalium has a fabric_config.h that builds only after a header such as tt_fabric_api.h"
#endif

namespace tt::tt_fabric {

/// Of the payload.
ALWI uint32_t get_fabric_max_packet_size() {
  return tw::host::fabricProperty(uint32_t(tw::abi::FabricProperty::PacketBytes));
}

} // namespace tt::tt_fabric
