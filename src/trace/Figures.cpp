#include "trace/Figures.h"

#include <nlohmann/json.hpp>

namespace tw::trace {
namespace {

Json pairOf(Place place) { return {place.x, place.y}; }

void addThread(Json& row, const Report& report, uint32_t thread) {
  row["kernel"] = report.kernelOf(thread).name;
  row["processor"] = report.threads[thread].processor;
}

Json rowOf(const Report& report, const Track& track) {
  Json row = {{"node", pairOf(report.nodes[track.node].logical)}};
  addThread(row, report, track.thread);
  return row;
}

void addPlace(Json& row, const SourceLocation& location) {
  row["file"] = location.file;
  row["line"] = location.line;
}

void addCycles(Json& row, const StateCycles& cycles) {
  row["cycles"] = cycles.total();
  row["busy"] = cycles.busy();
  row["stalled"] = cycles.stalled();
  Json& stalls = row["stalls"];
  for (size_t state = 1; state < kStateNames.size(); ++state)
    stalls[kStateNames[state]] = cycles.byState[state];
}

void addDurations(Json& row, const Durations& durations) {
  row["runs"] = durations.count;
  row["cycles"] = durations.total;
  row["shortest"] = durations.count == 0 ? 0 : durations.least;
  row["longest"] = durations.most;
}

Json bufferRow(const Report& report, uint32_t index) {
  const Buffer& buffer = report.buffers[index];
  const auto calls = [&](Action action) {
    uint64_t sum = 0;
    for (const Use& use : report.uses)
      sum += use.buffer == index && use.action == action ? use.calls : 0;
    return sum;
  };
  return {{"cb", buffer.index},
          {"name", buffer.name},
          {"pages", buffer.pages},
          {"page_bytes", buffer.pageBytes},
          {"nodes", buffer.nodes},
          {"mean_pages", buffer.meanPages},
          {"reserves", calls(Action::Reserve)},
          {"pushes", calls(Action::Push)},
          {"waits", calls(Action::Wait)},
          {"pops", calls(Action::Pop)},
          {"producer_stalled", report.stalledOn(index, Action::Reserve)},
          {"consumer_stalled", report.stalledOn(index, Action::Wait)}};
}

} // namespace

Json verdictFigures(const Verdict& verdict) {
  Json loads = Json::object();
  for (const Load& load : verdict.loads)
    loads[load.name] = load.share;
  return {{"limit", verdict.limit},
          {"headline", verdict.headline},
          {"reason", verdict.reason},
          {"advice", verdict.advice},
          {"loads", loads}};
}

Json figuresOf(const Report& report) {
  Json figures = {{"verdict", verdictFigures(judge(report))}, {"traffic", Json::object()}};
  for (const char* list : {"processors", "lines", "zones", "buffers", "links", "banks"})
    figures[list] = Json::array();

  for (const Track& track : report.tracks) {
    Json row = rowOf(report, track);
    addCycles(row, track.cycles);
    figures["processors"].push_back(std::move(row));
    for (const auto& [index, durations] : track.zones) {
      Json zone = rowOf(report, track);
      zone["name"] = titleOf(report.zones[index]);
      addPlace(zone, report.zones[index].location);
      addDurations(zone, durations);
      figures["zones"].push_back(std::move(zone));
    }
  }
  for (const Line& line : report.lines) {
    Json row;
    addPlace(row, line.location);
    addThread(row, report, line.thread);
    addDurations(row, line.runs);
    addCycles(row, line.cycles);
    figures["lines"].push_back(std::move(row));
  }
  for (uint32_t index = 0; index < report.buffers.size(); ++index)
    figures["buffers"].push_back(bufferRow(report, index));
  for (size_t route = 0; route < kRouteNames.size(); ++route) {
    const Flow& flow = report.traffic.byRoute[route];
    figures["traffic"][kRouteNames[route]] = {{"transfers", flow.transfers}, {"bytes", flow.bytes}};
  }
  for (const Link& link : report.links)
    figures["links"].push_back({{"noc", link.network},
                                {"source", pairOf(link.from)},
                                {"target", pairOf(link.to)},
                                {"load", report.share(link.busy)}});
  for (const Bank& bank : report.banks)
    figures["banks"].push_back({{"bytes", bank.bytes}, {"load", report.load(bank)}});
  return figures;
}

std::string figuresText(const Report& report) { return dump(figuresOf(report)); }

std::string recordsText(const Report& report) {
  Json records = Json::array();
  for (size_t track = 0; track < report.timelines.size(); ++track) {
    const auto add = [&](uint32_t zone, Cycles begin, Cycles end, const Json& value) {
      Json row = rowOf(report, report.tracks[track]);
      row.update({{"name", titleOf(report.zones[zone])},
                  {"begin", begin},
                  {"end", end},
                  {"value", value}});
      records.push_back(std::move(row));
    };
    for (const ZoneRecord& record : report.timelines[track].zones)
      add(record.zone, record.begin, record.end, nullptr);
    for (const Mark& mark : report.timelines[track].marks)
      add(mark.zone, mark.time, mark.time, mark.value);
  }
  return dump(records);
}

} // namespace tw::trace
