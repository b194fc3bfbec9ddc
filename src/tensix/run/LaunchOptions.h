// What the caller of a launch can choose, and how the launch talks back.
#pragma once

#include "support/Checks.h"
#include "support/Poll.h"
#include "tensix/data/Arithmetic.h"
#include "tensix/run/Snapshot.h"

#include <functional>
#include <memory>

namespace tw::tensix {

struct PrecisionRequest;

/// A processor that has reached a breakpoint, before the first call of that line.
struct Stop {
  SourceLocation line;
  std::string kernel;
  Coord node;
  std::optional<uint32_t> chip; ///< In a mesh.
  Cycles cycle = 0;
  /// With `LaunchOptions::keepsVariables`: those integers of the C++ whose values are known.
  std::vector<std::pair<std::string, int64_t>> variables;
};

struct LaunchOptions {
  /// Host threads for tile arithmetic, the caller's included. 0 chooses for the machine.
  uint32_t threads = 0;
  Numerics numerics = Numerics::Chip;
  bool checkValues = false; ///< Trace NaNs, infinities and unwritten pages in the outputs.
  bool keepEvents = false;  ///< The report holds every event, and not only totals.
  uint64_t spinLimit = 4'000'000'000; ///< Cycles that a kernel may run without any effect.
  std::string printCores; ///< The nodes that print, as TT_METAL_DPRINT_CORES names them.
  Severities severities;
  bool takesSnapshot = false;
  /// Lines that call the kernel API: Python's for a generated kernel. Columns are ignored.
  std::vector<SourceLocation> breakpoints;
  bool keepsVariables = false; ///< Builds the kernels for debugging; their cycles stay the same.
  /// If set, the launch is then repeated to measure its rounding; see precision/Study.h.
  std::shared_ptr<const PrecisionRequest> precision;

  Poll poll;
  /// Takes whole lines of what kernels print. Not to be called on a kernel's stack.
  std::function<void(std::string_view)> print;
  /// Called after the launch, also one that has failed.
  std::function<void(const Diagnostic&)> warn;
  /// Called after a launch that has ended well and `takesSnapshot`, with the device unlocked.
  std::function<void(Snapshot)> deliver;
  /// Called at each breakpoint, with all memory up to date. The launch goes on when it returns.
  std::function<void(const Stop&)> stopped;
};

} // namespace tw::tensix
