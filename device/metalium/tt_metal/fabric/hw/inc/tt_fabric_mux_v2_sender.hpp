// The mux, by which several kernels share a link. Tilewright lacks it. ttnn's shared headers name
// it whether or not a kernel uses it, so its names exist, and their use is an error.
#pragma once

#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"

#define TW_NO_MUX(name)                                                                            \
  static_assert(false, "Tilewright does not implement the fabric's mux: " name)

namespace tt::tt_fabric {

template <uint8_t Slots = 0>
struct WorkerToFabricMuxSender {
  TW_NO_MUX("WorkerToFabricMuxSender");
};

template <bool StagesEagerly = false, uint8_t Slots = 0>
struct FabricMuxV2Sender {
  TW_NO_MUX("FabricMuxV2Sender");
};

#define TW_MUX_CALL(name)                                                                          \
  template <auto... Settings, typename... Arguments>                                               \
  auto name(Arguments&&...) {                                                                      \
    TW_NO_MUX(#name);                                                                              \
  }
TW_MUX_CALL(build_connection_to_fabric_endpoint)
TW_MUX_CALL(wait_for_fabric_endpoint_ready)
TW_MUX_CALL(fabric_client_connect)
TW_MUX_CALL(fabric_client_connect_start)
TW_MUX_CALL(fabric_client_connect_finish)
TW_MUX_CALL(fabric_client_disconnect)
TW_MUX_CALL(fabric_async_write)
TW_MUX_CALL(fabric_atomic_inc)
TW_MUX_CALL(fabric_endpoint_terminate)
#undef TW_MUX_CALL
#undef TW_NO_MUX

namespace common::experimental {

template <typename Sender>
inline constexpr bool is_edm_sender_v = std::is_same_v<Sender, WorkerToFabricEdmSender>;
template <typename Sender>
inline constexpr bool is_mux_sender_v = false;
template <typename Sender>
inline constexpr bool is_fabric_mux_v2_sender_v = false;

} // namespace common::experimental
} // namespace tt::tt_fabric
