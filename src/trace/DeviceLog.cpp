// tt-metal's profile_log_device.csv: a row for each end of each kernel and zone.

#include "trace/Format.h"

#include <cmath>

namespace tw::trace {
namespace {

std::string field(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : validUtf8(text))
    quoted.append(byte == '"' ? 2 : 1, byte);
  return text.find_first_of(",\"\r\n") == std::string::npos ? quoted.substr(1) : quoted + '"';
}

struct Label {
  size_t timer = 0;
  std::string name;
  std::string place;
};

Label labelOf(size_t timer, std::string_view name, const SourceLocation& location) {
  return {timer, field(name), fmt::format("{},{}", location.line, field(location.file))};
}

void writeChip(const Report& report, uint32_t number, Cycles origin, Chunks& out) {
  std::vector<Label> zones;
  zones.reserve(report.zones.size());
  for (const Zone& zone : report.zones)
    zones.push_back(labelOf(zones.size() + 1, zone.name, zone.location));

  for (size_t index = 0; index < report.timelines.size(); ++index) {
    const Track& track = report.tracks[index];
    const Place router = report.nodes[track.node].router;
    const std::string& processor = report.threads[track.thread].processor;
    const auto row = [&](const Label& label, Cycles time, const char* type, uint64_t data = 0) {
      out.print("{},{},{},{},{},{},{},{},,,{},{},{},\n", report.device.value_or(0), router.x,
                router.y, processor, label.timer, origin + time, data, number, label.name, type,
                label.place);
    };
    std::vector<const ZoneRecord*> open;
    const auto closeTo = [&](size_t depth) {
      for (; open.size() > depth; open.pop_back())
        row(zones[open.back()->zone], open.back()->end, "ZONE_END");
    };

    const Label kernel =
        labelOf(0, processor.substr(0, processor.find('_')) + "-KERNEL", report.location);
    row(kernel, track.begin, "ZONE_START");
    for (const ZoneRecord& zone : report.timelines[index].zones) {
      closeTo(zone.depth);
      row(zones[zone.zone], zone.begin, "ZONE_START");
      open.push_back(&zone);
    }
    closeTo(0);
    for (const Mark& mark : report.timelines[index].marks)
      row(zones[mark.zone], mark.time, "TS_DATA", mark.value);
    row(kernel, track.end, "ZONE_END");
  }
}

} // namespace

void writeDeviceLog(const Launch& launch, uint32_t number, Cycles origin, const Sink& sink) {
  Chunks out(sink);
  const Report& first = *launch.front();
  if (number == 1)
    out.print("ARCH: {}, CHIP_FREQ[MHz]: {}, Max Compute Cores: {}\n"
              "PCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since reset], "
              "data, run host ID, trace id, trace id counter, zone name, type, source line, "
              "source file, meta data\n",
              first.chip, std::lround(first.clockGhz * 1e3), first.floorplan.workers.size());
  for (const Report* chip : launch)
    writeChip(*chip, number, origin, out);
  out.flush();
}

} // namespace tw::trace
