#include "tensix/precision/Bench.h"

#include "support/Resources.h"
#include "tensix/data/numerics/exact/ExactValues.h"

namespace tw::tensix::precision {
namespace {

Author authorOf(const Program& program) {
  const std::string library = resourceRoot() / "ops/";
  const Kernel& kernel = *std::ranges::find(program.kernels, KernelRole::Compute, &Kernel::role);
  if (!kernel.origins.empty())
    return Author::Compiler;
  return kernel.path.starts_with(library) ? Author::Library : Author::User;
}

/// The real launch has been checked, and these differ from it only in their values.
Severities unchecked() {
  Severities severities;
  severities.apply("all=off", "--precision");
  return severities;
}

} // namespace

Bench::Bench(const Device& device, const Program& program, std::span<Buffer* const> tensors,
             const LaunchOptions& options, Cycles cycles, Checkpoints& checkpoints,
             Launcher launcher)
    : program(program), options(options), request(*options.precision), cycles(cycles),
      author(authorOf(program)), device(device), tensors(tensors), checkpoints(checkpoints),
      launcher(std::move(launcher)) {
  checkpoints.saveAfter();
}

Cycles Bench::run(const Attempt& attempt,
                  const std::function<void(const Machine&, const Steering&)>& inspect) {
  // Prints take cycles, so the kernels keep theirs.
  const LaunchOptions quiet = {.threads = options.threads,
                               .numerics = options.numerics,
                               .spinLimit = options.spinLimit,
                               .printCores = options.printCores,
                               .severities = attempt.severities,
                               .keepsVariables = options.keepsVariables,
                               .poll = options.poll,
                               .print = [](std::string_view) {}};
  Steering steering(attempt.choose,
                    author == Author::Library ? std::optional(request.caller) : std::nullopt);
  checkpoints.restore(Checkpoints::kBefore);
  return launcher(
      attempt.program, attempt.builtAs, quiet,
      [&](Machine& machine) {
        checkpoints.watch(machine);
        machine.trial = &steering;
        if (attempt.keepsExactValues)
          machine.keepExactValues().tensorsRound = false;
      },
      [&](const Machine& machine) { inspect(machine, steering); });
}

void Bench::note(const Rounding& rounding) {
  const auto known =
      std::ranges::find_if(roundings, [&](const Rounding& each) { return each.isSame(rounding); });
  if (known == roundings.end()) {
    roundings.push_back(rounding);
    return;
  }
  if (std::ranges::count(known->operations, rounding.operations.front()) == 0)
    known->operations.push_back(rounding.operations.front());
  known->fidelity = known->fidelity ? known->fidelity : rounding.fidelity;
  known->narrowDst |= rounding.narrowDst;
  known->cutsFloat32 |= rounding.cutsFloat32;
  known->isHarmless &= rounding.isHarmless;
}

void Bench::noteBuffers(const Machine& machine, const Steering& steering) {
  buffers.resize(program.buffers.size());
  for (const auto& [spec, use] : steering.uses)
    for (size_t i = 0; i < buffers.size(); ++i)
      if (spec == &program.buffers[i])
        buffers[i] = {use};
  for (size_t i = 0; i < buffers.size(); ++i) {
    const CircularBufferSpec& spec = program.buffers[i];
    if (spec.backing)
      buffers[i].tensor = machine.describeTensor(*tensors[spec.backing->tensor]);
    buffers[i].staysInCompute &= !spec.backing && spec.pageBytes() == spec.tileBytes() &&
                                 (buffers[i].feedsFpu || buffers[i].isCopiedToDst);
  }
  for (const Core& core : machine.cores())
    for (const CircularBuffer& buffer : core.buffers)
      for (const Processor* owner : {buffer.producer.owner, buffer.consumer.owner})
        if (owner && owner->kernel->role != KernelRole::Compute && buffer.number < buffers.size())
          buffers[buffer.number].staysInCompute = false;
}

std::vector<OutputError> Bench::runExactly() {
  const auto choose = [&](const Rounding& rounding) {
    note(rounding);
    return Treatment{.rounds = false};
  };
  run({program, program, unchecked(), choose, true},
      [&](const Machine& machine, const Steering& steering) {
        reference.emplace(machine, checkpoints);
        noteBuffers(machine, steering);
      });
  checkpoints.restore(Checkpoints::kAfter);
  return reference->compare();
}

double Bench::errorOf(const Rounding& rounding) {
  const auto choose = [&](const Rounding& each) {
    return Treatment{.rounds = each.isSame(rounding)};
  };
  return measure({program, program, unchecked(), choose, true}).error;
}

Outcome Bench::measure(const Attempt& attempt) {
  Outcome outcome;
  outcome.cycles = run(attempt, [&](const Machine& machine, const Steering&) {
    outcome.error = precision::errorOf(reference->compare(machine.exactValues()));
  });
  return outcome;
}

void Bench::requireRoom(const Program& changed) const {
  const L1Layout layout(device.chip(), changed, tensors, device.l1TensorsBegin());
}

} // namespace tw::tensix::precision
