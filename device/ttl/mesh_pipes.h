// Pipes between chips. For data-movement kernels.
//
// The protocol is that of pipes.h, in packets: the receiver adds its post to a mailbox on the
// source, and the sender's last packet increments the receiver's semaphore once all data has
// landed. Neither side waits for an acknowledgement.
//
// A post can come before the source's chip has begun the program, so mailboxes lie in a tensor that
// the launch has cleared on all chips. The sender has then heard from the receiver, whose semaphore
// can therefore be in scratch memory.
//
// A pipe is named by the node's number for its end. The kernel defines what links.h needs, and:
//
//   TTL_MESH_DEPTH   the most receives of one pipe that are outstanding at once
//   TTL_FIRST_TURN   the word of scratch memory at which the turns begin
#pragma once

#include "links.h"
#include "posts.h"
#include "tt_metal/fabric/hw/inc/linear/addrgen_api.h"

namespace ttlang {

TTL_INLINE uint32_t end_argument(uint32_t end, uint32_t index) {
  return mesh_argument(kFirstEnd + kEndArguments * end + index);
}

TTL_INLINE uint32_t link_of(uint32_t end) { return end_argument(end, kFarNode) >> 16; }

/// Nodes have the same coordinates on the NoCs of all chips.
TTL_INLINE uint64_t far_address(uint32_t end, uint32_t address) {
  const uint32_t node = end_argument(end, kFarNode);
  return node_address(node & 0xFF, node >> 8 & 0xFF, address);
}

TTL_INLINE uint32_t next_mailbox(uint32_t end) {
  uint32_t turn = 0;
  if constexpr (TTL_MESH_DEPTH > 1) {
    auto* word = l1(scratch_word(TTL_FIRST_TURN + end));
    turn = *word;
    *word = turn + 1 == TTL_MESH_DEPTH ? 0 : turn + 1;
  }
  return end_argument(end, kMailbox) + sizeof(uint32_t) * kSignalWords * turn;
}

/// Takes the link to the far end, and routes the packets that follow there.
TTL_OUT_OF_LINE void mesh_begin(uint32_t end) {
  take_link(link_of(end));
  const uint32_t route = end_argument(end, kRoute);
#ifdef FABRIC_2D
  tt::tt_fabric::fabric_set_unicast_route(packet_header, route & 0xFFFF, route >> 16);
#else
  tt::tt_fabric::fabric_set_unicast_route<false>(packet_header, route);
#endif
}

/// With `flush`, it comes after all earlier writes.
TTL_OUT_OF_LINE void far_increment(uint32_t end, uint32_t address, uint32_t value, bool flush) {
  packet_header->to_noc_unicast_atomic_inc(
      tt::tt_fabric::NocUnicastAtomicIncCommandHeader{far_address(end, address), value, flush});
  send_packet(link_of(end), 0, 0);
}

/// The packet with the `last` bytes of a transfer also signals the receiver.
TTL_OUT_OF_LINE void far_write(uint32_t end, uint32_t source, uint64_t destination, uint32_t bytes,
                               bool last) {
  const uint32_t link = link_of(end);
  const uint32_t most = tt::tt_fabric::get_fabric_max_packet_size();
  while (bytes != 0) {
    const uint32_t part = bytes < most ? bytes : most;
    bytes -= part;
    if (last && bytes == 0) {
      packet_header->to_noc_fused_unicast_write_atomic_inc(
          tt::tt_fabric::NocUnicastAtomicIncFusedCommandHeader{
              destination, far_address(end, offer.arrivals), 1, true},
          part);
    } else {
      packet_header->to_noc_unicast_write(tt::tt_fabric::NocUnicastCommandHeader{destination},
                                          part);
    }
    send_packet(link, source, part);
    source += part;
    destination += part;
  }
}

/// Offers the slice of a target that begins at `page`; or a block, if that is negative.
TTL_OUT_OF_LINE void far_post(uint32_t end, uint32_t address, int32_t page, uint32_t semaphore) {
  const uint32_t mailbox = next_mailbox(end);
  mesh_begin(end);
  far_increment(end, mailbox, post_word(address, semaphore), false);
  if (page >= 0) {
    far_increment(end, mailbox + sizeof(uint32_t), page + 1, false);
  }
  yield_link(link_of(end));
}

TTL_INLINE void mesh_post(uint32_t end, uint32_t address, uint32_t semaphore) {
  noc_semaphore_set(l1(arrivals_address(semaphore)), 0);
  far_post(end, address, -1, semaphore);
}

TTL_INLINE void mesh_post_slice(uint32_t end, uint32_t target, uint32_t page, uint32_t semaphore) {
  noc_semaphore_set(l1(arrivals_address(semaphore)), 0);
  far_post(end, target << kPostTargetShift, page, semaphore);
}

/// The end's own semaphore, of those from `first` on, counts the arrivals of all such posts.
TTL_INLINE void mesh_post_ahead(uint32_t end, uint32_t target, uint32_t page, uint32_t first) {
  far_post(end, target << kPostTargetShift, page, first + end);
}

// A send is `mesh_take`, and then either `mesh_give`, or `mesh_write_page` for each page and
// `mesh_signal`.

/// Returns the target of the next post, or 0 if that offers a block.
TTL_OUT_OF_LINE int32_t mesh_take(uint32_t end) {
  const bool shared = is_shared(link_of(end));
  if (!shared) {
    mesh_begin(end); // While the post is on its way.
  }
  const int32_t target = take_post(next_mailbox(end));
  if (shared) {
    mesh_begin(end);
  }
  return target;
}

TTL_INLINE void mesh_give(uint32_t end, uint32_t source, uint32_t bytes) {
  far_write(end, source, far_address(end, offer.address), bytes, true);
  yield_link(link_of(end));
}

TTL_INLINE void mesh_send(uint32_t end, uint32_t source, uint32_t bytes) {
  mesh_take(end);
  mesh_give(end, source, bytes);
}

/// A page is held back, to share its packet with the next one or with the signal.
struct HeldPage {
  uint64_t destination;
  uint32_t source;
  uint32_t bytes; ///< 0 if there is none.
};

static HeldPage held_page;

TTL_OUT_OF_LINE void far_write_page(uint32_t end, uint32_t source, uint64_t destination,
                                    uint32_t bytes) {
  if (held_page.bytes != 0 && held_page.source + bytes == source &&
      2 * bytes <= tt::tt_fabric::get_fabric_max_packet_size()) {
    packet_header->to_noc_unicast_scatter_write(
        tt::tt_fabric::NocUnicastScatterCommandHeader({held_page.destination, destination},
                                                      {static_cast<uint16_t>(bytes)}),
        2 * bytes);
    send_packet(link_of(end), held_page.source, 2 * bytes);
    held_page.bytes = 0;
    return;
  }
  far_write(end, held_page.source, held_page.destination, held_page.bytes, false);
  held_page = {destination, source, bytes};
}

/// A tensor lies at one address on all chips, so this chip's accessor serves for the far one.
template <typename Tensor>
TTL_INLINE void mesh_write_page(uint32_t end, const Tensor& tensor, uint32_t page, uint32_t source,
                                uint32_t bytes) {
  far_write_page(end, source, tt::tt_fabric::linear::addrgen_detail::get_noc_address(tensor, page),
                 bytes);
}

TTL_INLINE void mesh_signal(uint32_t end) {
  if (held_page.bytes != 0) {
    far_write(end, held_page.source, held_page.destination, held_page.bytes, true);
    held_page.bytes = 0;
  } else {
    far_increment(end, offer.arrivals, 1, true);
  }
  yield_link(link_of(end));
}

} // namespace ttlang
