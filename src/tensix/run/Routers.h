// A chip's end of the fabric: its kernels' connections to its routers, and the kernels of other
// chips whose packets have come. The calls and the routers in packets/ act on it.
//
// A packet is written to memory by a *visitor*: a processor that never runs, and stands for the
// sender, with its kernel, its line and its vector clock. Checks therefore treat a write from
// another chip as they treat any other, and name its sender.
#pragma once

#include "tensix/fabric/FabricLayout.h"
#include "tensix/run/Core.h"
#include "tensix/run/Packet.h"

#include <functional>
#include <map>

namespace tw::tensix {

/// The way of this chip's kernels into one router. As an event, it gets a slot back.
struct Connection final : Event {
  void fire(Cycles now) override {
    --slotsTaken;
    freedAt = now;
    if (awaited)
      opened.processor->scheduler->wake(*awaited);
  }

  CallSite opened; ///< Without a processor while it is closed.
  CallSite closed;
  Epoch closedIn = 0;
  uint32_t slotsTaken = 0;
  uint32_t slotsSeenFree = 0; ///< What the kernel has asked for, and not yet used.
  Cycles freedAt = 0;
  Task* awaited = nullptr;
  std::shared_ptr<Packet> filling; ///< It has a payload, and no header yet.
};

/// A packet that a NoC port takes to a router.
struct Departure {
  std::shared_ptr<const Packet> packet;
};

struct Visitors {
  /// A visitor's latest packet with data.
  struct Write {
    Epoch number = 0;
    uint32_t site = 0;
  };

  Core core;
  std::array<Write, 2> latestWrites;
};

struct Routers {
  Routers(const FabricLayout& layout, uint32_t chip)
      : layout(layout), topology(layout.topology), chip(chip) {}

  const FabricLayout& layout;
  const Topology& topology;
  const uint32_t chip; ///< Its place in the topology.
  /// Every chip of the launch. Only an observer of a settled launch may look at them.
  std::vector<const Machine*> machines;

  std::array<Connection, abi::kConnections> connections;
  std::map<NodeId, Visitors> visitors;

  /// Hears when a kernel's packet will be in the router of its connection.
  std::function<void(Cycles, std::shared_ptr<const Packet>)> takes;
};

} // namespace tw::tensix
