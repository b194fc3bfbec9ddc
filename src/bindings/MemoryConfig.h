#pragma once

#include <nanobind/nanobind.h>

namespace tw::bindings {

void bindMemoryConfig(nanobind::module_& module);

} // namespace tw::bindings
