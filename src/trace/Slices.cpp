#include "trace/Slices.h"

#include "trace/Derived.h"
#include "trace/MeshViews.h"

namespace tw::trace {
namespace {

class Slicer {
public:
  explicit Slicer(SliceWriter& writer) : writer(writer) {}

  void add(const Launch& launch) {
    report = &slowestOf(launch);
    chip = 0;
    launchCycles = report->cycles;
    slice(rowIn(groupNamed("Launches"), "Launch"), 0, launchCycles, named(report->name));
    if (report->operation)
      addOperation(*report->operation);
    for (const Report* each : launch)
      addChip(*each);
    origin = timeOf(launchCycles);
  }

private:
  void addChip(const Report& launch) {
    report = &launch;
    chip = launch.device ? chipNumbered(*launch.device) : 0;
    lineNames.clear();
    zoneNames.clear();
    stallNames.clear();
    for (const Line& line : launch.lines)
      lineNames.push_back(named(placeText(line.location)));
    for (const Zone& zone : launch.zones)
      zoneNames.push_back(named(titleOf(zone)));

    for (const EthernetLink& link : launch.ethernetLinks)
      addLink(link);
    for (const NodeTracks& node : tracksByNode(launch))
      addNode(node);
  }

  double timeOf(Cycles cycles) const {
    return origin + static_cast<double>(cycles) / report->clockGhz;
  }

  uint32_t named(std::string_view name) {
    const auto [entry, isNew] = names.try_emplace(std::string(name), names.size() + 1);
    if (isNew)
      writer.declareName(entry->second, validUtf8(name));
    return entry->second;
  }

  uint32_t chipNumbered(uint32_t device) {
    const std::string name = fmt::format("Chip {}", device);
    const auto [entry, isNew] = rows.try_emplace({0, name}, rows.size() + 1);
    if (isNew)
      writer.declareChip(entry->second, device, name);
    return entry->second;
  }

  uint32_t groupNamed(const std::string& name) {
    const auto [entry, isNew] = rows.try_emplace({chip, name}, rows.size() + 1);
    if (isNew)
      writer.declareGroup(entry->second, chip, name);
    return entry->second;
  }

  uint32_t rowIn(uint32_t group, const std::string& name, bool counts = false) {
    const auto [entry, isNew] = rows.try_emplace({group, name}, rows.size() + 1);
    if (isNew)
      writer.declareRow(entry->second, group, validUtf8(name), counts);
    return entry->second;
  }

  void open(uint32_t row, Cycles begin, Cycles end, uint32_t name) {
    writer.begin(row, timeOf(begin), timeOf(end), name, {{"cycles", end - begin}});
  }

  void slice(uint32_t row, Cycles begin, Cycles end, uint32_t name) {
    open(row, begin, end, name);
    writer.end(row, timeOf(end));
  }

  void addOperation(const Operation& operation) {
    const uint32_t row = rowIn(groupNamed("Launches"), "Operation");
    writer.begin(row, timeOf(0), timeOf(report->cycles),
                 named(fmt::format("{}: {}({})", operation.name, operation.deviceOperation,
                                   operation.attributes)),
                 {{"cycles", report->cycles},
                  {"ideal_cycles", operation.idealCycles()},
                  {"cache_hit", operation.cacheHit}});
    writer.end(row, timeOf(report->cycles));
  }

  void addLink(const EthernetLink& link) {
    const uint32_t row =
        rowIn(groupNamed("Ethernet"), fmt::format("{}, to chip {}", linkText(link), link.to));
    for (const EthernetLink::Span& span : link.spans) {
      // A packet that nobody awaits may leave after the launch has ended.
      const double end = timeOf(std::min(span.end, launchCycles));
      writer.begin(row, std::min(timeOf(span.begin), end), end,
                   named(fmt::format("from chip {}", span.source)), {{"bytes", span.bytes}});
      writer.end(row, end);
    }
  }

  void addNode(const NodeTracks& node) {
    const Place place = report->nodes[node.node].logical;
    const uint32_t group = groupNamed(fmt::format("Core ({},{})", place.x, place.y));
    for (uint32_t index = node.first; index < node.end; ++index) {
      const Track& track = report->tracks[index];
      const Timeline& timeline = report->timelines[index];
      const std::string& processor = report->threads[track.thread].processor;
      addSpans(rowIn(group, processor + " lines"), track, timeline);
      if (!timeline.zones.empty() || !timeline.marks.empty())
        addZones(rowIn(group, processor), timeline);
      if (!timeline.transfers.empty())
        addBursts(rowIn(group, processor + " transfers"), timeline);
    }
    const std::vector<std::vector<Level>> levels = levelsOf(*report, node);
    for (size_t buffer = 0; buffer < levels.size(); ++buffer) {
      if (levels[buffer].empty())
        continue;
      const Buffer& about = report->buffers[buffer];
      const uint32_t row = rowIn(group, fmt::format("CB[{}] {}", about.index, about.name), true);
      writer.count(row, timeOf(0), 0);
      for (const Level& level : levels[buffer])
        writer.count(row, timeOf(level.time), level.pages);
    }
  }

  /// The kernel holds its lines, and a line its stalls.
  void addSpans(uint32_t row, const Track& track, const Timeline& timeline) {
    open(row, track.begin, track.end, named(report->kernelOf(track.thread).name));
    Cycles time = track.begin;
    for (auto span = timeline.spans.begin(); span != timeline.spans.end();) {
      const auto next = std::find_if(span, timeline.spans.end(),
                                     [&](const Span& each) { return each.line != span->line; });
      open(row, time, std::prev(next)->end, lineNames[span->line]);
      for (; span != next; time = span++->end) {
        if (span->state == State::Busy)
          continue;
        uint32_t& name = stallNames[{span->state, span->subject}];
        if (name == 0)
          name = named(stallText(*report, span->state, span->subject));
        slice(row, time, span->end, name);
      }
      writer.end(row, timeOf(time));
    }
    writer.end(row, timeOf(track.end));
  }

  void addZones(uint32_t row, const Timeline& timeline) {
    std::vector<Cycles> ends;
    auto mark = timeline.marks.begin();
    const auto markUntil = [&](Cycles time) {
      for (; mark != timeline.marks.end() && mark->time < time; ++mark)
        writer.instant(row, timeOf(mark->time), zoneNames[mark->zone], {"value", mark->value});
    };
    const auto closeTo = [&](size_t depth) {
      for (; ends.size() > depth; ends.pop_back()) {
        markUntil(ends.back());
        writer.end(row, timeOf(ends.back()));
      }
    };
    for (const ZoneRecord& zone : timeline.zones) {
      closeTo(zone.depth);
      markUntil(zone.begin);
      open(row, zone.begin, zone.end, zoneNames[zone.zone]);
      ends.push_back(zone.end);
    }
    closeTo(0);
    markUntil(UINT64_MAX);
  }

  void addBursts(uint32_t row, const Timeline& timeline) {
    const uint32_t name = named("in flight");
    for (const Burst& burst : burstsOf(timeline)) {
      // A write that nobody awaits may arrive after the launch has ended.
      const double end = timeOf(std::min(burst.end, report->cycles));
      writer.begin(row, std::min(timeOf(burst.begin), end), end, name,
                   {{"transfers", burst.transfers},
                    {"bytes_read", burst.bytesRead},
                    {"bytes_written", burst.bytesWritten}});
      writer.end(row, end);
    }
  }

  SliceWriter& writer;
  double origin = 0;
  std::map<std::string, uint32_t> names;
  std::map<std::pair<uint32_t, std::string>, uint32_t> rows;

  // Of the present launch, and its present chip.
  Cycles launchCycles = 0;
  uint32_t chip = 0;
  const Report* report = nullptr;
  std::vector<uint32_t> lineNames;
  std::vector<uint32_t> zoneNames;
  std::map<std::pair<State, uint16_t>, uint32_t> stallNames;
};

} // namespace

void writeSlices(Launches launches, SliceWriter& writer) {
  Slicer slicer(writer);
  for (const Launch& launch : launches)
    slicer.add(launch);
}

} // namespace tw::trace
