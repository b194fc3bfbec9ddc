// What is summed while a launch runs. Its size depends on the program, and not on how long it ran.
//
// A track is one processor of one node. A thread is what tracks that run the same code have in
// common, so the figures of its lines and sites are sums over nodes. The structures refer to each
// other by their indices in `Report`.
#pragma once

#include "support/Diagnostic.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace tw::trace {

using Cycles = uint64_t;

inline constexpr uint32_t kNone = UINT32_MAX;

/// What a track is doing. All but the first are stalls.
enum class State : uint8_t { Busy, Room, Data, Read, Write, Network, Signal, Engine };
inline constexpr std::array<std::string_view, 8> kStateNames = {
    "busy", "room", "data", "read", "write", "network", "signal", "engine"};

struct StateCycles {
  std::array<Cycles, kStateNames.size()> byState = {};

  Cycles& operator[](State state) { return byState[static_cast<size_t>(state)]; }
  Cycles operator[](State state) const { return byState[static_cast<size_t>(state)]; }
  StateCycles& operator+=(const StateCycles& other) {
    std::ranges::transform(byState, other.byState, byState.begin(), std::plus());
    return *this;
  }

  Cycles total() const { return std::accumulate(byState.begin(), byState.end(), Cycles{0}); }
  Cycles busy() const { return (*this)[State::Busy]; }
  Cycles stalled() const { return total() - busy(); }
  /// Spent waiting for the track's own transfers.
  Cycles inTransfers() const {
    return (*this)[State::Read] + (*this)[State::Write] + (*this)[State::Network];
  }
  /// All but the waits for other tracks.
  Cycles work() const { return busy() + inTransfers(); }
};

/// Of something that happens many times.
struct Durations {
  uint64_t count = 0;
  Cycles total = 0;
  Cycles least = UINT64_MAX;
  Cycles most = 0;

  void add(Cycles cycles) { *this += {1, cycles, cycles, cycles}; }
  Durations& operator+=(const Durations& other) {
    count += other.count;
    total += other.total;
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    return *this;
  }
};

struct Place {
  uint32_t x = 0;
  uint32_t y = 0;

  auto operator<=>(const Place&) const = default;
};

struct Node {
  Place logical;
  Place router;
  uint32_t number = 0; ///< As a kernel counts the nodes of its grid.
};

struct Kernel {
  std::string name;
  std::string path; ///< What locations call `source`.
  std::string source;
  bool generated = false;
};

struct Thread {
  std::string processor; ///< The hardware's name for it.
  std::string role;
  uint32_t kernel = 0;
  bool movesData = false;
  std::string advice; ///< What to try when it is the bottleneck.
};

struct Track {
  uint32_t node = 0;
  uint32_t thread = 0;
  Cycles begin = 0;
  Cycles end = 0;
  StateCycles cycles;
  std::map<uint32_t, Durations> zones;
};

/// A line that the user wrote, on one thread.
struct Line {
  uint32_t thread = 0;
  SourceLocation location;
  /// A run lasts until the track goes on to another line, or has waited for its transfers.
  Durations runs;
  StateCycles cycles;
};

/// A place in the code that ran, which may have been generated from its line.
struct Site {
  uint32_t line = 0;
  uint32_t codeLine = 0; ///< In the kernel's source; 0 if unknown.
  StateCycles cycles;
};

/// A named region of a thread's code.
struct Zone {
  uint32_t thread = 0;
  std::string name;
  SourceLocation location;
};

/// A ring of pages between a producer and a consumer, on one or more nodes.
struct Buffer {
  uint32_t index = 0; ///< What kernels call it.
  std::string name;
  SourceLocation location;
  uint32_t pages = 0;
  uint32_t pagesPerBlock = 1;
  uint32_t pageBytes = 0;
  uint32_t nodes = 0;
  double meanPages = 0; ///< Pushed and not popped, over the launch and the nodes.
};

/// `Read` fills a buffer from elsewhere, and `Write` sends from it.
enum class Action : uint8_t { Reserve, Push, Wait, Pop, Read, Write, ReadBarrier, WriteBarrier };

/// One thing that a line does to a buffer.
struct Use {
  uint32_t line = 0;
  uint32_t buffer = 0;
  Action action = Action::Reserve;
  uint64_t calls = 0;
  Cycles cycles = 0; ///< Of the four actions that hand pages over, as is `stalled`.
  Cycles stalled = 0;
};

enum class Route : uint8_t { DramRead, DramWrite, L1Read, L1Write, Multicast, Fabric, Signal };
inline constexpr std::array<std::string_view, 7> kRouteNames = {
    "dram_read", "dram_write", "l1_read", "l1_write", "multicast", "fabric", "signal"};

inline bool reads(Route route) { return route == Route::DramRead || route == Route::L1Read; }

struct Flow {
  uint64_t transfers = 0;
  uint64_t bytes = 0;
};

struct Traffic {
  std::array<Flow, kRouteNames.size()> byRoute;
  /// The rest leave signals out.
  std::array<uint64_t, 2> readsByNetwork = {};
  std::array<uint64_t, 2> writesByNetwork = {};
  std::map<uint32_t, uint64_t> transfersBySize;
  uint64_t readBarriers = 0;
  uint64_t writeBarriers = 0;

  Flow& operator[](Route route) { return byRoute[static_cast<size_t>(route)]; }
  const Flow& operator[](Route route) const { return byRoute[static_cast<size_t>(route)]; }
  /// All but the signals.
  Flow payload() const {
    Flow sum;
    for (size_t route = 0; route < static_cast<size_t>(Route::Signal); ++route) {
      sum.transfers += byRoute[route].transfers;
      sum.bytes += byRoute[route].bytes;
    }
    return sum;
  }
};

struct Link {
  uint32_t network = 0;
  Place from;
  Place to;
  Cycles busy = 0;
};

/// An Ethernet link that leaves the chip.
struct EthernetLink {
  /// The time for which one packet holds the link.
  struct Span {
    Cycles begin = 0;
    Cycles end = 0;
    uint32_t bytes = 0;
    uint32_t source = 0; ///< The chip that has sent it.
  };

  std::string direction;
  uint32_t number = 0; ///< Among the links in that direction.
  uint32_t to = 0;
  uint64_t packets = 0;
  uint64_t bytes = 0; ///< Of payload.
  Cycles busy = 0;
  std::vector<Span> spans; ///< Only in a report that has timelines.
};

struct Bank {
  std::vector<Place> routers;
  double bytesPerCycle = 1;
  uint64_t bytes = 0;
};

/// The chip, as a grid of routers.
struct Floorplan {
  Place size;
  std::vector<Place> workers;
};

} // namespace tw::trace
