// What a processor does on its own: arguments, loads and stores, traps.

#include "tensix/api/HostCalls.h"

#include <cstring>

namespace tw::tensix::api {
namespace {

std::byte* inOwnMemory(const Processor& self, uint32_t address, uint32_t size) {
  const uint64_t offset = address - guest::kLocalBase;
  return offset + size <= guest::kLocalBytes ? self.local + offset : nullptr;
}

void requireInL1(const Processor& self, uint32_t address, uint32_t size, bool writes) {
  if (uint64_t{address} + size > self.machine->chip.l1Bytes)
    self.fault(concat(writes ? "a store of " : "a load of ", counted(size, "byte"), " at ",
                      hex(address), " is outside L1 and the processor's own memory"));
}

} // namespace

uint32_t runtimeArgument(Processor& self, uint32_t index, uint32_t common) {
  const std::span<const uint32_t> words = self.arguments[common != 0];
  if (index >= words.size())
    self.fault(concat(common ? "common " : "", "runtime argument ", index, " was never set"),
               concat("the host has given this kernel ", words.size()));
  self.clock += self.timing->l1Load;
  return words[index];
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
    self.fault(hasValue ? "ASSERT failed with a left-hand side of " + number : "ASSERT failed");
  std::string message = origin->failure;
  if (const size_t hole = message.find("{}"); hasValue && hole != std::string::npos)
    message.replace(hole, 2, number);
  self.fault(message);
}

const std::byte* peek(const Processor& self, uint32_t address, uint32_t size) {
  if (std::byte* own = inOwnMemory(self, address, size))
    return own;
  requireInL1(self, address, size, false);
  self.machine->settle(self.core->worker, address, size);
  return self.core->l1 + address;
}

std::string peekText(const Processor& self, uint32_t address) {
  std::string text;
  while (const char next = static_cast<char>(*peek(self, address++, 1)))
    text += next;
  return text;
}

std::byte* access(Processor& self, uint32_t address, uint32_t size, uint32_t writes) {
  if (std::byte* own = inOwnMemory(self, address, size))
    return own;
  requireInL1(self, address, size, writes);
  Machine& machine = *self.machine;
  const uint32_t end = address + size;
  checkNotBeingFilled(self, address, end, writes ? "written" : "read");
  if (writes)
    checkNotBeingSent(self, address, end, "written");

  // Other processors can see these bytes, so the access must happen at its place in time.
  self.scheduler->sleepUntil(self.clock);
  if (!writes)
    self.clock += self.timing->l1Load;
  else
    self.core->noteWordChanged(self.clock);
  machine.settle(self.core->worker, address, size);
  if (writes && machine.values)
    machine.values->stores(self, self.core->l1 + address, size);
  return self.core->l1 + address;
}

void moveBytes(Processor& self, uint32_t to, uint32_t from, uint32_t size) {
  if (size == 0)
    return;
  const std::byte* source = access(self, from, size, false);
  std::memmove(access(self, to, size, true), source, size);
  self.clock += size / 2; // A load and a store for each word.
}

void setBytes(Processor& self, uint32_t to, uint32_t value, uint32_t size) {
  if (size == 0)
    return;
  std::memset(access(self, to, size, true), static_cast<int>(value), size);
  self.clock += size / 4;
}

void yield(Processor& self) {
  self.deadline = self.clock + kQuantum;
  self.scheduler->requestPoll();
  self.scheduler->sleepUntil(self.clock);
}

void trap(Processor& self, uint32_t cause) {
  switch (static_cast<guest::Trap>(cause)) {
  case guest::Trap::Explicit:
    self.fault("the kernel traps");
  case guest::Trap::Unreachable:
    self.fault("the kernel reaches code whose behaviour is undefined");
  case guest::Trap::DivisionByZero:
    self.fault("division by zero");
  case guest::Trap::Overflow:
    self.fault("integer overflow: the result does not fit its type",
               "integers that are computed while a kernel runs have 32 bits");
  case guest::Trap::Shift:
    self.fault("a shift count is negative, or not less than the width of its type");
  case guest::Trap::ArrayBounds:
    self.fault("an index is outside its array");
  case guest::Trap::StackOverflow:
    self.fault("the stack overflows", "look for unbounded recursion or a large local array");
  case guest::Trap::BadFunctionPointer:
    self.fault("a call through a pointer that is no function of this type");
  }
}

} // namespace tw::tensix::api
