// tilewright._runtime: devices, tensors, launches and diagnostics.

#include "bindings/Checks.h"
#include "bindings/Compilation.h"
#include "bindings/Convert.h"
#include "bindings/Export.h"
#include "bindings/Heartbeat.h"
#include "bindings/MemoryConfig.h"
#include "bindings/Mesh.h"
#include "bindings/Operations.h"
#include "bindings/System.h"
#include "bindings/Tiles.h"
#include "ops/tensor/Tensor.h"
#include "support/TileFunctions.h"
#include "tensix/precision/Study.h"
#include "tensix/run/Snapshot.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <filesystem>

namespace tw::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using ops::Device;
using ops::Tensor;

void translateError(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    constexpr const char* kClasses[] = {"Error", "BadValueError", "BadTypeError"};
    const nb::module_ errors = nb::module_::import_("tilewright._errors");
    Diagnostic diagnostic = error.diagnostic();
    if (!diagnostic.location.known())
      diagnostic.location = toLocation(errors.attr("user_location")());
    const nb::object type = errors.attr(kClasses[static_cast<size_t>(diagnostic.kind)]);
    const nb::object raised = type(toText(renderWithPythonSources(diagnostic)));
    raised.attr("_describe")(*detailsOf(diagnostic));
    if (!diagnostic.check.empty())
      raised.attr("check") = diagnostic.check;
    PyErr_SetObject(type.ptr(), raised.ptr());
  }
}

/// Python allocates and frees tensors while another thread's launch may be asking for the GIL.
void waitWithoutGil(const std::function<void()>& wait) {
  const nb::gil_scoped_acquire held; // The caller may or may not have it.
  const nb::gil_scoped_release released;
  wait();
}

void bindTables(nb::module_& module) {
  nb::enum_<DataFormat> formats(module, "DataType");
  for (const FormatInfo& format : kFormats) {
    std::string name(format.name);
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    formats.value(name.c_str(), format.format);
  }
  module.def("element_bytes", [](DataFormat format) { return info(format).elementBytes; });
  bindTiles(module);
  nb::enum_<ops::Layout>(module, "Layout")
      .value("TILE", ops::Layout::Tile)
      .value("ROW_MAJOR", ops::Layout::RowMajor);

  nb::class_<TileFunction>(module, "TileFunction")
      .def_ro("name", &TileFunction::name)
      .def_ro("operands", &TileFunction::operands)
      .def_ro("parameters", &TileFunction::parameters)
      .def_prop_ro("takes_float_parameters",
                   [](const TileFunction& function) {
                     return function.takes == TileFunction::Values::Floats &&
                            !function.integerParameters;
                   })
      .def_ro("exported", &TileFunction::exported);
  module.def("tile_functions",
             [] { return std::vector(tileFunctions().begin(), tileFunctions().end()); });
}

void bindDevice(nb::module_& module) {
  nb::class_<PipeSpec>(module, "PipeSpec")
      .def_ro("source", &PipeSpec::source)
      .def_prop_ro("first", [](const PipeSpec& pipe) { return pipe.destinations.first; })
      .def_prop_ro("last", [](const PipeSpec& pipe) { return pipe.destinations.last; })
      .def_ro("buffers", &PipeSpec::receivingBuffers)
      .def_ro("semaphores", &PipeSpec::semaphores)
      .def_ro("mailbox", &PipeSpec::mailbox);
  nb::class_<Program>(module, "Program")
      .def("export", &exportProgram)
      .def("with_arguments",
           [](Program program, const std::vector<uint32_t>& words) {
             for (Kernel& kernel : program.kernels)
               kernel.commonRuntimeArgs = words;
             return program;
           })
      .def_ro("pipes", &Program::pipes)
      .def_prop_ro("spans_mesh", [](const Program& program) { return !program.mesh.shape.empty(); })
      .def_prop_ro("semaphores",
                   [](const Program& program) {
                     std::vector<uint32_t> initial;
                     initial.reserve(program.semaphores.size());
                     for (const SemaphoreSpec& semaphore : program.semaphores)
                       initial.push_back(semaphore.initial);
                     return initial;
                   })
      .def_prop_ro("has_wide_dst", [](const Program& program) { return program.compute.fp32Dst; })
      .def("may_write",
           [](const Program& program, size_t tensor) {
             return tensor >= program.tensorUses.size() || program.tensorUses[tensor].mayBeWritten;
           })
      .def_ro("scratch_bytes", &Program::scratchBytes)
      .def_prop_ro("sources", [](const Program& program) {
        std::map<std::string, std::string> sources;
        for (const Kernel& kernel : program.kernels)
          sources[kernel.name] = kernel.source;
        return sources;
      });

  nb::class_<tensix::Chip>(module, "Chip")
      .def_ro("name", &tensix::Chip::name)
      .def_prop_ro(
          "grid",
          [](const tensix::Chip& chip) { return std::pair(chip.workers.x, chip.workers.y); })
      .def_prop_ro("usable_l1", &tensix::Chip::usableL1)
      .def_ro("clock_ghz", &tensix::Chip::clockGhz)
      .def_ro("cancellation_fault", &tensix::Chip::cancellationFault)
      .def_ro("circular_buffers", &tensix::Chip::circularBuffers);
  module.def("chip_named", &tensix::chipNamed, nb::rv_policy::reference);

  using tensix::LaunchOptions, tensix::Numerics, tensix::PrecisionStudy;
  nb::class_<PrecisionStudy>(module, "PrecisionStudy")
      .def(nb::new_([] { return std::make_shared<PrecisionStudy>(); }))
      .def("report", [](const PrecisionStudy& study) { return toText(study.report()); });
  nb::enum_<Numerics>(module, "Numerics")
      .value("chip", Numerics::Chip)
      .value("fast", Numerics::Fast)
      .value("exact", Numerics::Exact);
  nb::class_<LaunchOptions>(module, "LaunchOptions")
      .def(nb::init())
      .def_rw("threads", &LaunchOptions::threads)
      .def_rw("numerics", &LaunchOptions::numerics)
      .def_rw("check_values", &LaunchOptions::checkValues)
      .def_rw("keep_events", &LaunchOptions::keepEvents)
      .def_rw("spin_limit", &LaunchOptions::spinLimit)
      .def_rw("print_cores", &LaunchOptions::printCores)
      .def_rw("severities", &LaunchOptions::severities)
      .def_rw("takes_snapshot", &LaunchOptions::takesSnapshot)
      .def(
          "study_precision",
          [](LaunchOptions& options, std::shared_ptr<PrecisionStudy> study, nb::handle caller,
             const nb::iterable& declaredBuffers, std::optional<Program> withWideDst) {
            auto request =
                std::make_shared<tensix::PrecisionRequest>(std::move(study), toLocation(caller));
            for (const nb::handle location : declaredBuffers)
              request->declaredBuffers.push_back(toLocation(location));
            request->withWideDst = std::move(withWideDst);
            options.precision = std::move(request);
          },
          "study"_a, "caller"_a.none(), "declared_buffers"_a, "with_wide_dst"_a.none());
}

void bindTensor(nb::module_& module) {
  using ConstBytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  using Bytes = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  nb::class_<Tensor>(module, "Tensor")
      .def(
          "__init__",
          [](Tensor* self, std::vector<uint32_t> shape, DataFormat format, ops::Layout layout,
             Device* device, const ops::MemoryConfig& memory, TileSides tile) {
            new (self) Tensor({std::move(shape), format, layout, toTile(tile)},
                              device ? device->shared_from_this() : nullptr, memory);
          },
          "shape"_a, "dtype"_a, "layout"_a, "device"_a.none(), "memory"_a, "tile"_a = kFullTile)
      .def_prop_ro("tile", [](const Tensor& tensor) { return sidesOf(tensor.tile()); })
      .def_prop_ro("memory", &Tensor::memoryConfig)
      .def_prop_ro("device", [](const Tensor& tensor) { return tensor.device(); })
      .def_prop_ro("chips", &Tensor::chips)
      .def_prop_ro("chosen_chips", &Tensor::chosenChips)
      .def("on_chips", &Tensor::onChips)
      .def("on_all_chips", &Tensor::onAllChips)
      .def(
          "like",
          [](const Tensor& tensor, Device* device, const ops::MemoryConfig& memory,
             uint32_t chips) {
            return device ? Tensor(tensor.spec(), device->shared_from_this(), memory)
                          : Tensor::onHost(tensor.spec(), chips, memory);
          },
          "device"_a.none(), "memory"_a, "chips_on_host"_a)
      .def_prop_ro("unwritten_pages",
                   [](const Tensor& tensor) {
                     return std::pair(tensor.unwritten().count(), tensor.pages());
                   })
      .def_prop_ro("is_lost_to_trace",
                   [](const Tensor& tensor) { return tensor.unwritten().isLostToTrace; })
      .def("view_as", &Tensor::viewAs)
      .def_prop_ro("allocated_at",
                   [](const Tensor& tensor) {
                     const SourceLocation& at = tensor.unwritten().allocatedAt;
                     return nb::make_tuple(toText(at.file), at.line, at.column, at.endColumn);
                   })
      .def(
          "mark_unwritten",
          [](Tensor& tensor, nb::handle location) {
            for (uint32_t chip = 0; chip < tensor.chips(); ++chip) {
              tensor.unwritten(chip).setAll(true);
              tensor.unwritten(chip).allocatedAt = toLocation(location);
            }
          },
          "location"_a.none())
      .def_prop_ro("is_allocated", &Tensor::isAllocated)
      .def("alias",
           [](const Tensor& tensor) {
             tensor.requireAllocated();
             return tensor;
           })
      .def(
          "deallocate",
          [](const Tensor& tensor, bool force, nb::handle location) {
            if (force || tensor.owners() == 1)
              tensor.deallocate(toLocation(location));
          },
          "force"_a, "location"_a.none())
      .def("copy_from", &Tensor::copyFrom)
      .def("copy_pages", &Tensor::copyPages)
      .def("shares_storage", &Tensor::sharesStorageWith)
      .def_prop_ro("shape", [](const Tensor& tensor) { return tensor.spec().shape; })
      .def_prop_ro("padded_shape", [](const Tensor& tensor) { return tensor.paddedShape(); })
      .def_prop_ro("dtype", [](const Tensor& tensor) { return tensor.spec().format; })
      .def_prop_ro("layout", [](const Tensor& tensor) { return tensor.spec().layout; })
      .def("write",
           [](Tensor& tensor, const ConstBytes& bytes) {
             tensor.write(std::as_bytes(std::span(bytes.data(), bytes.size())));
           })
      .def("write_rounded",
           [](Tensor& tensor, const ConstBytes& bytes) {
             tensor.writeRounded(std::as_bytes(std::span(bytes.data(), bytes.size())));
           })
      .def("read", [](const Tensor& tensor, const Bytes& bytes) {
        tensor.read(std::as_writable_bytes(std::span(bytes.data(), bytes.size())));
      });
}

} // namespace

tensix::LaunchOptions talkingToPython(tensix::LaunchOptions options) {
  const auto heartbeat = std::make_shared<Heartbeat>();
  options.poll = [heartbeat](const Progress& progress) { heartbeat->beat(progress); };
  options.print = [heartbeat](std::string_view lines) {
    heartbeat->erase();
    const nb::gil_scoped_acquire gil;
    nb::print(toText(lines), nb::str(""));
  };
  options.warn = [heartbeat](Diagnostic warning) {
    heartbeat->erase();
    const nb::gil_scoped_acquire gil;
    if (!warning.location.known())
      warning.location =
          toLocation(nb::module_::import_("tilewright._errors").attr("user_location")());
    issueWarning(warning);
  };
  options.deliver = [heartbeat](const tensix::Snapshot& snapshot) {
    heartbeat->erase();
    const nb::gil_scoped_acquire gil;
    nb::module_::import_("tilewright._card.cross_check")
        .attr("after_launch")(exportSnapshot(snapshot));
  };
  return options;
}

NB_MODULE(_runtime, module) {
  nb::set_leak_warnings(false); // Tensors at a script's top level live until the interpreter ends.
  nb::module_::import_("tilewright._trace");
  nb::register_exception_translator(translateError);
  tensix::DeviceMutex::aroundWait = waitWithoutGil;
  bindChecks(module);
  bindTables(module);
  bindDevice(module);
  bindSystem(module);
  bindMesh(module);
  bindCompilation(module);
  bindMemoryConfig(module);
  bindOperations(module);
  bindTensor(module);
}

} // namespace tw::bindings
