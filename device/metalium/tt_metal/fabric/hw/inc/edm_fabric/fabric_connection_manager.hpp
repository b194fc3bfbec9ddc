// The two connections of a chip on a line: forwards and backwards. Either may be missing.
#pragma once

#include "tt_metal/fabric/hw/inc/edm_fabric/edm_fabric_worker_adapters.hpp"

class FabricConnectionManager final {
  using Sender = tt::tt_fabric::WorkerToFabricEdmSender;

public:
  enum BuildFromArgsMode : uint8_t {
    BUILD_ONLY,
    BUILD_AND_OPEN_CONNECTION,
    BUILD_AND_OPEN_CONNECTION_START_ONLY
  };

  /// For each of the two, takes whether it exists, and then its arguments if it does.
  template <BuildFromArgsMode Mode = BUILD_ONLY>
  ALWI static FabricConnectionManager build_from_args(size_t& index) {
    FabricConnectionManager manager;
    for (End& end : manager.ends) {
      end.exists = get_arg_val<uint32_t>(index++) != 0;
      if (end.exists)
        end.sender = Sender::build_from_args<ProgrammableCoreType::TENSIX>(index);
    }
    if constexpr (Mode != BUILD_ONLY)
      manager.forEach([](Sender& each) { each.open_start(); });
    if constexpr (Mode == BUILD_AND_OPEN_CONNECTION)
      manager.open_finish();
    return manager;
  }

  ALWI bool has_forward_connection() const { return ends[0].exists; }
  ALWI bool has_backward_connection() const { return ends[1].exists; }
  ALWI bool is_logically_connected() const { return ends[0].exists || ends[1].exists; }

  /// One that does not exist faults when it is used.
  ALWI Sender& get_forward_connection() { return ends[0].sender; }
  ALWI Sender& get_backward_connection() { return ends[1].sender; }

  template <bool SendsCreditAddress = false>
  ALWI void open() {
    forEach([](Sender& each) { each.open(); });
  }
  ALWI void open_finish() {
    forEach([](Sender& each) { each.open_finish(); });
  }
  ALWI void close_start() {
    forEach([](Sender& each) { each.close_start(); });
  }
  ALWI void close_finish() {
    forEach([](Sender& each) { each.close_finish(); });
  }
  ALWI void close() {
    close_start();
    close_finish();
  }

private:
  struct End {
    Sender sender;
    bool exists = false;
  };

  ALWI void forEach(auto step) {
    for (End& end : ends)
      if (end.exists)
        step(end.sender);
  }

  End ends[2];
};
