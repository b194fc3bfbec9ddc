// The part of tilewright._runtime that opens devices, and launches on them.
#pragma once

#include <nanobind/nanobind.h>

namespace tw::bindings {

void bindMesh(nanobind::module_& module);

} // namespace tw::bindings
