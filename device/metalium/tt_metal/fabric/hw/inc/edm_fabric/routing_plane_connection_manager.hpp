// A kernel's connections in up to four directions.
#pragma once

#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"

namespace tt::tt_fabric {

class RoutingPlaneConnectionManager final {
public:
  using Sender = WorkerToFabricEdmSender;
  static constexpr size_t MaxConnections = tw::abi::kDirections;

  enum BuildFromArgsMode : uint8_t {
    BUILD_ONLY,
    BUILD_AND_OPEN_CONNECTION,
    BUILD_AND_OPEN_CONNECTION_START_ONLY
  };

  struct ConnectionSlot {
    Sender sender;
    uint8_t tag; ///< Its direction.
#ifdef FABRIC_2D
    uint16_t dst_dev_id;
    uint16_t dst_mesh_id;
#endif
  };

  /// Takes the words of the host's `setup_routing_plane_connection`.
  template <BuildFromArgsMode Mode = BUILD_ONLY, uint8_t Noc = noc_index,
            bool SemaphoresAreAddresses = false>
  ALWI static RoutingPlaneConnectionManager build_from_args(size_t& index, uint32_t count) {
    tw::check(count <= MaxConnections);
    RoutingPlaneConnectionManager manager;
    manager.count = count;
    manager.for_each([&](Sender& sender, uint32_t i, uint32_t) {
      manager.slots[i].tag = get_arg_val<uint32_t>(index++);
      sender = Sender::build_from_args<ProgrammableCoreType::TENSIX, SemaphoresAreAddresses>(index);
    });
#ifdef FABRIC_2D
    manager.my_chip_id = get_arg_val<uint32_t>(index++);
    manager.my_mesh_id = get_arg_val<uint32_t>(index++);
    for (uint32_t i = 0; i < count; ++i) {
      manager.slots[i].dst_dev_id = get_arg_val<uint32_t>(index++);
      manager.slots[i].dst_mesh_id = get_arg_val<uint32_t>(index++);
    }
#endif
    if constexpr (Mode != BUILD_ONLY)
      manager.open_start();
    if constexpr (Mode == BUILD_AND_OPEN_CONNECTION)
      manager.open_finish<Noc>();
    return manager;
  }

  ALWI uint32_t active_count() const { return count; }
  ALWI ConnectionSlot& get(uint32_t i) { return slots[checked(i)]; }
  ALWI const ConnectionSlot& get(uint32_t i) const { return slots[checked(i)]; }
  ALWI uint32_t get_tag(uint32_t i) const { return get(i).tag; }

  /// Passes each sender, its index and its tag.
  template <typename Visit>
  ALWI void for_each(Visit&& visit) {
    for (uint32_t i = 0; i < count; ++i)
      visit(slots[i].sender, i, slots[i].tag);
  }

  template <bool SendsCreditAddress = false, uint8_t Noc = noc_index>
  ALWI void open_start() {
    for_each([](Sender& each, auto...) { each.open_start(); });
  }
  template <uint8_t Noc = noc_index>
  ALWI void open_finish() {
    for_each([](Sender& each, auto...) { each.open_finish<false, Noc>(); });
  }
  template <bool SendsCreditAddress = false, uint8_t Noc = noc_index>
  ALWI void open() {
    open_start();
    open_finish<Noc>();
  }
  template <uint8_t Noc = noc_index>
  ALWI void close_start() {
    for_each([](Sender& each, auto...) { each.close_start(); });
  }
  template <uint8_t Noc = noc_index>
  ALWI void close_finish() {
    for_each([](Sender& each, auto...) { each.close_finish<false, Noc>(); });
  }
  template <uint8_t Noc = noc_index>
  ALWI void close() {
    close_start();
    close_finish<Noc>();
  }

#ifdef FABRIC_2D
  uint16_t my_mesh_id = 0;
  uint16_t my_chip_id = 0;
#endif

private:
  ALWI uint32_t checked(uint32_t i) const {
    tw::check(i < count);
    return i;
  }

  ConnectionSlot slots[MaxConnections] = {};
  uint32_t count = 0;
};

} // namespace tt::tt_fabric
