// The headers of packets between chips. They have Metalium's sizes, and their commands lie where
// Metalium's do. Their routes are in the simulator's own form; see tilewright/packet.h.
#pragma once

#include "tilewright/fabric/fields.h"
#include "tt_metal/fabric/hw/inc/fabric_routing_mode.h"

#ifndef FABRIC_1D_PKT_HDR_EXTENSION_WORDS
#define FABRIC_1D_PKT_HDR_EXTENSION_WORDS 1
#endif
#ifndef FABRIC_2D_PKT_HDR_ROUTE_BUFFER_SIZE
#define FABRIC_2D_PKT_HDR_ROUTE_BUFFER_SIZE 36
#endif

namespace tt::tt_fabric {

template <typename Header>
struct PacketHeaderBase {
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TW_METHOD(ending, method, Command, Mask, type, PAYLOAD)                                    \
  ALWI volatile Header* method(const Command& command PAYLOAD(, size_t size)) volatile {           \
    noc_send_type = type;                                                                          \
    payload_size_bytes = 0;                                                                        \
    tw::fabric::update<common::experimental::Mask::All>(this, command, 0 PAYLOAD(+size));          \
    return self();                                                                                 \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  TW_FABRIC_COMMANDS(TW_METHOD)
#undef TW_METHOD

  // These count hops, and so do nothing in two dimensions.
  ALWI volatile Header* to_chip_unicast(uint8_t hops) volatile {
    return to_chip_multicast({hops, 1});
  }
  ALWI volatile Header* to_chip_multicast(const MulticastRoutingCommandHeader& span) volatile {
    self()->reach(span.start_distance_in_hops, span.range_hops);
    return self();
  }
  ALWI volatile Header*
  to_chip_sparse_multicast(const SparseMulticastRoutingCommandHeader<Header>& chips) volatile {
    self()->reach(chips.hop_mask);
    return self();
  }

  ALWI size_t get_payload_size_excluding_header() const volatile { return payload_size_bytes; }
  ALWI size_t get_payload_size_including_header() const volatile {
    return payload_size_bytes + sizeof(Header);
  }
  ALWI NocSendType get_noc_send_type() const volatile { return noc_send_type; }
  ALWI const volatile NocCommandFields& get_command_fields() const volatile {
    return command_fields;
  }
  ALWI void set_payload_size_bytes(uint16_t size) volatile { payload_size_bytes = size; }
  ALWI void set_fused_unicast_write_atomic_inc_write_noc_address(uint64_t address) volatile {
    command_fields.unicast_seminc_fused.noc_address = address;
  }
  ALWI void set_fused_unicast_write_atomic_inc_value(uint32_t value) volatile {
    command_fields.unicast_seminc_fused.val = value;
  }

  NocCommandFields command_fields;
  uint16_t payload_size_bytes;
  NocSendType noc_send_type;
  uint8_t src_ch_id;
  struct {
    uint32_t value;
  } routing_fields;

private:
  friend Header;
  PacketHeaderBase() = default;

  ALWI volatile Header* self() volatile { return static_cast<volatile Header*>(this); }
};

/// For lines and rings. It counts up to 16 hops, and 16 more for each word of extension.
struct LowLatencyPacketHeader : PacketHeaderBase<LowLatencyPacketHeader> {
  ALWI void reach(uint32_t first, uint32_t count) volatile {
    constexpr uint32_t kMostHops = 16 * (1 + FABRIC_1D_PKT_HDR_EXTENSION_WORDS);
    using Bits = std::conditional_t<(kMostHops > 32), uint64_t, uint32_t>;
    if (first == 0 || count == 0)
      return reach(0);
    tw::check(first + count - 1 <= kMostHops);
    reach(~Bits{0} >> (8 * sizeof(Bits) - count) << (first - 1));
  }
#if FABRIC_1D_PKT_HDR_EXTENSION_WORDS == 0
  ALWI void reach(uint64_t hops) volatile { routing_fields.value = hops; }
#else
  ALWI void reach(uint64_t hops) volatile {
    routing_fields.value = hops;
    fartherHops[0] = hops >> 32;
  }

  uint32_t fartherHops[4];
#endif
};

/// For meshes and tori.
struct HybridMeshPacketHeader : PacketHeaderBase<HybridMeshPacketHeader> {
  ALWI void reach(uint32_t, uint32_t) volatile {}
  ALWI void reach(uint64_t) volatile { tw::check(false); }

  uint8_t route_buffer[FABRIC_2D_PKT_HDR_ROUTE_BUFFER_SIZE];
  uint16_t dst_start_chip_id;
  uint16_t dst_start_mesh_id;
  uint16_t mcast_params[tw::abi::kDirections];
};

/// No launch has it, but kernels ask whether theirs does.
struct UDMHybridMeshPacketHeader;

} // namespace tt::tt_fabric

#if defined(ROUTING_MODE) && (ROUTING_MODE & ROUTING_MODE_2D) != 0
#define PACKET_HEADER_TYPE tt::tt_fabric::HybridMeshPacketHeader
#else
#define PACKET_HEADER_TYPE tt::tt_fabric::LowLatencyPacketHeader
#endif
