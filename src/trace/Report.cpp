#include "trace/Report.h"

#include "support/Text.h"
#include "trace/Bundles.h"

#include <iomanip>

namespace tw::trace {

StateCycles Report::cyclesOf(uint32_t thread) const {
  StateCycles sum;
  for (const Track& track : tracks)
    if (track.thread == thread)
      sum += track.cycles;
  return sum;
}

Cycles Report::stalledOn(uint32_t buffer, Action action) const {
  Cycles sum = 0;
  for (const Use& use : uses)
    if (use.buffer == buffer && use.action == action)
      sum += use.stalled;
  return sum;
}

const Use* Report::useOf(uint32_t buffer, Action action) const {
  const auto found = std::ranges::find_if(
      uses, [&](const Use& use) { return use.buffer == buffer && use.action == action; });
  return found == uses.end() ? nullptr : &*found;
}

std::string Report::summary() const {
  if (bundles)
    return concat(name, ": ", cycles, " cycles (", std::fixed, std::setprecision(1),
                  seconds() * 1e6, " us), ", counted(bundles->all.bundles, "bundle"), " in ",
                  bundles->boxes, bundles->boxes == 1 ? " box" : " boxes", " on a simulated ",
                  chip);
  return concat(name, ": ", cycles, " cycles (", std::fixed, std::setprecision(1), seconds() * 1e6,
                " us) on ", nodes.empty() ? "the links" : counted(nodes.size(), "node"),
                " of a simulated ", chip);
}

} // namespace tw::trace
