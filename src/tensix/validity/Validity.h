// Finds data that means nothing on its way into a result: what nothing has written, a tensor's
// padding, and the empty part of a reduction's tile.
//
// The thread that owns time carries `Marks` beside each tile as it queues the commands that move
// and compute it. Without a race that is the order in which they take effect, so no data is needed,
// except to tell whether a margin holds anything but zeros; see Probe.h.
#pragma once

#include "tensix/validity/TileMarks.h"

namespace tw::tensix {

struct Validity {
  explicit Validity(Machine& machine)
      : findings(machine), pages(machine, findings, sets), tiles(machine, findings, sets, pages) {}

  void start() {
    pages.start();
    tiles.start();
  }

  /// After a launch that has ended well. Throws `Error` if a finding is one.
  void finish() {
    pages.finish();
    findings.report();
  }

  ElementSets sets;
  Findings findings;
  PageMarks pages;
  TileMarks tiles;
};

} // namespace tw::tensix
