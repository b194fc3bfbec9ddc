// TTLANG_PERF_DUMP: traffic, the time of each kernel, and who does what to each buffer.

#include "support/Text.h"
#include "trace/BundleViews.h"
#include "trace/Format.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace tw::trace {
namespace {

std::string timeText(const Report& report, Cycles cycles) {
  const double microseconds = static_cast<double>(cycles) / report.clockGhz / 1e3;
  return microseconds < 1e3
             ? fmt::format("{} cycles ({:.1f} us)", grouped(cycles), microseconds)
             : fmt::format("{} cycles ({:.2f} ms)", grouped(cycles), microseconds / 1e3);
}

/// "8x4": the columns and the rows that the places occupy.
template <typename Range, typename Projection = std::identity>
std::string extentText(const Range& places, Projection projection = {}) {
  std::set<uint32_t> columns;
  std::set<uint32_t> rows;
  for (const auto& each : places) {
    columns.insert(std::invoke(projection, each).x);
    rows.insert(std::invoke(projection, each).y);
  }
  return fmt::format("{}x{}", columns.size(), rows.size());
}

std::string entry(std::string_view label, const std::string& value) {
  return fmt::format("  {:<16}{}\n", fmt::format("{}:", label), value);
}

std::string flowEntry(std::string_view label, const Flow& flow, std::string_view remark = {}) {
  return entry(label, fmt::format("{:>10}  ({} transfers{})", bytesText(flow.bytes), flow.transfers,
                                  remark));
}

std::string barrierText(uint64_t barriers, std::string_view kind,
                        const std::array<uint64_t, 2>& transfers) {
  std::string text = fmt::format("{} {}", barriers, kind);
  if (const auto all = static_cast<double>(transfers[0] + transfers[1]); barriers != 0 && all != 0)
    text += fmt::format(" (1 per {:.0f} {}s)", all / static_cast<double>(barriers), kind);
  return text;
}

std::string networkText(const std::array<uint64_t, 2>& transfers) {
  std::vector<std::string> parts;
  for (size_t network = 0; network < transfers.size(); ++network)
    if (transfers[network] != 0)
      parts.push_back(fmt::format("NOC_{}={}", network, transfers[network]));
  return joined(parts, ", ");
}

std::string trafficText(const Report& report) {
  const Traffic& traffic = report.traffic;
  std::string text = flowEntry("DRAM read", traffic[Route::DramRead]) +
                     flowEntry("DRAM write", traffic[Route::DramWrite]);
  if (!report.l1Targets.empty())
    text += flowEntry("L1 read", traffic[Route::L1Read]) +
            flowEntry("L1 write", traffic[Route::L1Write]) +
            entry("L1 targets", fmt::format("{} cores ({})", report.l1Targets.size(),
                                            extentText(report.l1Targets)));
  if (traffic[Route::Multicast].transfers != 0)
    text += flowEntry("L1 multicast", traffic[Route::Multicast], ", pipe");
  const double bytesPerCycle = report.share(static_cast<double>(traffic.payload().bytes));
  text += entry("effective BW", fmt::format("{:.1f} GB/s (total payload / duration)",
                                            bytesPerCycle * report.clockGhz));

  std::vector<std::string> sizes;
  for (const auto& [bytes, count] : traffic.transfersBySize)
    sizes.push_back(fmt::format("{}x{}", bytesText(bytes), count));
  if (sizes.size() == 1)
    text +=
        entry("transfer size", bytesText(traffic.transfersBySize.begin()->first) + " (uniform)");
  else if (!sizes.empty())
    text += entry("transfer sizes", joined(sizes, ", "));
  if (traffic.readBarriers + traffic.writeBarriers != 0)
    text +=
        entry("barriers", barrierText(traffic.readBarriers, "read", traffic.readsByNetwork) + ", " +
                              barrierText(traffic.writeBarriers, "write", traffic.writesByNetwork));
  if (const uint64_t signals = traffic[Route::Signal].transfers)
    text += entry("semaphores", fmt::format("{} events", signals));
  if (!sizes.empty())
    text += entry("noc reads", networkText(traffic.readsByNetwork)) +
            entry("noc writes", networkText(traffic.writesByNetwork));
  if (const auto used = std::ranges::count_if(report.banks, &Bank::bytes))
    text += entry("DRAM channels", std::to_string(used));
  return text;
}

std::string kernelTimes(const Report& report) {
  std::map<std::string, Durations> byProcessor;
  for (const Track& track : report.tracks)
    byProcessor[report.threads[track.thread].processor].add(track.end - track.begin);
  std::string text = "  kernel time:\n";
  for (const auto& [processor, times] : byProcessor)
    text += fmt::format("    {:<8} {}{}\n", processor, timeText(report, times.least),
                        times.most == times.least ? "" : " - " + timeText(report, times.most));
  return text;
}

Json flowGraph(const Report& report) {
  struct Column {
    Action action;
    const char* list;
    const char* op;
    const char* direction;
  };
  constexpr Column kColumns[] = {{Action::Reserve, "producers", "cb_reserve", nullptr},
                                 {Action::Wait, "consumers", "cb_wait", nullptr},
                                 {Action::Read, "dma_ops", "copy", "read"},
                                 {Action::Write, "dma_ops", "copy", "write"},
                                 {Action::ReadBarrier, "wait_ops", "wait", "read"},
                                 {Action::WriteBarrier, "wait_ops", "wait", "write"}};
  Json buffers = Json::array();
  for (uint32_t index = 0; index < report.buffers.size(); ++index) {
    Json buffer = {{"cb_index", report.buffers[index].index}, {"name", report.buffers[index].name}};
    for (const Column& column : kColumns) {
      buffer.emplace(column.list, Json::array());
      for (const Use& use : report.uses) {
        if (use.buffer != index || use.action != column.action)
          continue;
        const Line& line = report.lines[use.line];
        Json op = {{"kernel", report.kernelOf(line.thread).name},
                   {"thread", report.threads[line.thread].movesData ? "noc" : "compute"},
                   {"line", line.location.line},
                   {"op", column.op}};
        if (column.direction)
          op["direction"] = column.direction;
        buffer[column.list].push_back(std::move(op));
      }
    }
    buffers.push_back(std::move(buffer));
  }
  return {{"circular_buffers", std::move(buffers)}};
}

} // namespace

std::string perfSummary(const Report& report, uint32_t number) {
  if (report.bundles)
    return operationText(report) + bundleSummary(report);
  return fmt::format("=== PERF SUMMARY ===\n"
                     "arch: {}, freq: {} MHz, max_compute_cores: {}\n"
                     "programs: 1\n\n"
                     "--- Program {} ({}){} ---\n"
                     "{}grid: {} ({} cores)\n"
                     "duration: {}\n"
                     "{}{}\n"
                     "=== CB FLOW GRAPH ===\n{}\n",
                     report.chip, std::lround(report.clockGhz * 1e3),
                     report.floorplan.workers.size(), number, printable(report.name),
                     chipText(report), operationText(report),
                     extentText(report.nodes, &Node::logical), report.nodes.size(),
                     timeText(report, report.cycles), trafficText(report), kernelTimes(report),
                     dump(flowGraph(report), 2));
}

} // namespace tw::trace
