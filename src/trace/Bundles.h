// What a run of a VLIW kernel adds to its report. Its nodes are cores, and its zones are the boxes
// of the index space and the hardware loops within them. A bundle takes a cycle, and waits add
// more.
#pragma once

#include "trace/Totals.h"

namespace tw::trace {

inline constexpr std::array<std::string_view, 4> kSlotNames = {"load", "spu", "vpu", "store"};

/// Why a core issues no bundle.
enum class Wait : uint8_t {
  LoadPort,
  LoadData,
  StorePort,
  Lookup,
  ScalarLoad,
  Jump,
  Fence,
  Bandwidth
};

struct WaitInfo {
  std::string_view name;
  std::string_view text; ///< Who waits for what.
  State state;
};
inline constexpr std::array<WaitInfo, 8> kWaits{{
    {"load_port", "the vector pipe waits for the load port", State::Read},
    {"load_data", "the vector pipe waits for a load that the scalar pipe sent late", State::Read},
    {"store_port", "the vector pipe waits for the store port", State::Write},
    {"lookup", "the vector pipe waits for a lookup table", State::Read},
    {"scalar_load", "the scalar pipe waits for a miss in its cache", State::Read},
    {"jump", "the scalar pipe waits after a taken jump", State::Engine},
    {"fence", "the scalar pipe waits for the vector pipe at a fence", State::Engine},
    {"bandwidth", "the core waits for the memory that all cores share", State::Network},
}};

/// In cycles.
struct Waits {
  std::array<Cycles, kWaits.size()> byCause = {};

  Cycles& operator[](Wait wait) { return byCause[static_cast<size_t>(wait)]; }
  Cycles operator[](Wait wait) const { return byCause[static_cast<size_t>(wait)]; }
  Waits& operator+=(const Waits& other) {
    std::ranges::transform(byCause, other.byCause, byCause.begin(), std::plus());
    return *this;
  }

  Cycles total() const { return std::accumulate(byCause.begin(), byCause.end(), Cycles{0}); }
  Wait longest() const {
    return static_cast<Wait>(std::ranges::max_element(byCause) - byCause.begin());
  }
};

/// Of some part of the code, over the whole run.
struct Issued {
  uint64_t bundles = 0;
  uint64_t empty = 0; ///< Those that hold only NOPs.
  std::array<uint64_t, kSlotNames.size()> bySlot = {};
  Waits waits;

  Cycles cycles() const { return bundles + waits.total(); }
};

struct CodeLoop {
  SourceLocation location;
  uint32_t first = 0; ///< The bundles of its body.
  uint32_t last = 0;
  bool isHardware = false;
  uint64_t trips = 0;
  uint32_t unroll = 1;     ///< The source's iterations in a trip.
  uint64_t iterations = 0; ///< The source's. A pipelined loop runs some outside its trips.
  Issued own;              ///< Without the loops inside it.

  /// For each iteration that its trips hold.
  double each(uint64_t total) const {
    return trips == 0 ? 0 : static_cast<double>(total) / static_cast<double>(trips * unroll);
  }
};

struct CodeLine {
  SourceLocation location;
  /// A bundle counts for one line. An instruction and its waits count for the line that it came
  /// from.
  Issued issued;
};

struct Bundles {
  Issued all;
  uint64_t boxes = 0;
  std::vector<CodeLoop> loops; ///< Those that ran, the hottest first.
  std::vector<CodeLine> lines; ///< Those that ran, by file and line.
};

} // namespace tw::trace
