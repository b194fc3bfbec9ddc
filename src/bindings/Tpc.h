// What the sources of tilewright._tpc share.
#pragma once

#include "tpc/sim/Kernel.h"
#include "trace/Report.h"

#include <nanobind/nanobind.h>

namespace tw::bindings {

/// Calls `run` without the GIL, with options that print through Python and let Ctrl-C through.
trace::Report runFromPython(const tpc::sim::Kernel& kernel, tpc::sim::RunOptions options,
                            const nanobind::callable& print,
                            const std::function<tpc::sim::Run(const tpc::sim::RunOptions&)>& run);

void bindKernelLibrary(nanobind::module_& module);

} // namespace tw::bindings
