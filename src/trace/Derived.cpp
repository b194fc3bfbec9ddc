#include "trace/Derived.h"

namespace tw::trace {

std::vector<NodeTracks> tracksByNode(const Report& report) {
  std::vector<NodeTracks> nodes;
  for (uint32_t track = 0; track < report.tracks.size(); ++track) {
    if (nodes.empty() || nodes.back().node != report.tracks[track].node)
      nodes.push_back({report.tracks[track].node, track});
    nodes.back().end = track + 1;
  }
  return nodes;
}

std::vector<Burst> burstsOf(const Timeline& timeline) {
  std::vector<Burst> bursts;
  for (const Transfer& transfer : timeline.transfers) {
    if (bursts.empty() || bursts.back().end <= transfer.issued)
      bursts.push_back({transfer.issued});
    Burst& burst = bursts.back();
    burst.end = std::max(burst.end, transfer.arrived);
    ++burst.transfers;
    (reads(transfer.route) ? burst.bytesRead : burst.bytesWritten) += transfer.bytes;
  }
  return bursts;
}

std::vector<std::vector<Level>> levelsOf(const Report& report, const NodeTracks& node) {
  std::vector<std::vector<std::pair<Cycles, int64_t>>> changes(report.buffers.size());
  for (uint32_t track = node.first; track < node.end; ++track)
    for (const Step& step : report.timelines[track].steps)
      if (step.action == Action::Push || step.action == Action::Pop)
        changes[step.buffer].emplace_back(step.end, int64_t{step.pages} *
                                                        (step.action == Action::Pop ? -1 : 1));

  std::vector<std::vector<Level>> levels(changes.size());
  for (size_t buffer = 0; buffer < changes.size(); ++buffer) {
    std::ranges::sort(changes[buffer]);
    int64_t pages = 0;
    for (const auto& [time, change] : changes[buffer]) {
      pages += change;
      if (levels[buffer].empty() || levels[buffer].back().time != time)
        levels[buffer].push_back({time});
      levels[buffer].back().pages = pages;
    }
  }
  return levels;
}

} // namespace tw::trace
