// What a processor does on its own: arguments, the clock, traps.

#include "tensix/run/api/HostCalls.h"

namespace tw::tensix::api {

void requireArgument(const Processor& self, uint32_t index, bool common) {
  const size_t count = self.arguments[common].size();
  if (index >= count)
    self.fault(Check::RuntimeArgument,
               concat(common ? "common " : "", "runtime argument ", index, " was never set"),
               concat("the host has given this kernel ", count));
}

uint32_t runtimeArgument(Processor& self, uint32_t index, uint32_t common) {
  requireArgument(self, index, common != 0);
  self.clock += self.timing->l1Load;
  return self.arguments[common != 0][index];
}

uint32_t argumentAddress(Processor& self, uint32_t index, uint32_t common) {
  const std::span<const uint32_t> words = self.arguments[common != 0];
  const uint32_t address = self.machine->layout.argumentsAddress(self.kernel->role, common != 0);
  std::ranges::copy(std::as_bytes(words), self.core->l1 + address);
  return address + index * sizeof(uint32_t);
}

uint64_t cycleCount(Processor& self) { return self.clock; }

uint32_t logicalCoordinate(Processor& self, uint32_t axis) {
  return axis == 0 ? self.core->logical.x : self.core->logical.y;
}

void assertionFailed(Processor& self, uint32_t hasValue, uint32_t value) {
  const std::string number = concat(static_cast<int32_t>(value));
  const LineOrigin* origin = self.originOf(self.site);
  if (!origin || origin->failure.empty())
    self.fault(Check::Assert,
               hasValue ? "ASSERT failed with a left-hand side of " + number : "ASSERT failed");
  std::string message = origin->failure;
  if (const size_t hole = message.find("{}"); hasValue && hole != std::string::npos)
    message.replace(hole, 2, number);
  self.fault(Check::Assert, message);
}

void idle(Processor& self, uint32_t cycles) { self.clock += cycles; }

// It only marks its site, so that the loop's cycles count for its own line.
void leftLoop(Processor&) {}

void calls(Processor& self, uint32_t begins) { self.callerSite = begins ? self.site : 0; }

void yield(Processor& self) {
  // A loop whose effects never end gets this many times as long as one that has none.
  constexpr uint64_t kPatience = 4;
  Machine& machine = *self.machine;
  const uint64_t limit = machine.options.spinLimit;
  const auto giveUp = [&](const std::string& reason) {
    self.fault(Check::EndlessLoop, "this loop seems endless: " + reason,
               "if it is not, raise TILEWRIGHT_SPIN_LIMIT from " + concat(limit));
  };
  machine.cyclesWithoutEffect += kQuantum;
  if (machine.cyclesWithoutEffect > limit)
    giveUp(concat("the kernels have spent ", limit, " cycles without a push, a pop or a write"));
  if (self.clock / kPatience > limit)
    giveUp(concat("it is still running after ", self.clock, " cycles"));

  self.deadline = self.clock + kQuantum;
  if (std::ranges::any_of(self.ports, [](const NocPort& port) { return port.untimed != 0; }))
    self.scheduler->sleepUntil(self.clock); // So that the queue cannot grow without bound.
  self.scheduler->pause();
}

void trap(Processor& self, uint32_t cause) {
  switch (static_cast<guest::Trap>(cause)) {
  case guest::Trap::Explicit:
    self.fault(Check::UndefinedBehavior, "the kernel traps");
  case guest::Trap::Unreachable:
    self.fault(Check::UndefinedBehavior, "the kernel reaches code whose behaviour is undefined");
  case guest::Trap::DivisionByZero:
    self.fault(Check::UndefinedBehavior, "division by zero");
  case guest::Trap::Overflow:
    self.fault(Check::UndefinedBehavior, "integer overflow: the result does not fit its type",
               "integers that are computed while a kernel runs have 32 bits");
  case guest::Trap::Shift:
    self.fault(Check::UndefinedBehavior,
               "a shift count is negative, or not less than the width of its type");
  case guest::Trap::ArrayBounds:
    self.fault(Check::UndefinedBehavior, "an index is outside its array");
  case guest::Trap::StackOverflow:
    self.fault(Check::UndefinedBehavior, "the stack overflows",
               "look for unbounded recursion or a large local array");
  case guest::Trap::BadFunctionPointer:
    self.fault(Check::UndefinedBehavior,
               "a call through a pointer that is no function of this type");
  }
}

} // namespace tw::tensix::api
