#include "tensix/observe/values/ValueChecker.h"

#include "support/host/FloatMode.h"
#include "tensix/observe/values/NonFinite.h"

namespace tw::tensix {

ValueChecker::ValueChecker(Machine& machine) : machine(machine) {
  if (!machine.options.checkValues)
    return;
  pages = std::make_unique<TensorPages>(machine.program, machine.tensors);
  tracer = std::make_unique<NonFiniteTracer>(*pages);
}

ValueChecker::~ValueChecker() = default;

void ValueChecker::copied(const std::byte* from, const std::byte* to, size_t size) {
  pages->noteRead(from, size);
  pages->noteWritten(to, size);
  tracer->copied(from, to, size);
}

void ValueChecker::run(const Processor& processor, const Command& command) {
  using Kind = Command::Kind;
  const host::FlushDenormals flushing;
  const auto execute = [&] { machine.executor.runAtOnce(command); };
  if (command.kind == Kind::Probe) {
    execute();
    return;
  }
  if (command.kind == Kind::Copy) {
    execute();
    copied(command.a, command.out, command.words[0]);
    return;
  }
  if (command.kind == Kind::Tilize || command.kind == Kind::Untilize) {
    execute();
    forEachRun(command, std::bind_front(&ValueChecker::copied, this));
    return;
  }
  // A circular buffer may lie on a tensor.
  if (command.kind == Kind::Fpu) {
    pages->noteRead(command.a, 1);
    if (command.b)
      pages->noteRead(command.b, 1);
  } else if (command.kind == Kind::Pack) {
    pages->noteWritten(command.out, command.bytesA());
  }
  tracer->follow(processor, command, execute);
}

void ValueChecker::stores(const Processor& processor, const std::byte* bytes, uint32_t size) {
  pages->noteWritten(bytes, size);
  tracer->stored(processor, bytes, size);
}

void ValueChecker::on(const event::LaunchSettled&) {
  if (!tracer)
    return;
  // An operation that spans chips may leave each a part. A later use of the rest is still found.
  const bool leavesParts = machine.routers && std::ranges::any_of(machine.program.tensorUses,
                                                                  &TensorUse::inheritsUnwritten);
  if (std::vector<Note> unwritten = pages->listUnwritten(); !unwritten.empty() && !leavesParts)
    machine.addFinding(Check::UnwrittenOutput,
                       {.location = machine.program.location,
                        .message = concat("'", machine.program.name,
                                          "' leaves pages of its output that were never written"),
                        .notes = std::move(unwritten)});
  if (std::optional<Diagnostic> finding = tracer->checkOutputs(machine.program.location))
    machine.addFinding(Check::NonFinite, std::move(*finding));
}

} // namespace tw::tensix
