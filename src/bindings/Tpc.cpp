// tilewright._tpc: the TPC simulator.

#include "bindings/Tpc.h"
#include "bindings/Checks.h"
#include "bindings/Convert.h"
#include "bindings/Heartbeat.h"
#include "tpc/sim/Profile.h"
#include "trace/Bundles.h"

#include <hwy/targets.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
namespace sim = tpc::sim;
using namespace nb::literals;
using tpc::Type;

std::string textOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void bindArguments(nb::module_& module) {
  nb::enum_<Type>(module, "Type")
      .value("float32", Type::F32)
      .value("bfloat16", Type::BF16)
      .value("float16", Type::F16)
      .value("float8_e5m2", Type::F8_152)
      .value("float8_e4m3", Type::F8_143)
      .value("int32", Type::I32)
      .value("uint32", Type::U32)
      .value("int16", Type::I16)
      .value("uint16", Type::U16)
      .value("int8", Type::I8)
      .value("uint8", Type::U8);
  nb::class_<sim::Number>(module, "Number").def(nb::init<double, Type>());
  using Bytes = nb::ndarray<nb::ro, uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  nb::class_<sim::TensorArgument>(module, "Tensor")
      .def(
          "__init__",
          [](sim::TensorArgument* self, const Bytes& bytes, Type type,
             const sim::Coordinates& sizes, const std::optional<sim::Coordinates>& strides,
             bool writable, const sim::Number& padding) {
            auto* data = reinterpret_cast<std::byte*>(const_cast<uint8_t*>(bytes.data()));
            new (self) sim::TensorArgument{{.data = data,
                                            .type = type,
                                            .sizes = sizes,
                                            .strides = strides,
                                            .writable = writable},
                                           padding};
          },
          "bytes"_a.noconvert(), "type"_a, "sizes"_a, "strides"_a.none(), "writable"_a, "padding"_a,
          nb::keep_alive<1, 2>());
  nb::class_<sim::RunOptions>(module, "RunOptions")
      .def(nb::init())
      .def_rw("index_space", &sim::RunOptions::indexSpace)
      .def_rw("cuts", &sim::RunOptions::cuts)
      .def_rw("boxes", &sim::RunOptions::boxes)
      .def_rw("threads", &sim::RunOptions::threads)
      .def_rw("most_bundles", &sim::RunOptions::mostBundles)
      .def_rw("severities", &sim::RunOptions::severities)
      .def_rw("keep_events", &sim::RunOptions::keepEvents);
}

trace::Report run(sim::Kernel& kernel, const std::vector<sim::Argument>& arguments,
                  const sim::RunOptions& options, const nb::callable& print) {
  return runFromPython(kernel, options, print, [&](const sim::RunOptions& complete) {
    return kernel.run(arguments, complete);
  });
}

void bindFigures(nb::module_& module) {
  nb::class_<trace::Issued>(module, "Issued")
      .def_ro("bundles", &trace::Issued::bundles)
      .def_ro("empty", &trace::Issued::empty)
      .def_ro("by_slot", &trace::Issued::bySlot)
      .def_prop_ro("cycles", &trace::Issued::cycles)
      .def_prop_ro("waits", [](const trace::Issued& issued) { return issued.waits.byCause; });
  nb::class_<trace::CodeLoop>(module, "Loop")
      .def_prop_ro("file", [](const trace::CodeLoop& loop) { return bytesOf(loop.location.file); })
      .def_prop_ro("line", [](const trace::CodeLoop& loop) { return loop.location.line; })
      .def_ro("first", &trace::CodeLoop::first)
      .def_ro("last", &trace::CodeLoop::last)
      .def_ro("is_hardware", &trace::CodeLoop::isHardware)
      .def_ro("trips", &trace::CodeLoop::trips)
      .def_ro("iterations", &trace::CodeLoop::iterations)
      .def_ro("own", &trace::CodeLoop::own);
  nb::class_<trace::CodeLine>(module, "Line")
      .def_prop_ro("file", [](const trace::CodeLine& line) { return bytesOf(line.location.file); })
      .def_prop_ro("line", [](const trace::CodeLine& line) { return line.location.line; })
      .def_ro("issued", &trace::CodeLine::issued);
  nb::class_<trace::Bundles>(module, "Bundles")
      .def_ro("all", &trace::Bundles::all)
      .def_ro("boxes", &trace::Bundles::boxes)
      .def_ro("loops", &trace::Bundles::loops)
      .def_ro("lines", &trace::Bundles::lines);
  module.def("bundles_of", [](const trace::Report& report) { return *report.bundles; });
  module.attr("SLOTS") =
      std::vector<std::string>(trace::kSlotNames.begin(), trace::kSlotNames.end());
  std::vector<std::string> waits(trace::kWaits.size());
  std::ranges::transform(trace::kWaits, waits.begin(), &trace::WaitInfo::name);
  module.attr("WAITS") = waits;
}

} // namespace

trace::Report runFromPython(const sim::Kernel& kernel, sim::RunOptions options,
                            const nb::callable& print,
                            const std::function<sim::Run(const sim::RunOptions&)>& run) {
  Heartbeat heartbeat;
  options.poll = [&](const Progress& progress) { heartbeat.beat(progress); };
  options.print = [&](std::string_view text) {
    heartbeat.erase();
    const nb::gil_scoped_acquire gil;
    print(bytesOf(text));
  };
  options.warn = [&](const Diagnostic& warning) {
    heartbeat.erase();
    const nb::gil_scoped_acquire gil;
    issueWarning(warning);
  };
  const nb::gil_scoped_release released;
  return sim::profile(kernel.code, run(options));
}

NB_MODULE(_tpc, module) {
  nb::module_::import_("tilewright._runtime");
  bindArguments(module);
  bindFigures(module);
  bindKernelLibrary(module);
  nb::class_<sim::Kernel>(module, "Kernel")
      .def(
          "__init__",
          [](sim::Kernel* self, const nb::bytes& object, const nb::bytes& path,
             const std::optional<std::string>& march) {
            const auto arch = march ? std::optional(tpc::parseArch(*march)) : std::nullopt;
            new (self)
                sim::Kernel(tpc::readObject(textOf(object), textOf(path)), textOf(path), arch);
          },
          "object"_a, "path"_a, "march"_a.none())
      .def_prop_ro("march",
                   [](const sim::Kernel& kernel) { return std::string(name(kernel.code.arch)); })
      .def("run", run);
  module.def("read_file",
             [](const nb::bytes& path) { return bytesOf(tpc::readFile(textOf(path))); });

  // For tests. A kernel keeps the SIMD width that it was loaded with; 0 lifts the restriction.
  module.def("simd_targets", hwy::SupportedAndGeneratedTargets);
  module.def("use_simd_target", hwy::SetSupportedTargetsForTest);
}

} // namespace tw::bindings
