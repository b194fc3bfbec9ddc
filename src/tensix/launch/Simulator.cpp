#include "tensix/launch/Simulator.h"

#include "tensix/launch/Capture.h"
#include "tensix/launch/System.h"
#include "tensix/precision/Bench.h"
#include "tensix/run/Machine.h"

namespace tw::tensix {
namespace {

precision::Bench::Launcher launcherOfTrials(Simulator& device, std::span<Buffer* const> tensors) {
  return
      [&device, tensors](const Program& program, const Program& builtAs,
                         const LaunchOptions& options, const auto& prepare, const auto& inspect) {
        System system({}, {{{&device, &program, tensors, &builtAs}}}, options);
        prepare(system.machine(0));
        const Cycles cycles = system.run().front().cycles;
        inspect(system.machine(0));
        return cycles;
      };
}

} // namespace

std::unique_lock<DeviceMutex> Simulator::hold() {
  std::unique_lock lock(mutex);
  requireOpen();
  return lock;
}

trace::Report Simulator::launch(const Program& program, std::span<Buffer* const> tensors,
                                const LaunchOptions& options) {
  std::unique_lock lock = hold();
  std::optional<Capture> capture;
  std::optional<precision::Checkpoints> checkpoints;
  trace::Report report = [&] {
    System system({}, {{{this, &program, tensors}}}, options);
    if (options.takesSnapshot)
      capture.emplace(system.machine(0));
    if (options.precision &&
        std::ranges::count(program.kernels, KernelRole::Compute, &Kernel::role) != 0)
      checkpoints.emplace(system.machine(0));
    trace::Report outcome = std::move(system.run().front());
    if (capture)
      capture->noteArithmetic(system.machine(0));
    return outcome;
  }();
  if (checkpoints) {
    precision::Bench bench(*this, program, tensors, options, report.cycles, *checkpoints,
                           launcherOfTrials(*this, tensors));
    options.precision->study->add(bench);
  }
  if (capture) {
    Snapshot snapshot = capture->finish();
    lock.unlock();
    options.deliver(std::move(snapshot));
  }
  return report;
}

} // namespace tw::tensix
