// The one way by which checks, profilers and printers learn what a launch does.
//
// The machine knows this interface and nothing of who implements it. Observers look, report
// findings and answer questions; they never change a clock. An observer in observe/ is a class with
// an `on` for each event that it cares for, and launch/Observers.h makes one `Observer` of them
// all.
#pragma once

#include "tensix/run/Events.h"

namespace tw::tensix {

class Machine;

// clang-format off
#define TW_LAUNCH_EVENTS(X) X(LaunchBegins) X(LaunchSettled) X(LaunchEnded)

#define TW_PROCESSOR_EVENTS(X)                                                                     \
  X(Calls) X(Returned) X(Stalls) X(KernelEnded)                                                    \
  X(CalledBuffer) X(CalledTransfer) X(CalledBarrier) X(CalledZone)                                 \
  X(LoadsOrStores) X(AccessesPage) X(ReleasesPages) X(MovedBytes)                                  \
  X(EmptiesBuffer) X(InstalledBuffer)                                                              \
  X(AccessesL1<AccessKind::Unpack>) X(AccessesL1<AccessKind::Pack>)                                \
  X(AccessesL1<AccessKind::Fetch>) X(AccessesL1<AccessKind::Fill>)                                 \
  X(AccessesL1<AccessKind::Send>) X(AccessesL1<AccessKind::Deliver>)                               \
  X(SendsBytes) X(PacketLands) X(ReceivedBytes)                                                    \
  X(AsksIfWritten) X(AsksIfRead) X(AsksForWriters)                                                 \
  X(AimsAt) X(Copies) X(Copied) X(Transferred) X(AwaitedTransfers)                                 \
  X(SignalsWord) X(SendsSignal) X(AwaitedValue)                                                    \
  X(Unpacks) X(UnpacksRows) X(RunsFpu) X(RunsSfpu) X(RunsVector) X(Packs) X(OffersCommand)         \
  X(BeginsPrint) X(Printed)
// clang-format on

/// It is hidden so that the linker, which then sees that it has one implementation, can turn each
/// event into direct calls and inline them.
class [[gnu::visibility("hidden")]] Observer {
public:
#define TW_DECLARE(Event) virtual void on(const event::Event&) = 0;
  TW_LAUNCH_EVENTS(TW_DECLARE)
#undef TW_DECLARE
#define TW_DECLARE(Event) virtual void on(const Processor&, const event::Event&) = 0;
  TW_PROCESSOR_EVENTS(TW_DECLARE)
#undef TW_DECLARE

protected:
  ~Observer() = default;
};

} // namespace tw::tensix
