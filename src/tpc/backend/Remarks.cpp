// One remark for each loop: what an iteration takes, what it could take at best, and why.
#include "tpc/backend/Bounds.h"

#include <cmath>
#include <fmt/format.h>

namespace tw::tpc::mir {

void surveyLoops(Machine& machine, Function& function, std::vector<LoopReport>& reports) {
  const Cfg cfg(function);
  std::vector<int32_t> reportOf;
  for (int index = 0; index < static_cast<int>(cfg.loops.size()); ++index) {
    const Loop& loop = cfg.loops[index];
    const Block& header = function.blocks[loop.header];
    if (reportOf.emplace_back(header.report) < 0)
      continue;
    LoopReport& report = reports[header.report];
    report.hasInnerLoops = !loop.isInnermost;
    std::vector<Instr> always;
    for (const BlockId id : loop.blocks) {
      if (cfg.loopOf[id] != index)
        continue;
      const std::vector<Instr>& instrs = function.blocks[id].instrs;
      if (cfg.dominates(id, loop.latch))
        always.insert(always.end(), instrs.begin(), instrs.end());
      else
        report.hasBranches = true;
    }
    const PortCycles ports = portCycles(function.arch, always);
    report.portBound = {std::max(ports.loads, ports.stores) / report.unroll,
                        ports.loads >= ports.stores ? "load" : "store"};
    if (report.bound)
      continue;
    std::vector<Issue> issues;
    issues.reserve(always.size());
    for (const Instr& instr : always)
      issues.push_back(machine.issue(function, instr));
    report.bound = resourceBound(machine, always, issues);
  }
  for (const BlockId id : cfg.order)
    function.blocks[id].report = cfg.loopOf[id] == kNoLoop ? -1 : reportOf[cfg.loopOf[id]];
}

std::vector<Note> writeRemarks(const Function& function, std::span<const LoopReport> reports,
                               std::span<const uint32_t> bundles) {
  std::vector<Note> remarks;
  for (size_t i = 0; i < reports.size(); ++i) {
    const LoopReport& report = reports[i];
    if (!report.bound)
      continue; // It turned out never to repeat.
    std::string text = fmt::format(
        "loop takes {}{:.6g} bundles per iteration{}; the lower bound is {}, set by {}",
        report.hasBranches ? "up to " : "", std::round(100.0 * bundles[i] / report.unroll) / 100,
        report.hasInnerLoops ? " outside its inner loops" : "", report.bound->bundles,
        report.bound->cause);
    if (report.stages != 0)
      text +=
          fmt::format("; pipelined in {} stage{}, {} iteration{} a trip", report.stages,
                      report.stages == 1 ? "" : "s", report.unroll, report.unroll == 1 ? "" : "s");
    else if (!report.hasInnerLoops && !report.whyNotPipelined.empty())
      text += "; not pipelined, as " + report.whyNotPipelined;
    if (report.portBound.bundles * report.unroll > bundles[i])
      text += fmt::format("; the {} port makes it {} cycles", report.portBound.cause,
                          report.portBound.bundles);
    remarks.push_back({function.places[report.place], text});
  }
  return remarks;
}

} // namespace tw::tpc::mir
