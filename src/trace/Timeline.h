// Everything that one track did, in order of time. It is kept only when a timeline is wanted.
#pragma once

#include "trace/Totals.h"

namespace tw::trace {

/// A track's spans follow each other without gaps, from its beginning to its end.
struct Span {
  Cycles end = 0;
  uint32_t line = 0;
  State state = State::Busy;
  /// What is waited for: a buffer for `Room` and `Data`, a thread for `Engine`. Otherwise 0.
  uint16_t subject = 0;
};

struct ZoneRecord {
  Cycles begin = 0;
  Cycles end = 0;
  uint32_t zone = 0;
  uint32_t depth = 0; ///< The number of zones around it.
};

/// A value that the kernel has noted, under the name of a zone.
struct Mark {
  Cycles time = 0;
  uint32_t zone = 0;
  uint64_t value = 0;
};

/// A call that hands pages over, or a barrier.
struct Step {
  Cycles begin = 0;
  Cycles end = 0;
  Action action = Action::Reserve;
  uint16_t buffer = 0;
  uint32_t pages = 0;
};

struct Transfer {
  Cycles issued = 0;
  Cycles arrived = 0;
  uint32_t bytes = 0;
  uint32_t line = 0;
  uint32_t tensor = kNone; ///< At the far end.
  uint32_t buffer = kNone; ///< That a write to other nodes fills.
  /// The corners of the nodes at the far end, for a route within L1.
  std::array<uint8_t, 2> first = {};
  std::array<uint8_t, 2> last = {};
  Route route = Route::DramRead;
  bool reachesSender = false;
};

struct Timeline {
  std::vector<Span> spans;
  std::vector<ZoneRecord> zones; ///< By their beginnings.
  std::vector<Mark> marks;
  std::vector<Step> steps;
  std::vector<Transfer> transfers;
};

} // namespace tw::trace
