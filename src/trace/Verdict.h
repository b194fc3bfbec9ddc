// What limits a launch, in plain words, and what to try.
#pragma once

#include "trace/Report.h"

namespace tw::trace {

/// A resource that works for this much of a launch limits it.
inline constexpr double kSaturated = 0.7;

/// How much of the launch the busiest resource of one kind was at work.
struct Load {
  std::string_view name;
  double share = 0;
};

struct Verdict {
  /// "dram", "network", "compute", "issue", "latency", "signals", "overlap", or "none" for a launch
  /// in which nothing happens. A TPC also has "memory", "jumps", "lookups" and "fences", and a mesh
  /// "ethernet".
  std::string_view limit = "none";
  std::string headline;
  std::string reason;
  std::vector<std::string> advice;
  std::vector<Load> loads;
};

Verdict judge(const Report& report);

} // namespace tw::trace
