#include "tensix/observe/races/Explain.h"

namespace tw::tensix {
namespace {

struct Wording {
  const char* passive; ///< Completes "'name' is ...".
  const char* active;  ///< Completes "kernel 'name' ...".
};

constexpr Wording kWordings[] = {{"read", "reads it"},
                                 {"read", "reads it"},
                                 {"sent", "starts a copy from it"},
                                 {"read", "starts a copy from it"},
                                 {"written", "writes it"},
                                 {"written", "writes it"},
                                 {"overwritten", "starts a copy into it"},
                                 {"written", "starts a copy into it"}};

const Wording& wordingOf(const Access& access) {
  return kWordings[static_cast<size_t>(access.kind)];
}

std::string hintFor(const Machine& machine, bool inTensor, const Access& earlier,
                    const Access& later) {
  const uint32_t chip = chipOf(machine.cores().front().id);
  if (!machine.program.mesh.nets.empty() &&
      (chipOf(earlier.node) != chip || chipOf(later.node) != chip))
    return "a pipe may write from the moment that its receive is posted: be done with that memory "
           "before then, and wait for the receive before using it again";
  if (chipOf(earlier.node) != chip && !isWrite(later.kind))
    return "the receiver must wait for a semaphore that follows the data on the same connection, "
           "with `flush` set";
  if (chipOf(later.node) != chip && chipOf(earlier.node) == chip)
    return "the owner of the memory must first be done with it, and tell the other chip so with a "
           "semaphore";
  if (inTensor && earlier.node != later.node && isWrite(earlier.kind) && isWrite(later.kind))
    return "give each node its own part of the tensor, or order the writes with a semaphore";
  if (inTensor)
    return "wait for the first copy, and then tell the other kernel with a buffer, a pipe or a "
           "semaphore";
  if (earlier.kind == AccessKind::Deliver)
    return concat("the receiver must wait for a semaphore that is sent after "
                  "noc_async_write_barrier(), or to the same cores on the same NoC as the data",
                  machine.chip.multicastNeedsFlush
                      ? ", and for a multicast after noc_async_writes_flushed()"
                      : "");
  if (later.kind == AccessKind::Deliver || later.kind == AccessKind::Fetch)
    return "the owner of the memory must first be done with it, as by cb_reserve_back(), and say "
           "so with a semaphore";
  if (earlier.ended == kNever)
    return "wait for the copy before its pages are handed on";
  return "touch a buffer's pages only between reserve and push, or between wait and pop";
}

} // namespace

std::string describePlace(const Processor& self, Place place, uint32_t address) {
  const Machine& machine = *self.machine;
  if (!place.tensor)
    return machine.describeL1(place.index, address, *self.core);
  return concat(machine.describePage(*place.tensor, place.index),
                self.isVisitor && machine.chipNumber ? concat(" on chip ", *machine.chipNumber)
                                                     : "");
}

void reportRace(const Processor& self, Place place, const Access& earlier, const Access& later,
                const char* action) {
  Machine& machine = *self.machine;
  const CallSite call(self, later.site);
  if (!machine.wantsFinding(Check::Race, call))
    return;
  const uint32_t address = std::max(earlier.begin, later.begin);
  const std::string what = concat("race: ", describePlace(self, place, address), " is ",
                                  action ? action : wordingOf(later).passive);
  const Processor& other = processorOf(machine, earlier);
  if (&other == &self && self.isVisitor) {
    call.report(Check::Race, concat(what, " by two packets that can overtake one another"),
                "send both on one connection",
                self.notesAt(earlier.site, "the other is sent here"));
    return;
  }
  if (&other == &self) {
    const bool reads = earlier.kind == AccessKind::Fetch || earlier.kind == AccessKind::Fill;
    call.report(
        Check::Race,
        concat(what, " while a copy ", isWrite(earlier.kind) ? "into" : "from",
               " it is still in flight"),
        concat("wait for the copy first (noc_async_", reads ? "read" : "write", "_barrier)"),
        self.notesAt(earlier.site, "the copy starts here"));
    return;
  }
  const bool inTensor = place.tensor || machine.reachesTensors(address, 1);
  call.report(Check::Race,
              concat(what, " with nothing to order that against a ",
                     isWrite(earlier.kind) ? "write" : "read", " by another kernel"),
              hintFor(machine, inTensor, earlier, later),
              other.notesAt(earlier.site,
                            concat(other.describe(), ' ', wordingOf(earlier).active, " here")));
}

// A receiver commits a write before it answers a later read on the same path, but Tenstorrent's
// description of the NoC (NoC/Ordering.md) makes no such promise for a later atomic.
void reportOrder(const Processor& self, Place place, const Access& write) {
  Machine& machine = *self.machine;
  if (!machine.wantsFinding(Check::WriteOrder, CallSite(self)))
    return;
  const Processor& sender = processorOf(machine, write);
  self.report(
      Check::WriteOrder,
      concat("only an increment says that the write to ", describePlace(self, place, write.begin),
             " has landed, and the chip does not promise that it comes after the data"),
      sender.isVisitor ? "set `flush` in the increment's header"
                       : "call noc_async_write_barrier() between the write and the increment",
      sender.notesAt(write.site, sender.describe() + " starts the write here"));
}

void reportConflictingFills(const Processor& self, Place place, const Access& fill) {
  Machine& machine = *self.machine;
  const Processor& other = processorOf(machine, fill);
  std::vector<Note> notes =
      other.notesAt(fill.conflictingSite - 1, other.describe() + " starts one here");
  std::ranges::move(other.notesAt(fill.site, "and the other here"), std::back_inserter(notes));
  self.report(Check::Race,
              concat("race: ", machine.describeL1(place.index, fill.begin, *self.core),
                     " is used after two copies into it were in flight at once"),
              "reads can land in any order: give each its own bytes, or wait between them",
              std::move(notes));
}

} // namespace tw::tensix
