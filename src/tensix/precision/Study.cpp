#include "tensix/precision/Study.h"

#include "tensix/precision/Remedies.h"

namespace tw::tensix {
namespace {

using precision::Bench, precision::Findings, precision::Rounding;

/// A later launch is measured in full if its error is this many times that of the one that was.
constexpr double kClearlyWorse = 1.25;

/// The same for launches of the same lines with the same settings and formats, whatever their
/// sizes.
std::string kindOf(const Bench& bench, const SourceLocation& location) {
  const Program& program = bench.program;
  std::string kind = concat(program.name, '\n', location.file, ':', location.line);
  for (const Kernel& kernel : program.kernels) {
    if (kernel.role != KernelRole::Compute)
      continue;
    const ComputeConfig& config = program.configOf(kernel);
    kind += concat('\n', kernel.path, static_cast<int>(config.fidelity), config.fp32Dst);
  }
  std::set<std::string> ways;
  for (const Rounding& each : bench.roundings)
    for (const std::string& operation : each.operations)
      ways.insert(concat(each.line.file, ':', each.line.line, ' ', operation, ' ', each.subject,
                         ' ', info(each.format).name));
  return concat(kind, '\n', joined(ways, "\n"));
}

bool isCompilersBuffer(const Bench& bench, const std::string& name) {
  SourceLocation at;
  for (const auto* specs : {&bench.program.laterBuffers, &bench.program.buffers})
    if (const auto spec = std::ranges::find(*specs, name, &CircularBufferSpec::name);
        spec != specs->end())
      at = spec->location;
  return bench.author == precision::Author::Compiler &&
         std::ranges::none_of(bench.request.declaredBuffers, [&](const SourceLocation& each) {
           return each.file == at.file && each.line == at.line;
         });
}

void measureInFull(Bench& bench, Findings& findings) {
  if (findings.outcome.error < precision::kSmallestError)
    return;
  for (Rounding& rounding : bench.roundings) {
    rounding.error = rounding.isHarmless ? 0 : bench.errorOf(rounding);
    rounding.isHidden =
        rounding.kind == Rounding::Kind::Pack && isCompilersBuffer(bench, rounding.subject);
  }
  std::ranges::sort(bench.roundings, std::greater(), &Rounding::error);
  findings.roundings = bench.roundings;
  findRemedies(bench, findings);
}

} // namespace

void PrecisionStudy::add(Bench& bench) {
  const bool isCalled =
      bench.author == precision::Author::Library || !bench.program.location.known();
  Findings found = {
      .name = bench.program.name,
      .location = isCalled ? bench.request.caller : bench.program.location,
      .kernel = std::ranges::find(bench.program.kernels, KernelRole::Compute, &Kernel::role)->name,
      .author = bench.author};
  const auto noteFailure = [&](const auto& trials) {
    try {
      trials();
    } catch (const Error& error) { // Kernels that branch on their data may do anything.
      found.failure = error.diagnostic().message;
    }
  };
  noteFailure([&] { found.outputs = bench.runExactly(); });
  const double error = precision::errorOf(found.outputs);
  found.outcome = {error, bench.cycles};

  std::unique_lock lock(mutex);
  const auto [entry, isNew] = byKind.try_emplace(
      concat(kindOf(bench, found.location), found.failure.empty()), kinds.size());
  if (isNew)
    kinds.push_back(std::make_shared<Findings>(found));
  Findings& known = *kinds[entry->second];
  found.number = ++known.launches;
  known.leastError = isNew ? error : std::min(known.leastError, error);
  known.greatestError = std::max(known.greatestError, error);
  const auto nonFinite = [](const Findings& findings) {
    return std::ranges::any_of(findings.outputs, &precision::OutputError::nonFinite);
  };
  if (!isNew && error <= known.outcome.error * kClearlyWorse &&
      (!nonFinite(found) || nonFinite(known)))
    return;

  lock.unlock();
  noteFailure([&] { measureInFull(bench, found); });
  lock.lock();
  found.launches = known.launches;
  found.leastError = known.leastError;
  found.greatestError = known.greatestError;
  known = std::move(found);
}

std::string PrecisionStudy::report() const {
  const std::scoped_lock lock(mutex);
  std::vector<const Findings*> all;
  all.reserve(kinds.size());
  for (const std::shared_ptr<Findings>& each : kinds)
    all.push_back(each.get());
  return precision::describe(std::move(all));
}

} // namespace tw::tensix
