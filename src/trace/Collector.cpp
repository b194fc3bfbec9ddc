#include "trace/Collector.h"

namespace tw::trace {

uint32_t Collector::addThread(Thread thread, size_t sites) {
  report.threads.push_back(std::move(thread));
  threads.emplace_back().sites.resize(sites);
  occupancies.resize(report.buffers.size());
  return threads.size() - 1;
}

Cursor& Collector::addTrack(uint32_t node, uint32_t thread, Cycles begin) {
  report.tracks.push_back({.node = node, .thread = thread, .begin = begin});
  return cursors.emplace_back(
      Cursor{.sites = threads[thread].sites.data(),
             .mark = begin,
             .runBegin = begin,
             .track = static_cast<uint32_t>(cursors.size()),
             .thread = thread,
             .timeline = report.hasTimelines ? &timelines.emplace_back() : nullptr});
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

void Collector::extend(const Cursor& cursor, const Span& span) {
  std::vector<Span>& spans = cursor.timeline->spans;
  if (!spans.empty() && spans.back().line == span.line && spans.back().state == span.state &&
      spans.back().subject == span.subject)
    spans.back().end = span.end;
  else
    spans.push_back(span);
}

void Collector::stalled(Cursor& cursor, SiteTally& site, Cycles from, Cycles until, State state,
                        uint16_t subject) {
  returned(cursor, site, from);
  if (site.line != cursor.line) {
    endRun(cursor);
    cursor.line = site.line;
  }
  const Cycles cycles = until - from;
  site.cycles += cycles;
  site.stalls[state] += cycles;
  report.tracks[cursor.track].cycles[state] += cycles;
  if (state == State::Room || state == State::Data)
    cursor.stalled += cycles;
  cursor.mark = until;
  if (cursor.timeline)
    extend(cursor, {until, site.line, state, subject});
}

Use& Collector::useAt(SiteTally& site, Action action, uint32_t buffer) {
  const auto matches = [&](uint32_t use) {
    return report.uses[use].action == action && report.uses[use].buffer == buffer;
  };
  if (site.use == kNone || !matches(site.use)) [[unlikely]] {
    std::vector<uint32_t>& known = usesByLine[site.line];
    if (const auto found = std::ranges::find_if(known, matches); found != known.end()) {
      site.use = *found;
    } else {
      site.use = known.emplace_back(report.uses.size());
      report.uses.push_back({site.line, buffer, action});
    }
  }
  return report.uses[site.use];
}

void Collector::stepped(Cursor& cursor, SiteTally& site, Action action, uint32_t buffer,
                        uint32_t pages, Cycles begin) {
  Use& use = useAt(site, action, buffer);
  ++use.calls;
  use.cycles += cursor.mark - begin;
  use.stalled += std::exchange(cursor.stalled, 0);
  if (action == Action::Push || action == Action::Pop) {
    const uint64_t change = action == Action::Push ? pages : -uint64_t{pages};
    occupancies[buffer].pages += change;
    occupancies[buffer].pageCycles -= change * cursor.mark;
  }
  if (cursor.timeline)
    cursor.timeline->steps.push_back(
        {begin, cursor.mark, action, static_cast<uint16_t>(buffer), pages});
}

void Collector::issued(Cursor& cursor, SiteTally& site, Action action, uint32_t buffer) {
  ++useAt(site, action, buffer).calls;
  std::vector<uint32_t>& unawaited = cursor.unawaited[action == Action::Write];
  if (std::ranges::count(unawaited, buffer) == 0)
    unawaited.push_back(buffer);
}

void Collector::passedBarrier(Cursor& cursor, SiteTally& site, Action action, Cycles begin) {
  const bool writes = action == Action::WriteBarrier;
  ++(writes ? report.traffic.writeBarriers : report.traffic.readBarriers);
  for (const uint32_t buffer : cursor.unawaited[writes])
    ++useAt(site, action, buffer).calls;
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
  track.cycles[State::Busy] = track.end - track.begin - track.cycles.stalled();
}

void Collector::transferred(const Cursor& cursor, uint32_t network, const Transfer& transfer) {
  Traffic& traffic = report.traffic;
  if (transfer.route != Route::Signal) {
    ++(reads(transfer.route) ? traffic.readsByNetwork : traffic.writesByNetwork)[network];
    ++traffic.transfersBySize[transfer.bytes];
  }
  if (cursor.timeline)
    cursor.timeline->transfers.push_back(transfer);
}

void Collector::finish() {
  for (const ThreadTally& thread : threads) {
    for (const SiteTally& tally : thread.sites) {
      if (tally.cycles == 0)
        continue;
      Site& site = report.sites.emplace_back(Site{tally.line, tally.codeLine, tally.stalls});
      site.cycles[State::Busy] = tally.cycles - tally.stalls.total();
      report.lines[tally.line].cycles += site.cycles;
    }
  }
  for (size_t i = 0; i < occupancies.size(); ++i) {
    const uint64_t pageCycles = occupancies[i].pageCycles + occupancies[i].pages * report.cycles;
    report.buffers[i].meanPages =
        report.share(static_cast<double>(pageCycles)) / std::max(report.buffers[i].nodes, 1U);
  }
  for (Timeline& timeline : timelines) {
    // Each network times its own transfers.
    std::ranges::sort(timeline.transfers, {}, &Transfer::issued);
    report.timelines.push_back(std::move(timeline));
  }
}

} // namespace tw::trace
