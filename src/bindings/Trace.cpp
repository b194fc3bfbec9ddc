// tilewright._trace: the report of a launch, and the views of it.

#include "trace/Views.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using trace::Report;

/// A kernel's source may hold any bytes.
nb::object decoded(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

#if TW_PERF_TRACE
using Launches = std::vector<trace::Launch>;

trace::Sink sinkOf(const nb::callable& write) {
  return [&write](std::string_view piece) { write(nb::bytes(piece.data(), piece.size())); };
}

/// `read` takes a path and returns a text, both as bytes.
trace::FileReader readerOf(const nb::callable& read) {
  return [&read](const std::string& file) {
    const auto text = nb::cast<nb::bytes>(read(nb::bytes(file.data(), file.size())));
    return std::string(text.c_str(), text.size());
  };
}

void bindViews(nb::module_& module) {
  module.def("perf_summary", &trace::perfSummary);
  module.def("line_profile", [](const Report& report, const nb::callable& read, bool colour) {
    return trace::lineProfile(report, readerOf(read), colour);
  });
  module.def("zone_profile", &trace::zoneProfile);
  module.def("figures", &trace::figuresText);
  module.def("mesh_summary", &trace::meshSummary);
  module.def("mesh_figures", &trace::meshFiguresText);
  module.def("records", &trace::recordsText);
  module.def("write_perfetto", [](const Launches& launches, const nb::callable& write) {
    trace::writePerfetto(launches, sinkOf(write));
  });
  module.def("write_chrome_trace", [](const Launches& launches, const nb::callable& write) {
    trace::writeChromeTrace(launches, sinkOf(write));
  });
  module.def(
      "write_event_log",
      [](const Launches& launches, const std::set<std::string>& categories,
         const nb::callable& write) { trace::writeEventLog(launches, categories, sinkOf(write)); });
  module.def("write_device_log", [](const trace::Launch& launch, uint32_t number, uint64_t origin,
                                    const nb::callable& write) {
    trace::writeDeviceLog(launch, number, origin, sinkOf(write));
  });
  module.def("write_page",
             [](const Launches& launches, const nb::bytes& title, const nb::bytes& failure,
                const nb::callable& read, const nb::callable& write) {
               trace::writePage(launches, {title.c_str(), title.size()},
                                {failure.c_str(), failure.size()}, readerOf(read), sinkOf(write));
             });
}
#endif

} // namespace

NB_MODULE(_trace, module) {
  using trace::Operation;
  nb::class_<Operation>(module, "Operation")
      .def(nb::init())
      .def_rw("name", &Operation::name)
      .def_rw("device_operation", &Operation::deviceOperation)
      .def_rw("factory", &Operation::factory)
      .def_rw("attributes", &Operation::attributes)
      .def_rw("inputs", &Operation::inputs)
      .def_rw("outputs", &Operation::outputs)
      .def_rw("cache_hit", &Operation::cacheHit)
      .def_rw("ideal_compute_cycles", &Operation::idealComputeCycles)
      .def_rw("ideal_bandwidth_cycles", &Operation::idealBandwidthCycles);

  nb::class_<Report>(module, "Report")
      .def_rw("operation", &Report::operation)
      .def_prop_ro("name", [](const Report& report) { return decoded(report.name); })
      .def_ro("chip", &Report::chip)
      .def_ro("device", &Report::device)
      .def_prop_ro("nodes", [](const Report& report) { return report.nodes.size(); })
      .def_ro("cycles", &Report::cycles)
      .def_ro("l1_bytes", &Report::l1Bytes)
      .def_prop_ro("seconds", &Report::seconds)
      .def_prop_ro(
          "dram_bytes_read",
          [](const Report& report) { return report.traffic[trace::Route::DramRead].bytes; })
      .def_prop_ro(
          "dram_bytes_written",
          [](const Report& report) { return report.traffic[trace::Route::DramWrite].bytes; })
      .def_prop_ro("sources",
                   [](const Report& report) {
                     nb::dict sources;
                     for (const trace::Kernel& kernel : report.kernels)
                       sources[decoded(kernel.name)] = decoded(kernel.source);
                     return sources;
                   })
      .def_ro("has_timeline", &Report::hasTimelines)
      .def("__repr__", [](const Report& report) { return decoded(report.summary()); });

  module.attr("ENABLED") = trace::kEnabled;
  module.attr("EVENT_CATEGORIES") =
      std::vector(trace::kEventCategories.begin(), trace::kEventCategories.end());
#if TW_PERF_TRACE
  bindViews(module);
#endif
}

} // namespace tw::bindings
