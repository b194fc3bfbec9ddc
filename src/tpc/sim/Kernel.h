// The TPC simulator: a kernel that is decoded once, and run on the host's arrays.
#pragma once

#include "support/Checks.h"
#include "support/Poll.h"
#include "tpc/sim/Arguments.h"
#include "tpc/sim/Interpreter.h"

namespace tw::tpc::sim {

/// Of Goya and of Gaudi.
inline constexpr uint32_t kCores = 8;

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

struct BoxRun {
  Box box;
  uint64_t bundles = 0;
  std::vector<LoopRun> loops; ///< Only if events are kept.
};

struct Run {
  std::vector<BoxRun> boxes;
  std::vector<uint64_t> runsByBundle;
  uint64_t cycles = 0; ///< Until the last core halts.
  uint64_t bytesRead = 0;
  uint64_t bytesWritten = 0;
  bool hasEvents = false;
};

class Kernel {
public:
  /// `arch` is needed if the object names no generation, and must agree if it does.
  Kernel(Object object, const std::string& path, std::optional<Arch> arch);

  /// Prints box by box when all have ended. After a fault it prints what came before, and throws
  /// the fault of the first box that has one. Several threads may call it at once.
  Run run(std::span<const Argument> arguments, const RunOptions& options);
  /// Takes tensors and scalar words as a driver passes them: neither is counted or converted.
  Run run(Bound arguments, const RunOptions& options);

  const Code code;

private:
  Blocks blocks;
};

} // namespace tw::tpc::sim
