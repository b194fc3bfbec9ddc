#include "tensix/launch/Apart.h"

#include "support/host/Cpu.h"
#include "tensix/run/Warnings.h"

#include <algorithm>

namespace tw::tensix {

std::vector<trace::Report> launchApart(std::span<const ChipProgram> chips,
                                       const LaunchOptions& given) {
  LaunchOptions options = given;
  std::vector<Diagnostic> warnings;
  if (given.warn && chips.size() > 1)
    options.warn = [&](const Diagnostic& warning) {
      if (addIfNew(warnings, warning))
        given.warn(warning);
    };

  // Snapshots and the study of precision are of one chip at a time.
  const bool inTurn = chips.size() == 1 || options.takesSnapshot || options.precision;
  const size_t threads = options.threads != 0 ? options.threads : host::usableProcessors();
  std::vector<trace::Report> reports;
  while (reports.size() < chips.size()) {
    const std::span<const ChipProgram> rest = chips.subspan(reports.size());
    if (const ChipProgram& next = rest.front(); inTurn && next.program) {
      reports.push_back(next.device->launch(*next.program, next.tensors, options));
      continue;
    }
    const uint32_t count = inTurn ? 1 : std::min(threads, rest.size());
    std::ranges::move(launchTogether({.columns = count}, rest.first(count), options),
                      std::back_inserter(reports));
  }
  return reports;
}

} // namespace tw::tensix
