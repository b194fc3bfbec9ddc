#include "tensix/Recorder.h"

#include "tensix/Machine.h"

namespace tw::tensix {

void Recorder::start() {
  trace::Report& report = machine.report;
  report.name = machine.program.name;
  report.chip = machine.chip.name;
  report.clockGhz = machine.chip.clockGhz;
  for (const Kernel& kernel : machine.program.kernels)
    report.sources[kernel.name] = kernel.source;
}

void Recorder::transferred(const Processor&, const TimedTransfer& transfer) {
  trace::Report& report = machine.report;
  if (transfer.remote.dramBank != Endpoint::kNotDram)
    (transfer.kind == TransferKind::Read ? report.dramBytesRead : report.dramBytesWritten) +=
        transfer.bytes;
}

void Recorder::finish() {
  trace::Report& report = machine.report;
  for (const Core& core : machine.cores()) {
    report.nodes += std::ranges::any_of(core.processors, &Processor::kernel);
    for (const Processor& processor : core.processors)
      report.cycles = std::max(report.cycles, processor.clock);
  }
}

} // namespace tw::tensix
