#include "tensix/observe/EndChecks.h"

#include "tensix/run/Routers.h"

namespace tw::tensix {
namespace {

void checkEngines(const Processor& self) {
  const ComputeUnit& unit = self.core->compute;
  // Each finding is shown at the call that was never undone.
  const auto leftSetUp = [&](uint32_t site, const char* what, const char* undo) {
    CallSite(self, site)
        .report(Check::MissingUninit, concat("the kernel ends with the ", what),
                concat("call ", undo, "()"));
  };
  if (self.kind == ProcessorKind::Unpack) {
    if (unit.unpackLayout.value == abi::Route::Tilize)
      leftSetUp(unit.unpackLayout.site, "unpacker set up to tilize", "tilize_uninit");
    if (unit.unpackLayout.value == abi::Route::Untilize)
      leftSetUp(unit.unpackLayout.site, "unpacker set up to untilize", "untilize_uninit");
    return;
  }
  if (self.kind == ProcessorKind::Math) {
    if (unit.mathHoldsDst)
      CallSite(self, unit.mathHandshakeSite)
          .fault(Check::Dst, "the kernel ends between tile_regs_acquire() and tile_regs_commit()");
  } else if (self.kind == ProcessorKind::Pack) {
    if (unit.packHoldsDst)
      CallSite(self, unit.packHandshakeSite)
          .fault(Check::Dst, "the kernel ends between tile_regs_wait() and tile_regs_release()");
    if (unit.packAccumulates.value)
      CallSite(self, unit.packAccumulates.site)
          .report(Check::L1Accumulation, "the kernel ends with L1 accumulation on",
                  "call pack_reconfig_l1_acc(0)");
    if (unit.packPart.value != abi::Part::Whole)
      leftSetUp(unit.packPart.site, "packer set up for a reduction", "reduce_uninit");
    if (unit.packRowWidth.value != 0)
      leftSetUp(unit.packRowWidth.site, "packer set up to untilize", "pack_untilize_uninit");
  } else {
    return;
  }
  const bool otherHasEnded =
      self.core
          ->processor(self.kind == ProcessorKind::Math ? ProcessorKind::Pack : ProcessorKind::Math)
          .task.done();
  if (otherHasEnded && unit.committed != unit.released)
    CallSite(self.core->processor(ProcessorKind::Math), unit.mathHandshakeSite)
        .fault(Check::Dst, "the kernel ends with a section of DST committed but never released",
               "follow each tile_regs_commit() by tile_regs_wait() and tile_regs_release()");
}

void checkPopped(const CircularBuffer& buffer) {
  if (buffer.filled <= 0 || buffer.spec->backing) // A tensor keeps what is pushed to it.
    return;
  const auto& [producer, consumer] = std::tie(buffer.producer, buffer.consumer);
  Machine& machine = *producer.owner->machine;
  const bool isConstant = consumer.granted == buffer.filled;
  bool isScratch = false;
  if (!consumer.asks)
    producer.owner->notify(event::AsksIfRead{buffer, isScratch});
  if (!consumer.owner && (isConstant || isScratch))
    return;
  std::vector<Note> notes = producer.owner->notesAt(
      producer.ownerSite, concat(counted(buffer.pushed, "tile"), " of '", buffer.spec->name, "' ",
                                 buffer.pushed == 1 ? "is" : "are", " pushed, and ", buffer.filled,
                                 " never popped, in ", producer.owner->describe()));
  if (consumer.owner)
    std::ranges::move(
        consumer.owner->notesAt(consumer.ownerSite,
                                concat("kernel '", consumer.owner->kernel->name, "' pops ",
                                       buffer.pushed - buffer.filled, " here")),
        std::back_inserter(notes));
  machine.addFinding(Check::Unpopped,
                     {.location = notes[0].location,
                      .message = notes[0].message,
                      .notes = {notes.begin() + 1, notes.end()},
                      .hint = "compare how often the two kernels go round their loops"});
}

void checkConnections(const Processor& self, const Routers& routers) {
  for (const Connection& connection : routers.connections)
    if (connection.opened.processor == &self)
      connection.opened.report(Check::InFlight,
                               "the kernel ends while this connection to the fabric is open",
                               "close it, or the next program cannot use the link");
}

/// Nothing acknowledges a packet, so only a wait on this chip keeps the program from ending first.
void checkPacketsAwaited(const Machine& machine) {
  for (const auto& [id, visitors] : machine.routers->visitors) {
    for (uint32_t lane = 0; lane < visitors.latestWrites.size(); ++lane) {
      const auto [number, site] = visitors.latestWrites[lane];
      Epoch seen = 0;
      for (const Core& core : machine.cores())
        for (const Processor& processor : core.processors)
          if (processor.kernel)
            seen = std::max(seen, processor.epochSeen(id, signalLane(lane)));
      if (seen < number)
        CallSite(visitors.core.processors[lane], site)
            .report(Check::UnacknowledgedWrite,
                    concat("chip ", machine.chipNumber.value_or(machine.routers->chip),
                           " can end its program before this packet has landed there"),
                    "follow the data with an increment, and let a kernel there wait for it");
    }
  }
}

} // namespace

void EndChecks::on(const Processor& self, const event::KernelEnded&) {
  checkEngines(self);
  if (const Routers* routers = self.machine->routers)
    checkConnections(self, *routers);
}

void EndChecks::on(const Processor&, const event::EmptiesBuffer& event) {
  if (!event.resets)
    checkPopped(event.buffer);
}

void EndChecks::on(const event::LaunchSettled&) const {
  for (const Core& core : machine.cores())
    std::ranges::for_each(core.buffers, checkPopped);
  if (machine.routers)
    checkPacketsAwaited(machine);
}

} // namespace tw::tensix
