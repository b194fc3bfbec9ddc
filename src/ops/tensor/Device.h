// A simulated card as operations see it: with a cache of the programs that they have made for it.
#pragma once

#include "tensix/launch/Simulator.h"

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace tw::ops {

class Trace;

namespace detail {
class AnyProgram;
}

/// A key is the whole description of a call and not a hash of it, so no two calls collide.
struct ProgramCache {
  std::recursive_mutex mutex; ///< Held from the look-up to the end of the launch.
  std::map<std::string, std::shared_ptr<detail::AnyProgram>> programs;
  uint64_t uses = 0;
  bool enabled = true;
  bool missesAllowed = true;
};

class Device : public tensix::Simulator, public std::enable_shared_from_this<Device> {
public:
  using tensix::Simulator::Simulator;

  // ttnn's names, for factories that come from there.
  Grid compute_with_storage_grid_size() const { return chip().workers; }
  uint32_t l1_size_per_core() const { return chip().l1Bytes; }
  /// Throws `Error` if the chip has no such core.
  tensix::Coord worker_core_from_logical_core(const auto& core) const {
    if (core.x >= chip().workers.x || core.y >= chip().workers.y)
      throw Error(ErrorKind::Value,
                  concat(chip().name, " has no core (", +core.x, ", ", +core.y, ')'));
    return chip().translated({static_cast<uint8_t>(core.x), static_cast<uint8_t>(core.y)});
  }

  ProgramCache programCache;
  std::atomic<Trace*> capture = nullptr; ///< It takes the launches, which then do not run.
};

using DevicePtr = std::shared_ptr<Device>;

} // namespace tw::ops
