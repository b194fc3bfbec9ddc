// The part of tilewright._runtime that launches on several chips at once.
#pragma once

#include <nanobind/nanobind.h>

namespace tw::bindings {

void bindSystem(nanobind::module_& module);

} // namespace tw::bindings
