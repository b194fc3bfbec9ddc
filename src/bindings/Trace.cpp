// tilewright._trace: the report of a launch.

#include "trace/Report.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

namespace tw::bindings {

namespace nb = nanobind;

NB_MODULE(_trace, module) {
  nb::class_<trace::Report>(module, "Report", "What one launch measured.")
      .def_ro("name", &trace::Report::name)
      .def_ro("chip", &trace::Report::chip)
      .def_ro("nodes", &trace::Report::nodes)
      .def_ro("cycles", &trace::Report::cycles)
      .def_prop_ro("seconds", &trace::Report::seconds)
      .def_ro("dram_bytes_read", &trace::Report::dramBytesRead)
      .def_ro("dram_bytes_written", &trace::Report::dramBytesWritten)
      .def_ro("sources", &trace::Report::sources)
      .def("__repr__", &trace::Report::summary);
}

} // namespace tw::bindings
