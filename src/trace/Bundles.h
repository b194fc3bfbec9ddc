// What a run of a VLIW kernel adds to its report. Its cycles are bundles, its nodes are cores, and
// its zones are the boxes of the index space and the hardware loops within them.
#pragma once

#include "trace/Totals.h"

namespace tw::trace {

inline constexpr std::array<std::string_view, 4> kSlotNames = {"load", "spu", "vpu", "store"};

/// Of some part of the code, over the whole run.
struct Issued {
  uint64_t bundles = 0;
  uint64_t empty = 0; ///< Those that hold only NOPs.
  std::array<uint64_t, kSlotNames.size()> bySlot = {};
};

struct CodeLoop {
  SourceLocation location;
  uint32_t first = 0; ///< The bundles of its body.
  uint32_t last = 0;
  bool isHardware = false;
  uint64_t iterations = 0;
  Issued own; ///< Without the loops inside it.
};

struct CodeLine {
  SourceLocation location;
  /// A bundle counts for one line, and an instruction for the line that it came from.
  Issued issued;
};

struct Bundles {
  Issued all;
  uint64_t boxes = 0;
  std::vector<CodeLoop> loops; ///< Those that ran, the hottest first.
  std::vector<CodeLine> lines; ///< Those that ran, by file and line.
};

} // namespace tw::trace
