// Reads, writes and multicasts between L1 and a NoC address, and the barriers that wait for them.
#pragma once

#include "internal/dataflow/dataflow_api_addrgen.h"

enum class InlineWriteDst : uint8_t { DEFAULT, L1, REG };

/// The interface's command buffers. Calls take one, but it changes nothing that is simulated.
inline constexpr uint8_t write_cmd_buf = 0;
inline constexpr uint8_t read_cmd_buf = 1;
inline constexpr uint8_t write_reg_cmd_buf = 2;
inline constexpr uint8_t write_at_cmd_buf = 3;

namespace tw {

inline constexpr uint32_t kAnySize = NOC_MAX_BURST_SIZE + 1;

/// A call that is told that no transfer passes the burst size sends a single packet.
constexpr uint32_t sized(uint32_t most) { return most < kAnySize ? abi::kOnePacket : 0; }
constexpr uint32_t posted(bool is) { return is ? abi::kPosted : 0; }
constexpr uint32_t linked(bool is) { return is ? abi::kLinked : 0; }

/// What a `set_state` call leaves in a command buffer for the `with_state` calls after it.
struct Command {
  uint64_t target;
  uint32_t size;
  uint32_t flags;

  /// The same core or bank, at another offset.
  ALWI uint64_t at(uint32_t offset) const { return target >> 32 << 32 | offset; }
};

// By NoC. Static, so that the optimiser removes them from a kernel that never sets them.
static Command reading[NUM_NOCS];
static Command writing[NUM_NOCS];
static uint32_t readTransaction[NUM_NOCS];

// The simulator refuses a third NoC in the call that follows.
ALWI Command& readState(uint8_t noc) { return reading[noc % NUM_NOCS]; }
ALWI Command& writeState(uint8_t noc) { return writing[noc % NUM_NOCS]; }

ALWI void read(uint64_t source, uint32_t destination, uint32_t size, uint32_t flags) {
  host::nocRead(source, destination, size, flags | readTransaction[flags % NUM_NOCS]);
}

} // namespace tw

template <uint32_t MaxSize = tw::kAnySize, bool Traced = true>
ALWI void noc_async_read(uint64_t source, uint32_t destination, uint32_t size,
                         uint8_t noc = noc_index, uint32_t vc = NOC_UNICAST_WRITE_VC) {
  tw::read(source, destination, size, noc | tw::sized(MaxSize) | tw::abi::onChannel(vc));
}

template <bool Traced = true>
ALWI void noc_async_read_one_packet(uint64_t source, uint32_t destination, uint32_t size,
                                    uint8_t noc = noc_index, uint32_t vc = NOC_UNICAST_WRITE_VC) {
  noc_async_read<NOC_MAX_BURST_SIZE>(source, destination, size, noc, vc);
}

ALWI void noc_async_read_set_state(uint64_t source, uint8_t noc = noc_index) {
  tw::host::nocSetState();
  tw::readState(noc).target = source;
}

template <bool Counted = true, bool Unchecked = false>
ALWI void noc_async_read_with_state(uint32_t source, uint32_t destination, uint32_t size,
                                    uint8_t noc = noc_index) {
  tw::read(tw::readState(noc).at(source), destination, size, noc | tw::abi::kWithState);
}

template <bool OwnChannel = false>
ALWI void noc_async_read_one_packet_set_state(uint64_t source, uint32_t size, uint32_t vc = 0,
                                              uint8_t noc = noc_index) {
  tw::host::nocSetState();
  tw::readState(noc) = {source, size, OwnChannel ? tw::abi::onChannel(vc) : 0};
}

template <bool Counted = true, bool OwnChannel = false>
ALWI void noc_async_read_one_packet_with_state(uint32_t source, uint32_t destination,
                                               uint32_t vc = 0, uint8_t noc = noc_index) {
  const tw::Command& state = tw::readState(noc);
  tw::read(state.at(source), destination, state.size,
           noc | tw::abi::kWithState | tw::abi::kOnePacket |
               (OwnChannel ? tw::abi::onChannel(vc) : state.flags));
}

/// Makes up for reads that were not `Counted`. Here every read counts as it is issued.
ALWI void noc_async_read_inc_num_issued(uint32_t reads, uint8_t noc = noc_index) {}

/// Tags all the reads that follow.
ALWI void noc_async_read_set_trid(uint32_t id = 0, uint8_t noc = noc_index) {
  tw::readTransaction[noc % NUM_NOCS] = tw::abi::withTransaction(id);
}

/// The tag is the one that `noc_async_read_set_trid` has set; `id` only names it.
template <bool Uncounted = false, bool Unchecked = false>
ALWI void noc_async_read_one_packet_with_state_with_trid(uint32_t base, uint32_t offset,
                                                         uint32_t destination, uint32_t id = 0,
                                                         uint8_t noc = noc_index) {
  noc_async_read_one_packet_with_state(base + offset, destination, 0, noc);
}

template <uint32_t MaxSize = tw::kAnySize, bool Traced = true, bool Posted = false>
ALWI void noc_async_write(uint32_t source, uint64_t destination, uint32_t size,
                          uint8_t noc = noc_index, uint32_t vc = NOC_UNICAST_WRITE_VC) {
  tw::host::nocWrite(source, destination, size,
                     noc | tw::sized(MaxSize) | tw::posted(Posted) | tw::abi::onChannel(vc));
}

template <bool Traced = true, bool Posted = false>
ALWI void noc_async_write_one_packet(uint32_t source, uint64_t destination, uint32_t size,
                                     uint8_t noc = noc_index, uint32_t vc = NOC_UNICAST_WRITE_VC) {
  noc_async_write<NOC_MAX_BURST_SIZE, Traced, Posted>(source, destination, size, noc, vc);
}

template <bool Posted = false>
ALWI void noc_async_write_one_packet_set_state(uint64_t destination, uint32_t size,
                                               uint8_t noc = noc_index,
                                               uint8_t vc = NOC_UNICAST_WRITE_VC) {
  tw::host::nocSetState();
  tw::writeState(noc) = {destination, size,
                         tw::abi::kWithState | tw::posted(Posted) | tw::abi::onChannel(vc)};
}

template <bool Posted = false>
ALWI void noc_async_write_one_packet_with_state(uint32_t source, uint32_t destination,
                                                uint8_t noc = noc_index) {
  const tw::Command& state = tw::writeState(noc);
  tw::host::nocWrite(source, state.at(destination), state.size,
                     noc | state.flags | tw::abi::kOnePacket);
}

template <bool Posted = false>
ALWI void noc_async_write_set_state(uint64_t destination, uint8_t noc = noc_index,
                                    uint8_t vc = NOC_UNICAST_WRITE_VC) {
  noc_async_write_one_packet_set_state<Posted>(destination, 0, noc, vc);
}

template <bool Posted = false, bool Counted = true, bool Unchecked = false>
ALWI void noc_async_write_with_state(uint32_t source, uint32_t destination, uint32_t size,
                                     uint8_t noc = noc_index) {
  const tw::Command& state = tw::writeState(noc);
  tw::host::nocWrite(source, state.at(destination), size, noc | state.flags);
}

template <bool Counted = true, bool Posted = false>
ALWI void noc_async_write_one_packet_with_trid(uint32_t source, uint64_t destination, uint32_t size,
                                               uint32_t id, uint8_t buffer = write_cmd_buf,
                                               uint8_t noc = noc_index,
                                               uint8_t vc = NOC_UNICAST_WRITE_VC) {
  tw::host::nocWrite(source, destination, size,
                     noc | tw::abi::kOnePacket | tw::posted(Posted) | tw::abi::onChannel(vc) |
                         tw::abi::withTransaction(id));
}

template <bool Posted = false>
ALWI void noc_async_write_one_packet_with_trid_set_state(uint64_t destination,
                                                         uint8_t buffer = write_cmd_buf,
                                                         uint8_t noc = noc_index,
                                                         uint8_t vc = NOC_UNICAST_WRITE_VC) {
  noc_async_write_set_state<Posted>(destination, noc, vc);
}

template <bool Counted = true, bool Posted = false>
ALWI void noc_async_write_one_packet_with_trid_with_state(uint32_t source, uint32_t destination,
                                                          uint32_t size, uint32_t id,
                                                          uint8_t buffer = write_cmd_buf,
                                                          uint8_t noc = noc_index) {
  const tw::Command& state = tw::writeState(noc);
  tw::host::nocWrite(source, state.at(destination), size,
                     noc | state.flags | tw::abi::kOnePacket | tw::abi::withTransaction(id));
}

template <uint32_t MaxSize = tw::kAnySize>
ALWI void noc_async_write_multicast(uint32_t source, uint64_t destination, uint32_t size,
                                    uint32_t num_dests, bool linked = false,
                                    uint8_t noc = noc_index, uint8_t vc = NOC_MULTICAST_WRITE_VC) {
  tw::host::nocMulticast(source, destination, size, num_dests, false,
                         noc | tw::sized(MaxSize) | tw::linked(linked) | tw::abi::onChannel(vc));
}

template <bool Traced = true>
ALWI void noc_async_write_multicast_one_packet(uint32_t source, uint64_t destination, uint32_t size,
                                               uint32_t num_dests, bool linked = false,
                                               uint8_t noc = noc_index) {
  noc_async_write_multicast<NOC_MAX_BURST_SIZE>(source, destination, size, num_dests, linked, noc);
}

/// `num_dests` counts the sender.
ALWI void noc_async_write_multicast_loopback_src(uint32_t source, uint64_t destination,
                                                 uint32_t size, uint32_t num_dests,
                                                 bool linked = false, uint8_t noc = noc_index) {
  tw::host::nocMulticast(source, destination, size, num_dests, true, noc | tw::linked(linked));
}

/// The word travels in the command itself, so there is no source to keep.
template <InlineWriteDst To = InlineWriteDst::DEFAULT, bool Posted = false, bool Flush = true>
ALWI void noc_inline_dw_write(uint64_t destination, uint32_t value, uint8_t byte_enables = 0xF,
                              uint8_t noc = noc_index, uint8_t vc = NOC_UNICAST_WRITE_VC,
                              uint32_t staging_address = 0) {
  tw::host::nocWriteWord(destination, value, byte_enables,
                         noc | tw::posted(Posted) | tw::abi::onChannel(vc));
}

ALWI void noc_async_read_barrier(uint8_t noc = noc_index) { tw::host::nocReadBarrier(noc); }
ALWI void noc_async_write_barrier(uint8_t noc = noc_index) { tw::host::nocWriteBarrier(noc); }
ALWI void noc_async_atomic_barrier(uint8_t noc = noc_index) { tw::host::nocAtomicBarrier(noc); }
/// The writes have left their source; they may not have arrived.
ALWI void noc_async_writes_flushed(uint8_t noc = noc_index) { tw::host::nocWritesFlushed(noc); }
ALWI void noc_async_posted_writes_flushed(uint8_t noc = noc_index) {
  tw::host::nocWritesFlushed(noc | tw::abi::kPosted);
}

ALWI void noc_async_full_barrier(uint8_t noc = noc_index) {
  noc_async_read_barrier(noc);
  noc_async_write_barrier(noc);
  noc_async_atomic_barrier(noc);
  noc_async_posted_writes_flushed(noc);
}

ALWI void noc_async_read_barrier_with_trid(uint32_t id, uint8_t noc = noc_index) {
  tw::host::nocReadBarrier(noc | tw::abi::withTransaction(id));
}
ALWI void noc_async_write_barrier_with_trid(uint32_t id, uint8_t noc = noc_index) {
  tw::host::nocWriteBarrier(noc | tw::abi::withTransaction(id));
}
ALWI void noc_async_write_flushed_with_trid(uint32_t id, uint8_t noc = noc_index) {
  tw::host::nocWritesFlushed(noc | tw::abi::withTransaction(id));
}

ALWI bool ncrisc_noc_read_with_transaction_id_flushed(uint32_t noc, uint32_t id) {
  return tw::host::nocHasCompleted(false, noc | tw::abi::withTransaction(id));
}
ALWI bool ncrisc_noc_nonposted_write_with_transaction_id_flushed(uint32_t noc, uint32_t id) {
  return tw::host::nocHasCompleted(true, noc | tw::abi::withTransaction(id));
}

/// Clears counts that an earlier program may have left. Here every launch starts from none.
#define NOC_CLEAR_OUTSTANDING_REQ_MASK 0xFFFFU
ALWI void reset_noc_trid_barrier_counter(uint32_t ids = NOC_CLEAR_OUTSTANDING_REQ_MASK,
                                         uint32_t noc = noc_index) {}
