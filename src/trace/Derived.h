// What several views work out from the timelines.
#pragma once

#include "trace/Report.h"

namespace tw::trace {

/// The tracks of one node, which are neighbours in `Report::tracks`.
struct NodeTracks {
  uint32_t node = 0;
  uint32_t first = 0;
  uint32_t end = 0;
};
std::vector<NodeTracks> tracksByNode(const Report& report);

/// A stretch of time in which a track always has a transfer in flight.
struct Burst {
  Cycles begin = 0;
  Cycles end = 0;
  uint64_t transfers = 0;
  uint64_t bytesRead = 0;
  uint64_t bytesWritten = 0;
};
std::vector<Burst> burstsOf(const Timeline& timeline);

/// From this time on, a buffer holds this many pages that have been pushed and not popped.
struct Level {
  Cycles time = 0;
  uint32_t pages = 0;
};
/// By buffer, in order of time.
std::vector<std::vector<Level>> levelsOf(const Report& report, const NodeTracks& node);

} // namespace tw::trace
