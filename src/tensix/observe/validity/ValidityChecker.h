// Finds data that means nothing on its way into a result: what nothing has written, a tensor's
// padding, and the empty part of a reduction's tile.
//
// The timing thread carries `Marks` beside each tile as it logs the commands that move
// and compute it. Without a race that is the order in which they take effect, so no data is needed,
// except to tell whether a margin holds anything but zeros; see Probe.h.
#pragma once

#include "tensix/observe/validity/TileMarks.h"
#include "tensix/run/Machine.h"

namespace tw::tensix {

class ValidityChecker {
public:
  explicit ValidityChecker(Machine& machine)
      : machine(machine), findings(machine), pages(machine, findings, sets),
        tiles(machine, findings, sets, pages), copying(machine.processorCount()) {}

  void on(const event::LaunchBegins&) {
    pages.start();
    tiles.start();
  }
  void on(const event::LaunchSettled&) {
    pages.finish();
    findings.report();
  }

  /// The events of the compute engines.
  template <typename Event>
    requires requires(TileMarks& marks, const Processor& self, const Event& event) {
      marks.on(self, event);
    }
  void on(const Processor& self, const Event& event) {
    tiles.on(self, event);
  }

  void on(const Processor& self, const event::MovedBytes& event) {
    pages.copy(self, event.from, event.to, event.size);
  }
  void on(const Processor& self, const event::SendsBytes& event) { pages.send(self, event); }
  void on(const Processor& self, const event::ReceivedBytes& event) { pages.receive(self, event); }
  void on(const Processor& self, const event::ReleasesPages& event) {
    if (event.pushes && event.count != 0)
      pages.push(self, event.buffer, event.buffer.producer.index, event.count);
  }
  void on(const Processor& self, const event::InstalledBuffer& event) {
    pages.install(self.core->worker, event.buffer);
  }
  void on(const Processor& self, const event::SignalsWord& event) {
    pages.store(self, machine.inL1(event.worker, event.address), sizeof(uint32_t));
  }
  void on(const Processor& self, const event::AsksIfRead& event) const {
    event.answer = pages.wasRead(self.core->worker, event.buffer);
  }

  /// Marks cannot follow a value through registers, so only a plain copy passes them on.
  void on(const Processor& self, const event::LoadsOrStores& event) {
    const MemoryAddress at = machine.inL1(self.core->worker, event.address);
    OriginId& held = copying[self.number];
    if (event.mode >= abi::Stores) {
      pages.store(self, at, event.size, event.mode == abi::StoresCopy ? std::exchange(held, 0) : 0);
    } else if (event.mode == abi::LoadsToCopy) {
      held = pages.load(self, at, event.size);
    } else if (event.mode == abi::Loads) {
      if (const OriginId origin = pages.load(self, at, event.size))
        findings.add(origin, Findings::Reach::Load, CallSite(self));
    }
  }

private:
  Machine& machine;
  ElementSets sets;
  Findings findings;
  PageMarks pages;
  TileMarks tiles;
  /// By processor: of the value between a load and its store, if that is unwritten.
  std::vector<OriginId> copying;
};

} // namespace tw::tensix
