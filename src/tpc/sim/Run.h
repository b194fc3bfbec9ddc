// What the caller of a run can choose, and what the run has measured.
#pragma once

#include "support/Checks.h"
#include "support/Poll.h"
#include "tpc/sim/Array.h"
#include "trace/Bundles.h"

namespace tw::tpc::sim {

struct RunOptions {
  Coordinates indexSpace{1, 1, 1, 1, 1};
  /// Into how many parts each dimension is cut; or else into how many boxes, at most, the whole.
  /// With neither, a box for each MiB of the arrays, up to one for each core.
  std::optional<Coordinates> cuts;
  std::optional<uint32_t> boxes;
  /// The caller promises that the index space is never cut. It runs as one box, and no check asks
  /// what another cut would do.
  bool isIndivisible = false;
  uint32_t threads = 0;                ///< 0 for as many as the host has. No result depends on it.
  std::optional<uint64_t> mostBundles; ///< For each box.
  bool keepEvents = false;
  Severities severities;
  Poll poll;
  std::function<void(std::string_view)> print; ///< Called on the caller's thread.
  std::function<void(const Diagnostic&)> warn; ///< Likewise.
};

/// One pass through a hardware loop, in cycles since the box began.
struct LoopRun {
  uint32_t start = 0; ///< The bundle of the LOOP.
  uint32_t depth = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
};

struct BoxRun {
  Box box;
  uint64_t bundles = 0;
  trace::Waits waits;
  uint64_t bytesMoved = 0; ///< In the whole vectors and lines that global memory moves.
  uint32_t core = 0;
  uint64_t begin = 0;         ///< The cycle at which that core starts it.
  std::vector<LoopRun> loops; ///< Only if events are kept.

  uint64_t cycles() const { return bundles + waits.total(); }
};

struct Run {
  std::vector<BoxRun> boxes;
  std::vector<uint64_t> runsByBundle;
  std::vector<trace::Waits> waitsByBundle;  ///< All but those for bandwidth.
  std::vector<uint64_t> iterationsByBundle; ///< Of the pipelined loop whose LOOP is there.
  uint64_t cycles = 0;                      ///< Until the last core halts.
  uint64_t bytesRead = 0;
  uint64_t bytesWritten = 0;
  bool hasEvents = false;
};

} // namespace tw::tpc::sim
