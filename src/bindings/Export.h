// A compiled program as plain Python data, from which a launcher makes ttnn's descriptors.
#pragma once

#include "support/Program.h"

#include <nanobind/nanobind.h>

namespace tw::tensix {
struct Snapshot;
}

namespace tw::bindings {

nanobind::dict exportProgram(const Program& program);

/// See tilewright._card.recording.
nanobind::dict exportSnapshot(const tensix::Snapshot& snapshot);

} // namespace tw::bindings
