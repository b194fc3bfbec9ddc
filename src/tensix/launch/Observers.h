// All observers of a launch, as one. To add one, name it in `LaunchObservers`.
#pragma once

#include "tensix/observe/Breakpoints.h"
#include "tensix/observe/Deadlock.h"
#include "tensix/observe/EndChecks.h"
#include "tensix/observe/Footprint.h"
#include "tensix/observe/Recorder.h"
#include "tensix/observe/print/Printer.h"
#include "tensix/observe/races/ComputeWords.h"
#include "tensix/observe/races/RaceDetector.h"
#include "tensix/observe/validity/ValidityChecker.h"
#include "tensix/observe/values/ValueChecker.h"

namespace tw::tensix {

/// Gives each event, in order, to those of its parts that have an `on` for it.
template <typename... Parts>
class [[gnu::visibility("hidden")]] Observers final : public Observer, public Parts... {
public:
  explicit Observers(Machine& machine) : Parts(machine)... {}

#define TW_FORWARD(Event)                                                                          \
  void on(const event::Event& event) override { (tell<Parts>(event), ...); }
  TW_LAUNCH_EVENTS(TW_FORWARD)
#undef TW_FORWARD
#define TW_FORWARD(Event)                                                                          \
  [[gnu::always_inline]] void on(const Processor& self, const event::Event& event) override {      \
    (tell<Parts>(self, event), ...);                                                               \
  }
  TW_PROCESSOR_EVENTS(TW_FORWARD)
#undef TW_FORWARD

private:
  template <typename Part>
  [[gnu::always_inline]] void tell(const auto&... arguments) {
    if constexpr (Part& part = *this; requires { part.on(arguments...); })
      part.on(arguments...);
  }
};

/// The first finding that is an error ends the launch, so causes come before what follows from
/// them: a race explains a deadlock, and a deadlock explains data that was never written.
using LaunchObservers =
    Observers<Breakpoints, FootprintCheck, RaceDetector, ComputeWords, DeadlockCheck, EndChecks,
              ValidityChecker, ValueChecker, Printer, Recorder>;

} // namespace tw::tensix
