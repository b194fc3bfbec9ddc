#include "trace/Collector.h"

namespace tw::trace {

uint32_t Collector::addThread(Thread thread, size_t sites) {
  report.threads.push_back(std::move(thread));
  threads.emplace_back().sites.resize(sites);
  return threads.size() - 1;
}

Cursor Collector::addTrack(uint32_t node, uint32_t thread, Cycles begin) {
  report.tracks.push_back({.node = node, .thread = thread, .begin = begin});
  return {.sites = threads[thread].sites.data(),
          .mark = begin,
          .runBegin = begin,
          .track = static_cast<uint32_t>(report.tracks.size() - 1),
          .thread = thread,
          .timeline = report.hasTimelines ? &timelines.emplace_back() : nullptr};
}

void Collector::describe(const Cursor& cursor, SiteTally& site, const SourceLocation& location,
                         uint32_t codeLine) {
  const auto [entry, isNew] =
      threadOf(cursor).lines.try_emplace({location.file, location.line}, report.lines.size());
  if (isNew) {
    report.lines.push_back({cursor.thread, {location.file, location.line}});
    usesByLine.emplace_back();
  }
  site.line = entry->second;
  site.codeLine = codeLine;
}

void Collector::extend(const Cursor& cursor, State state, uint16_t subject) {
  const Span span = {cursor.mark, cursor.line, state, subject};
  std::vector<Span>& spans = cursor.timeline->spans;
  if (!spans.empty() && spans.back().line == span.line && spans.back().state == span.state &&
      spans.back().subject == span.subject)
    spans.back().end = span.end;
  else
    spans.push_back(span);
}

void Collector::addStep(const Cursor& cursor, Cycles begin, Action action, uint16_t buffer,
                        uint32_t pages) {
  cursor.timeline->steps.push_back({begin, cursor.mark, action, buffer, pages});
}

UseTally& Collector::findUse(uint32_t line, Action action, uint32_t buffer) {
  for (UseTally* known : usesByLine[line])
    if (known->use.action == action && known->use.buffer == buffer)
      return *known;
  return *usesByLine[line].emplace_back(&uses.emplace_back(UseTally{{line, buffer, action}}));
}

void Collector::passedBarrier(Cursor& cursor, SiteTally& site, Action action, Cycles begin) {
  const bool writes = action == Action::WriteBarrier;
  ++(writes ? report.traffic.writeBarriers : report.traffic.readBarriers);
  for (const uint32_t buffer : cursor.unawaited[writes])
    ++useAt(site, action, buffer).use.calls;
  cursor.unawaited[writes].clear();
  endRun(cursor);
  if (cursor.timeline)
    cursor.timeline->steps.push_back({begin, cursor.mark, action});
}

uint32_t Collector::zoneNamed(const Cursor& cursor, const SiteTally& site, std::string_view name) {
  auto& known = threadOf(cursor).zones;
  if (const auto found = known.find(name); found != known.end())
    return found->second;
  const Line& line = report.lines[site.line];
  report.zones.push_back({line.thread, std::string(name), line.location});
  return known[std::string(name)] = report.zones.size() - 1;
}

void Collector::enterZone(Cursor& cursor, uint32_t zone) {
  const ZoneRecord record = {cursor.mark, cursor.mark, zone,
                             static_cast<uint32_t>(cursor.openZones.size())};
  cursor.openZones.emplace_back(record, cursor.timeline ? cursor.timeline->zones.size() : 0);
  if (cursor.timeline)
    cursor.timeline->zones.push_back(record);
}

void Collector::leaveZone(Cursor& cursor) {
  if (cursor.openZones.empty())
    return;
  const auto [record, place] = cursor.openZones.back();
  cursor.openZones.pop_back();
  report.tracks[cursor.track].zones[record.zone].add(cursor.mark - record.begin);
  if (cursor.timeline)
    cursor.timeline->zones[place].end = cursor.mark;
}

void Collector::mark(const Cursor& cursor, uint32_t zone, uint64_t value) {
  if (cursor.timeline)
    cursor.timeline->marks.push_back({cursor.mark, zone, value});
}

void Collector::ended(Cursor& cursor) {
  endRun(cursor);
  while (!cursor.openZones.empty())
    leaveZone(cursor);
  Track& track = report.tracks[cursor.track];
  track.end = cursor.mark;
  track.cycles = cursor.stalls;
  track.cycles[State::Busy] = track.end - track.begin - track.cycles.stalled();
}

void Collector::finish() {
  for (const ThreadTally& thread : threads) {
    for (const SiteTally& tally : thread.sites) {
      if (tally.cycles == 0)
        continue;
      Site& site = report.sites.emplace_back(Site{tally.line, tally.codeLine, tally.stalls});
      site.cycles[State::Busy] = tally.cycles - tally.stalls.total();
      report.lines[tally.line].cycles += site.cycles;
      report.lines[tally.line].runs += tally.runs;
      report.lines[tally.line].runs.total += tally.cycles;
    }
  }
  std::vector<uint64_t> pageCycles(report.buffers.size());
  for (const UseTally& tally : uses) {
    report.uses.push_back(tally.use);
    pageCycles[tally.use.buffer] += tally.pageCycles + tally.pages * report.cycles;
  }
  for (size_t i = 0; i < pageCycles.size(); ++i)
    report.buffers[i].meanPages =
        report.share(static_cast<double>(pageCycles[i])) / std::max(report.buffers[i].nodes, 1U);
  for (Timeline& timeline : timelines) {
    // Each network times its own transfers.
    std::ranges::sort(timeline.transfers, {}, &Transfer::issued);
    report.timelines.push_back(std::move(timeline));
  }
}

} // namespace tw::trace
