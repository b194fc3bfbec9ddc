// Turns what happens in a launch into the report and the event stream of src/trace.
#pragma once

#include "tensix/run/Machine.h"
#include "trace/Collector.h"

namespace tw::tensix {

class Recorder {
public:
  explicit Recorder(Machine& machine) : machine(machine) {}

  void on(const event::LaunchBegins&);
  void on(const event::LaunchEnded& event);
  void on(const Processor& self, const event::Transferred& transfer);

#if TW_PERF_TRACE
  void on(const Processor& self, const event::Calls&) { siteOf(self, self.site); }
  void on(const Processor& self, const event::Returned&) {
    trace::Collector::returned(cursors[self.number], latestSite(self), self.clock);
  }
  void on(const Processor& self, const event::Stalls& event);
  void on(const Processor& self, const event::CalledBuffer& event);
  void on(const Processor& self, const event::EmptiesBuffer& event);
  void on(const Processor& self, const event::CalledTransfer& event);
  void on(const Processor& self, const event::CalledBarrier& event);
  void on(const Processor& self, const event::CalledZone& event);
  void on(const Processor& self, const event::AimsAt& event);
  void on(const Processor& self, const event::KernelEnded&);
#endif

  trace::Report report;

private:
  void describeProgram();
  void addTracks();
  [[gnu::noinline, clang::preserve_most]] void describeSite(const Processor& processor,
                                                            uint32_t site);

  trace::SiteTally& siteOf(const Processor& processor, uint32_t site) {
    trace::SiteTally& tally = cursors[processor.number].sites[site];
    if (tally.line == trace::kNone) [[unlikely]]
      describeSite(processor, site);
    return tally;
  }
  /// Within a call, whose site has been described.
  trace::SiteTally& latestSite(const Processor& self) {
    return cursors[self.number].sites[self.site];
  }

  Machine& machine;
  trace::Collector collector{report};
  std::vector<trace::Cursor> cursors; ///< By processor.
  std::vector<bool> targets;          ///< By worker: whether a transfer has reached its L1.
};

} // namespace tw::tensix
