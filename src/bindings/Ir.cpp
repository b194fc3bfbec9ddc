// tilewright._ir: the enumerations with which the front end builds the compiler's input. They are
// apart from tilewright._compiler, because a program that is found in the cache never loads MLIR.

#include "ttl/Compiler.h"
#include "ttl/ir/BufferEffect.h"

#include <nanobind/nanobind.h>

namespace tw::bindings {

NB_MODULE(_ir, module) { // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  using Kind = ttl::TypeSpec::Kind;
  nanobind::enum_<Kind>(module, "Kind")
      .value("INT", Kind::Int)
      .value("BOOL", Kind::Bool)
      .value("BLOCK", Kind::Block)
      .value("SLOT", Kind::Slot)
      .value("TRANSFER", Kind::Transfer)
      .value("WIDE", Kind::Wide)
      .value("ARGUMENT", Kind::Argument);

  using Action = ttl::BufferEffect::Action;
  nanobind::enum_<Action>(module, "Action", nanobind::is_arithmetic())
      .value("RESERVE", Action::Reserve)
      .value("PUSH", Action::Push)
      .value("WAIT", Action::Wait)
      .value("POP", Action::Pop)
      .value("INSPECT", Action::Inspect);
}

} // namespace tw::bindings
