// A kernel's connection to the router of one Ethernet link. For each packet it waits for a slot,
// writes the payload to it, and then the header, which hands the slot over. Both are NoC writes:
// their bytes must not change until a flush.
#pragma once

#include "hostdev/fabric_edm_packet_header.hpp"

namespace tt::tt_fabric {

enum EDM_IO_BLOCKING_MODE : uint8_t { FLUSH_BLOCKING, BLOCKING, NON_BLOCKING };

struct WorkerToFabricEdmSender {
  /// Takes the link, and the two semaphores that a card's handshake uses.
  template <ProgrammableCoreType Type, bool SemaphoresAreAddresses = false>
  ALWI static WorkerToFabricEdmSender build_from_args(size_t& index) {
    WorkerToFabricEdmSender sender;
    sender.link = get_arg_val<uint32_t>(index++);
    for (uint32_t i = 0; i < 2; ++i)
      if (const auto semaphore = get_arg_val<uint32_t>(index++); !SemaphoresAreAddresses)
        get_semaphore(semaphore);
    return sender;
  }

  template <bool SendsCreditAddress = false, bool Posted = false, uint8_t Noc = noc_index>
  ALWI void open_start() {
    isOpening = true;
  }
  template <bool Posted = false, uint8_t Noc = noc_index>
  ALWI void open_finish() {
    tw::check(std::exchange(isOpening, false));
    noc_async_read_barrier(Noc);
    tw::host::fabricOpen(link);
  }
  template <bool SendsCreditAddress = false, bool Posted = false, uint8_t Noc = noc_index>
  ALWI void open() {
    open_start();
    open_finish<Posted, Noc>();
  }

  template <bool Posted = false, uint8_t Noc = noc_index>
  ALWI void close_start() {
    tw::host::fabricClose(link);
  }
  template <bool Posted = false, uint8_t Noc = noc_index>
  ALWI void close_finish() {
    if constexpr (Posted)
      noc_async_posted_writes_flushed(Noc);
    noc_async_write_barrier(Noc);
  }
  template <bool Posted = false, uint8_t Noc = noc_index>
  ALWI void close() {
    close_start();
    close_finish<Posted, Noc>();
  }

  ALWI uint32_t get_num_free_write_slots() const { return tw::host::fabricFreeSlots(link); }
  template <size_t Slots = 1>
  ALWI bool edm_has_space_for_packet() const {
    return get_num_free_write_slots() >= Slots;
  }
  ALWI void wait_for_empty_write_slot() const { tw::host::fabricAwaitSlots(link, 1); }

  template <bool Posted = false>
  ALWI void send_payload_without_header_non_blocking_from_address(uint32_t source, size_t size,
                                                                  uint8_t noc = noc_index) {
    tw::host::fabricPayload(link, source, size, noc | tw::posted(Posted));
  }

  // These send a header, and whatever lies after it within `size` as its payload.
  template <bool Posted = false>
  ALWI void send_payload_non_blocking_from_address(uint32_t source, size_t size,
                                                   uint8_t noc = noc_index) {
    tw::host::fabricSend(link, source, size, sizeof(PACKET_HEADER_TYPE), noc | tw::posted(Posted));
  }
  /// Despite its name, it does not flush.
  template <bool Posted = false>
  ALWI void send_payload_flush_non_blocking_from_address(uint32_t source, size_t size,
                                                         uint8_t noc = noc_index) {
    send_payload_non_blocking_from_address<Posted>(source, size, noc);
  }
  template <bool Posted = false>
  ALWI void send_payload_flush_blocking_from_address(uint32_t source, size_t size,
                                                     uint8_t noc = noc_index) {
    send_payload_non_blocking_from_address<Posted>(source, size, noc);
    Posted ? noc_async_posted_writes_flushed(noc) : noc_async_writes_flushed(noc);
  }
  template <bool Posted = false>
  ALWI void send_payload_blocking_from_address(uint32_t source, size_t size,
                                               uint8_t noc = noc_index) {
    send_payload_non_blocking_from_address<Posted>(source, size, noc);
    Posted ? noc_async_posted_writes_flushed(noc) : noc_async_write_barrier(noc);
  }
  ALWI void send_payload_blocking(uint32_t cb, uint32_t pages, uint32_t pageBytes) {
    cb_wait_front(cb, pages);
    send_payload_blocking_from_address(get_read_ptr(cb), pages * pageBytes);
    cb_pop_front(cb, pages);
  }

  template <bool Posted = false>
  ALWI void send_current_slot_non_blocking(uint32_t payload, size_t size, uint32_t header,
                                           uint8_t noc = noc_index) {
    send_payload_without_header_non_blocking_from_address<Posted>(payload, size, noc);
    send_payload_non_blocking_from_address<Posted>(header, sizeof(PACKET_HEADER_TYPE), noc);
  }

  // With state, a command takes less time to issue.
  template <bool Posted = false>
  ALWI void setup_stateful_send_cmd_bufs(uint8_t noc = noc_index) const {
    tw::host::nocSetState();
  }
  template <bool Posted = false>
  ALWI void send_current_slot_stateful_non_blocking_from_address(uint32_t source, uint32_t size,
                                                                 uint8_t noc = noc_index) {
    tw::host::fabricSend(link, source, size, sizeof(PACKET_HEADER_TYPE),
                         noc | tw::posted(Posted) | tw::abi::kWithState);
  }
  template <bool Posted = false>
  ALWI void send_current_slot_stateful_non_blocking(uint32_t payload, uint32_t size,
                                                    uint32_t header, uint8_t noc = noc_index) {
    tw::host::fabricPayload(link, payload, size, noc | tw::posted(Posted) | tw::abi::kWithState);
    send_current_slot_stateful_non_blocking_from_address<Posted>(header, sizeof(PACKET_HEADER_TYPE),
                                                                 noc);
  }

private:
  uint32_t link = tw::abi::kConnections;
  bool isOpening = false;
};

} // namespace tt::tt_fabric
