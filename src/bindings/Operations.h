// The part of tilewright._runtime that calls registered operations.
#pragma once

#include "tensix/launch/Simulator.h"

#include <nanobind/nanobind.h>

namespace tw::bindings {

/// A launch runs without the GIL. It takes it to print, and now and then to let Ctrl-C through.
tensix::LaunchOptions talkingToPython(tensix::LaunchOptions options);

void bindOperations(nanobind::module_& module);

} // namespace tw::bindings
