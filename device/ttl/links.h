// A kernel's connections to the routers of its chip. For data-movement kernels.
//
// A link serves one kernel at a time. A kernel that has a link to itself connects when it first
// needs it, and stays connected. Kernels that share one connect for each transfer, in the order of
// Lamport's bakery algorithm, which needs only words with one writer each. Every node has a copy of
// those words, so that all waiting is local. Nobody waits for another chip's kernel while it holds
// a link, so sharing cannot cause a deadlock.
//
// The kernel defines what scratch.h needs, and TTL_FIRST_TICKET, a word of scratch memory.
#pragma once

#include "l1.h"
#include "mesh.h"
#include "noc.h"
#include "scratch.h"
#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"
#include "tt_metal/fabric/hw/inc/packet_header_pool.h"
#include "tt_metal/fabric/hw/inc/tt_fabric_api.h"

namespace ttlang {

using Connection = tt::tt_fabric::WorkerToFabricEdmSender;

/// A kernel's statics cannot have a constructor that runs, as a `Connection` has.
union LinkState {
  constexpr LinkState() noexcept : unused() {}

  bool unused;
  Connection connection;
};

static LinkState links[kDirections];
static uint32_t open_links; ///< A bit for each.
static volatile tt_l1_ptr PACKET_HEADER_TYPE* packet_header;

/// A ticket is 0 outside the queue, this while it is being chosen, and then an even number.
inline constexpr uint32_t kChoosing = 1;

TTL_INLINE uint32_t link_argument(uint32_t link, uint32_t index) {
  return mesh_argument(mesh_argument(kFirstLink + link) + index);
}

TTL_INLINE bool is_shared(uint32_t link) { return link_argument(link, kUsers) > 1; }

TTL_INLINE uint32_t ticket_address(uint32_t link, uint32_t rank) {
  return scratch_word(TTL_FIRST_TICKET + link_argument(link, kFirstTicket) + rank);
}

/// Adds to every copy of this kernel's ticket.
TTL_OUT_OF_LINE void change_ticket(uint32_t link, uint32_t change) {
  const uint32_t word = ticket_address(link, link_argument(link, kRank));
  const uint32_t first = mesh_argument(kFirstLink + link) + kLinkArguments;
  const uint32_t end = first + link_argument(link, kUserNodes);
  for (uint32_t index = first; index < end; ++index) {
    const uint32_t node = mesh_argument(index);
    noc_semaphore_inc(node_address(node & 0xFF, node >> 8, word), change);
  }
  noc_async_atomic_barrier();
}

TTL_INLINE void await_turn(uint32_t link) {
  const uint32_t users = link_argument(link, kUsers);
  const uint32_t rank = link_argument(link, kRank);
  auto* tickets = l1(ticket_address(link, 0));
  change_ticket(link, kChoosing);
  invalidate_l1_cache();
  uint32_t highest = 0;
  for (uint32_t user = 0; user < users; ++user) {
    const uint32_t ticket = tickets[user];
    highest = ticket > highest ? ticket : highest;
  }
  const uint32_t own = (highest | 1) + 1;
  change_ticket(link, own - kChoosing);
  for (uint32_t user = 0; user < users; ++user) {
    const uint32_t last_ahead = user < rank ? own : own - 1;
    while (tickets[user] - 1 < last_ahead) { // 0 wraps round.
      invalidate_l1_cache();
    }
  }
}

TTL_OUT_OF_LINE void take_link(uint32_t link) {
  if (open_links >> link & 1) {
    return;
  }
  if (!packet_header) {
    packet_header = PacketHeaderPool::allocate_header();
  }
  std::size_t index = TTL_MESH_ARGUMENT + mesh_argument(kFirstLink + link) + kLinkArguments +
                      link_argument(link, kUserNodes);
  links[link].connection = Connection::build_from_args<ProgrammableCoreType::TENSIX>(index);
  if (is_shared(link)) {
    await_turn(link);
  }
  links[link].connection.open();
  open_links |= 1U << link;
}

TTL_OUT_OF_LINE void close_link(uint32_t link) {
  links[link].connection.close();
  open_links &= ~(1U << link);
  if (is_shared(link)) {
    invalidate_l1_cache();
    change_ticket(link, -*l1(ticket_address(link, link_argument(link, kRank))));
  }
}

/// After a transfer.
TTL_INLINE void yield_link(uint32_t link) {
  if (is_shared(link)) {
    close_link(link);
  }
}

/// Before the kernel ends.
TTL_INLINE void close_links() {
  for (uint32_t link = 0; link < kDirections; ++link) {
    if (open_links >> link & 1) {
      close_link(link);
    }
  }
}

/// Sends `packet_header` and a payload. Both may change as soon as this returns. The NoC fills a
/// router's slot faster than the link empties one, so the link stays busy from packet to packet.
TTL_OUT_OF_LINE void send_packet(uint32_t link, uint32_t source, uint32_t bytes) {
  Connection& connection = links[link].connection;
  connection.wait_for_empty_write_slot();
  if (bytes != 0) {
    connection.send_payload_without_header_non_blocking_from_address(source, bytes);
  }
  connection.send_payload_flush_blocking_from_address(reinterpret_cast<uintptr_t>(packet_header),
                                                      sizeof(PACKET_HEADER_TYPE));
}

} // namespace ttlang
