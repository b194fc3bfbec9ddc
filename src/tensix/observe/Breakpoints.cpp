#include "tensix/observe/Breakpoints.h"

namespace tw::tensix {
namespace {

std::vector<std::pair<std::string, int64_t>> variablesOf(const Processor& self) {
  std::vector<std::pair<std::string, int64_t>> known;
  for (size_t i = 0; i < self.variableValues.size(); ++i) {
    const Variable& variable = self.image->variables[i];
    const auto [bits, isKnown] = self.variableValues[i];
    if (isKnown)
      known.emplace_back(variable.name,
                         variable.isSigned ? int64_t{static_cast<int32_t>(bits)} : bits);
  }
  return known;
}

} // namespace

Breakpoints::Breakpoints(Machine& machine)
    : machine(machine),
      positions(machine.options.breakpoints.empty() ? 0 : machine.processorCount()) {}

// A line may make several calls. It is reached again when its first call comes round.
void Breakpoints::check(const Processor& self) {
  const SourceLocation here = self.locate(self.site);
  const std::vector<SourceLocation>& all = machine.options.breakpoints;
  const auto found = std::ranges::find_if(all, [&](const SourceLocation& line) {
    return line.line == here.line && line.file == here.file;
  });
  Position& position = positions[self.number];
  if (found == all.end()) {
    position = {};
  } else if (position.breakpoint != &*found || position.firstSite == self.site) {
    position = {&*found, self.site};
    machine.stop({here, self.kernel->name, self.core->logical, machine.chipNumber, self.clock,
                  variablesOf(self)});
  }
}

} // namespace tw::tensix
