// TTLANG_SIGNPOST_PROFILE: a row for each zone and processor, over all nodes.

#include "trace/Format.h"

namespace tw::trace {

std::string zoneProfile(const Report& report) {
  struct Row {
    std::string name;
    std::string_view processor;
    uint32_t zone;
    Durations durations;
  };
  std::vector<Row> rows;
  std::map<std::pair<std::string_view, std::string_view>, size_t> rowOf;
  size_t width = 4;
  for (const Track& track : report.tracks) {
    const std::string_view processor = report.threads[track.thread].processor;
    for (const auto& [zone, durations] : track.zones) {
      const std::string_view title = titleOf(report.zones[zone]);
      const auto [entry, isNew] = rowOf.try_emplace({title, processor}, rows.size());
      if (isNew)
        width =
            std::max(width, rows.emplace_back(Row{printable(title), processor, zone}).name.size());
      rows[entry->second].durations += durations;
    }
  }
  if (rows.empty())
    return {};
  std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.processor, row.zone); });

  const std::string rule(80, '=');
  std::string text = fmt::format("\n{0}\nSIGNPOST PROFILE{1}\n{0}\n\n", rule, chipText(report));
  const auto add = [&](const auto& name, const auto&... cells) {
    text += fmt::format("  {:<{}}", name, width + 2) +
            fmt::format(" {:<12} {:>6} {:>12} {:>10} {:>10} {:>10}\n", cells...);
  };
  const auto dashes = [](size_t count) { return std::string(count, '-'); };
  add("NAME", "THREAD", "COUNT", "TOTAL", "AVG", "MIN", "MAX");
  add(dashes(width + 2), dashes(12), dashes(6), dashes(12), dashes(10), dashes(10), dashes(10));
  for (const auto& [name, processor, zone, times] : rows)
    add(name, processor, times.count, grouped(times.total), grouped(times.total / times.count),
        grouped(times.least), grouped(times.most));
  return text + fmt::format("\n{}\n", rule);
}

} // namespace tw::trace
