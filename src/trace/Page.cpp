// One HTML file: the template, style and scripts of page/, and a block of JSON for each chip of
// each launch, which the page parses when that is chosen. Events are flat lists of small numbers,
// with each time counted from the one before, so that a million take a few megabytes.

#include "support/Resources.h"
#include "trace/BundleViews.h"
#include "trace/Derived.h"
#include "trace/Figures.h"
#include "trace/MeshViews.h"

#include <nlohmann/json.hpp>

#include <fstream>

namespace tw::trace {
namespace {

constexpr int kDataVersion = 1;
constexpr const char* kScripts[] = {"common.js",   "summary.js", "map.js",    "mesh.js", "rows.js",
                                    "timeline.js", "source.js",  "tables.js", "main.js"};

std::string resource(const char* name) {
  const std::filesystem::path path = resourceRoot() / "page" / name;
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw Error(ErrorKind::Runtime,
                fmt::format("cannot read '{}', which is part of Tilewright", path.string()));
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Only '<' can end a script element, or change how it is parsed.
void writeData(Chunks& out, std::string_view id, const Json& data) {
  out.print(R"(<script type="application/json" id="{}">)", id);
  for (const char byte : dump(data)) {
    if (byte == '<')
      out.text() += "\\u003c";
    else
      out.text() += byte;
  }
  out.text() += "</script>\n";
}

template <typename... Numbers>
void append(Json& list, Numbers... numbers) {
  (list.push_back(numbers), ...);
}

Json trackData(const Track& track, const Timeline& timeline) {
  Json spans = Json::array();
  Cycles time = track.begin;
  for (const Span& span : timeline.spans)
    append(spans, span.end - std::exchange(time, span.end), span.line,
           span.subject * kStateNames.size() + static_cast<size_t>(span.state));
  Json zones = Json::array();
  time = 0;
  for (const ZoneRecord& zone : timeline.zones)
    append(zones, zone.begin - std::exchange(time, zone.begin), zone.end - zone.begin, zone.zone,
           zone.depth);
  Json bursts = Json::array();
  time = 0;
  for (const Burst& burst : burstsOf(timeline))
    append(bursts, burst.begin - std::exchange(time, burst.begin), burst.end - burst.begin,
           burst.transfers, burst.bytesRead, burst.bytesWritten);
  return {{"node", track.node},        {"thread", track.thread},    {"begin", track.begin},
          {"spans", std::move(spans)}, {"zones", std::move(zones)}, {"bursts", std::move(bursts)}};
}

Json nodeData(const Report& report, const NodeTracks& tracks) {
  Json levels = Json::array();
  for (const std::vector<Level>& history : levelsOf(report, tracks)) {
    Json& list = levels.emplace_back(Json::array());
    Cycles time = 0;
    for (const Level& level : history)
      append(list, level.time - std::exchange(time, level.time), level.pages);
  }
  const Node& node = report.nodes[tracks.node];
  return {{"at", {node.logical.x, node.logical.y}},
          {"router", {node.router.x, node.router.y}},
          {"levels", std::move(levels)}};
}

Json linkData(const EthernetLink& link) {
  Json spans = Json::array();
  Cycles time = 0;
  for (const EthernetLink::Span& span : link.spans)
    append(spans, span.begin - std::exchange(time, span.begin), span.end - span.begin, span.bytes,
           span.source);
  return {
      {"name", linkText(link)}, {"to", link.to}, {"busy", link.busy}, {"spans", std::move(spans)}};
}

Json placesData(const std::vector<Place>& places) {
  Json list = Json::array();
  for (const Place place : places)
    list.push_back({place.x, place.y});
  return list;
}

/// Launches share their texts, which are known by their place in one list.
class Texts {
public:
  size_t add(const std::vector<std::string>& lines) {
    const auto [entry, isNew] = numbers.try_emplace(lines, list.size());
    if (isNew)
      list.push_back(lines);
    return entry->second;
  }

  Json list = Json::array();

private:
  std::map<std::vector<std::string>, size_t> numbers;
};

void addSources(Json& data, const Report& report, const FileReader& reader, Texts& texts) {
  Sources sources(reader);
  for (const Kernel& kernel : report.kernels)
    data["kernels"].push_back({{"name", kernel.name},
                               {"generated", kernel.generated},
                               {"text", texts.add(sources.linesOf(kernel.path, kernel))}});
  std::map<const std::vector<std::string>*, size_t> numbers;
  for (size_t index = 0; index < report.lines.size(); ++index) {
    const Line& line = report.lines[index];
    const auto& text = sources.linesOf(line.location.file, report.kernelOf(line.thread));
    if (!numbers.contains(&text))
      numbers[&text] = texts.add(text);
    data["lines"][index].update({{"thread", line.thread}, {"text", numbers[&text]}});
  }
  for (const Site& site : report.sites)
    data["sites"].push_back({site.line, site.codeLine, site.cycles.byState});
}

Json launchData(const Report& report, const FileReader& reader, Texts& texts) {
  Json data = figuresOf(report);
  for (const char* list :
       {"kernels", "sites", "threads", "tracks", "nodes", "zoneNames", "ethernet"})
    data[list] = Json::array();
  data.update({{"chip", report.chip},
               {"clockGhz", report.clockGhz},
               {"size", {report.floorplan.size.x, report.floorplan.size.y}},
               {"workers", placesData(report.floorplan.workers)}});
  addSources(data, report, reader, texts);
  if (report.bundles)
    data["bundles"] = bundleFigures(*report.bundles);
  for (size_t bank = 0; bank < report.banks.size(); ++bank)
    data["banks"][bank]["routers"] = placesData(report.banks[bank].routers);
  for (const Thread& thread : report.threads)
    data["threads"].push_back({{"processor", thread.processor},
                               {"role", thread.role},
                               {"kernel", thread.kernel},
                               {"movesData", thread.movesData}});
  for (const Zone& zone : report.zones)
    data["zoneNames"].push_back(titleOf(zone));
  for (size_t track = 0; track < report.tracks.size(); ++track)
    data["tracks"].push_back(trackData(report.tracks[track], report.timelines[track]));
  for (const NodeTracks& node : tracksByNode(report))
    data["nodes"].push_back(nodeData(report, node));
  for (const EthernetLink& link : report.ethernetLinks)
    data["ethernet"].push_back(linkData(link));
  return data;
}

} // namespace

void writePage(Launches launches, const std::string& title, const std::string& failure,
               const FileReader& reader, const Sink& sink) {
  Chunks out(sink);
  out.print("{}<style>\n{}</style>\n", resource("page.html"), resource("page.css"));
  Texts texts;
  Json index = Json::array();
  for (const Launch& launch : launches) {
    const std::string id = fmt::format("launch-{}", index.size());
    for (size_t chip = 0; chip < launch.size(); ++chip)
      writeData(out, chip == 0 ? id : fmt::format("{}-{}", id, chip),
                launchData(*launch[chip], reader, texts));
    const Report& slowest = slowestOf(launch);
    index.push_back({{"name", slowest.name}, {"cycles", slowest.cycles}});
    if (launch.size() > 1)
      index.back()["mesh"] = meshFigures(launch);
    if (const std::optional<Operation>& operation = slowest.operation)
      index.back()["operation"] = {{"name", operation->name},
                                   {"device", operation->deviceOperation},
                                   {"attributes", operation->attributes},
                                   {"hit", operation->cacheHit},
                                   {"ideal", operation->idealCycles()}};
  }
  writeData(out, "run",
            {{"version", kDataVersion},
             {"title", title},
             {"failure", failure},
             {"states", kStateNames},
             {"launches", std::move(index)},
             {"texts", std::move(texts.list)}});
  out.text() += "<script>\n";
  for (const char* script : kScripts)
    out.text() += resource(script);
  out.text() += "</script>\n";
  out.flush();
}

} // namespace tw::trace
