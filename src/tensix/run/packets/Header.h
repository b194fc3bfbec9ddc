// Reads the header that a kernel has written; device/metalium/tilewright/packet.h has its form.
#pragma once

#include "tensix/run/Packet.h"

namespace tw::tensix {

// These throw `Error` for a header that a router could not act on.

Delivery deliveryIn(std::span<const std::byte> header);
Destination destinationIn(std::span<const std::byte> header, const Topology& topology);

} // namespace tw::tensix
