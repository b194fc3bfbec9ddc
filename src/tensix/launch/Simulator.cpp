#include "tensix/launch/Simulator.h"

#include "tensix/launch/Capture.h"
#include "tensix/launch/Observers.h"
#include "tensix/precision/Bench.h"
#include "tensix/run/api/HostCalls.h"

namespace tw::tensix {
namespace {

/// A machine with its observers.
class Launch {
public:
  Launch(Device& device, Workspace& workspace, const Program& program, const Program& builtAs,
         std::span<Buffer* const> tensors, const LaunchOptions& options)
      : machine(device, workspace, program, builtAs, tensors, options, api::hostCalls()),
        observers(machine) {}
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  /// Also after a fault: no command may outlive the tensors and the flags that it points to.
  ~Launch() { machine.executor.finish(); }

  trace::Report run() {
    try {
      observers.on(event::LaunchBegins{});
      machine.start(observers);
      while (const std::optional<Stop> stop = machine.run())
        if (machine.options.stopped)
          machine.options.stopped(*stop);
      observers.on(event::LaunchSettled{});
    } catch (...) {
      end(false);
      throw;
    }
    end(true);
    return std::move(observers.report);
  }

  Machine machine;

private:
  void end(bool succeeded) {
    observers.on(event::LaunchEnded{succeeded});
    if (machine.options.warn)
      std::ranges::for_each(machine.warnings(), machine.options.warn);
  }

  LaunchObservers observers;
};

precision::Bench::Launcher launcherOfTrials(Device& device, Workspace& workspace,
                                            std::span<Buffer* const> tensors) {
  return [&device, &workspace, tensors](const Program& program, const Program& builtAs,
                                        const LaunchOptions& options, const auto& prepare,
                                        const auto& inspect) {
    Launch launch(device, workspace, program, builtAs, tensors, options);
    prepare(launch.machine);
    const Cycles cycles = launch.run().cycles;
    inspect(launch.machine);
    return cycles;
  };
}

} // namespace

Simulator::Simulator(const Chip& chip)
    : Device(chip), workspace(std::make_unique<Workspace>(chip)) {}

Simulator::~Simulator() = default;

trace::Report Simulator::launch(const Program& program, std::span<Buffer* const> tensors,
                                const LaunchOptions& options) {
  std::unique_lock lock(mutex);
  requireOpen();
  std::optional<Capture> capture;
  std::optional<precision::Checkpoints> checkpoints;
  trace::Report report = [&] {
    Launch launch(*this, *workspace, program, program, tensors, options);
    if (options.takesSnapshot)
      capture.emplace(launch.machine);
    if (options.precision &&
        std::ranges::count(program.kernels, KernelRole::Compute, &Kernel::role) != 0)
      checkpoints.emplace(launch.machine);
    trace::Report outcome = launch.run();
    if (capture)
      capture->noteArithmetic(launch.machine);
    return outcome;
  }();
  if (checkpoints) {
    precision::Bench bench(*this, program, tensors, options, report.cycles, *checkpoints,
                           launcherOfTrials(*this, *workspace, tensors));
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
