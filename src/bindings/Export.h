// A compiled program as plain Python data, from which a launcher makes ttnn's descriptors.
#pragma once

#include "support/Program.h"

#include <nanobind/nanobind.h>

namespace tw::bindings {

nanobind::dict exportProgram(const Program& program);

} // namespace tw::bindings
